"""A game's positions as records: its cells, and those of its scalars that are not counters."""

from typing import Any

import numpy as np

from pargym.envs.batch import Batch
from pargym.envs.engine import LOOK, TERMINATED, TRUNCATED, Outputs
from pargym.envs.game import Game
from pargym.errors import UsageError
from pargym.randomness.streams import hashed
from pargym.types import Array

_TRIAL_ENVS, _TRIAL_STEPS = 64, 200


def position_type(game: Game) -> np.dtype[Any]:
    scalars = [name for name in game.scalar_names if name not in game.counter_names]
    return np.dtype([("cells", game.cell_type, game.cell_shape), *((name, "i8") for name in scalars)])


def positions_of(game: Game, cells: Array, slots: Array | None = None) -> Array:
    """With no `slots`, the scalars are 0."""
    positions = np.zeros(len(cells), position_type(game))
    positions["cells"] = cells
    if slots is not None:
        for name in _scalars(positions):
            positions[name] = slots[name]
    return positions


def placed(game: Game, positions: Array, steps: int = 0) -> tuple[Batch, Outputs]:
    """A batch with an env in each position, and its report on them."""
    batch, streams = Batch(game, len(positions), num_threads=1), hashed(np.arange(len(positions)))
    batch.cells[:], batch.slots["steps"], batch.slots["stream"] = positions["cells"], steps, streams
    for name in _scalars(positions):
        batch.slots[name] = positions[name]
    outputs = batch.run(np.full(batch.size, LOOK))
    if (batch.slots["stream"] != streams).any():
        raise UsageError(
            f"cannot tabulate {game.id}: update_status or observe draws a random number; "
            "draw it in reset and step, and keep it in a cell"
        )
    return batch, outputs


def require_position_decides_play(game: Game, sample: Array) -> None:
    """Rules can also read the step count, a counter or a global generator, and a table holds none of those.

    So moves of ordinary play, and moves from a `sample` of positions later in an episode, are made again
    from the position alone.
    """
    random, limit = np.random.default_rng(0), game.max_steps or 10**6
    moves = sample.repeat(game.n_actions), np.tile(np.arange(game.n_actions), len(sample))
    for steps in sorted({0, min(1, limit - 1), limit // 2, limit - 1}):
        cause = (
            "depend on slot.steps; count the steps in a cell"
            if steps
            else "draw from a generator of their own; take all chance from random_below"
        )
        _step_twice(placed(game, moves[0], steps)[0], moves[1], cause)
    batch = Batch(game, _TRIAL_ENVS, num_threads=1)
    outputs = batch.reset(0)
    for _ in range(_TRIAL_STEPS):
        actions = (random.random(outputs.masks.shape) + 0.75 * outputs.masks).argmax(axis=1)  # mostly legal
        cause = "depend on slot.steps or on one of its counter_names; keep that number in a cell"
        outputs = batch.restart_ended(_step_twice(batch, actions, cause))


def _step_twice(batch: Batch, actions: Array, cause: str) -> Outputs:
    game = batch.game
    twin = placed(game, positions_of(game, batch.cells, batch.slots))[0]
    twin.slots["stream"] = batch.slots["stream"]
    first, second = batch.run(actions), twin.run(actions)
    # A table knows of the step limit and of max_stalls, which truncate whatever the position is.
    free = (batch.slots["steps"] != game.max_steps) & (game.max_stalls is None)
    results = [
        (
            positions_of(game, each.cells, each.slots),
            outputs.rewards,
            outputs.compact,
            outputs.masks,
            outputs.flags[TERMINATED],
            outputs.flags[TRUNCATED, free],
        )
        for each, outputs in ((batch, first), (twin, second))
    ]
    if not all(map(np.array_equal, *results)):
        raise UsageError(f"cannot tabulate {game.id}: its rules {cause}")
    return first


def _scalars(positions: Array) -> tuple[str, ...]:
    return (positions.dtype.names or ())[1:]
