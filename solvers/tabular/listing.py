"""Every position that play can reach, found by trying each move with the game's own engine."""

from typing import Any, NamedTuple

import numpy as np

from pargym.envs.batch import Batch
from pargym.envs.engine import LOOK, SKIP, SUCCESS, TERMINATED, TRUNCATED, Outputs
from pargym.envs.game import Game, listed_starts
from pargym.errors import UsageError
from pargym.progress import progress
from pargym.solvers.tabular.mdp import MAX_POSITIONS, Mdp, from_rows, normalized, too_many_positions
from pargym.solvers.tabular.numbering import Numbering
from pargym.types import Array

_MOVES_AT_ONCE = 2**15


class _Expansion(NamedTuple):
    """Some positions and their moves. The outcomes come in the order of the moves."""

    compact: Array
    terminal: Array
    success: Array
    legal: Array
    rewards: Array
    counts: Array  # of each move's outcomes
    probabilities: Array
    following: Array  # each outcome's position


def list_positions(game: Game) -> tuple[Mdp, Numbering]:
    """The game's arrays, and its compact observations by row. The search is breadth first."""
    if game.estimated_positions() > MAX_POSITIONS:
        raise too_many_positions(game.id)
    starts = listed_starts(game, MAX_POSITIONS, "tabulate")
    chances = normalized(f"the probabilities of {game.id}'s starts", np.asarray(starts.probabilities))
    game = game.replace(observation="compact")
    positions = Numbering(_position_type(game))
    observations = Numbering(np.dtype((np.min_scalar_type(game.levels.max() - 1), len(game.levels))))
    start_rows = positions.add(_positions_of(game, np.asarray(starts.cells)[chances > 0]))

    parts, size = [], _MOVES_AT_ONCE // game.n_actions
    with progress("Listing positions", game.estimated_positions() or None) as bar:
        while (done := len(observations)) < len(positions):
            part = _expand(game, positions.rows[done : done + size])
            observations.add(part.compact)
            if len(observations) != done + len(part.compact):
                raise UsageError(
                    f"tabulate needs the observation to show the whole position, and in {game.id} positions "
                    "with different cells or scalars look the same; "
                    "a scalar that only counts goes in counter_names"
                )
            parts.append((*part[1:-1], positions.add(part.following)))
            if len(positions) > MAX_POSITIONS:
                raise too_many_positions(game.id)
            bar.update(len(observations), f"{len(positions):,} found")
    _require_timeless(game, positions.rows[:: -(-len(positions) // size)])

    columns = list(zip(*parts, strict=True))
    del parts  # so that each column's pieces are freed once it is joined
    terminal, success, legal, rewards, counts, probabilities, following = (
        np.concatenate(columns.pop(0)) for _ in range(len(columns))
    )
    moves = from_rows(counts, following, probabilities, len(terminal))
    moves.sum_duplicates()
    moves.eliminate_zeros()
    chances = np.bincount(start_rows, chances[chances > 0], len(terminal))
    return Mdp(
        chances, terminal, success, legal, rewards, moves, game.max_steps, game.max_stalls
    ), observations


def _position_type(game: Game) -> np.dtype[Any]:
    scalars = [name for name in game.scalar_names if name not in game.counter_names]
    return np.dtype([("cells", game.cell_type, game.cell_shape), *((name, "i8") for name in scalars)])


def _positions_of(game: Game, cells: Array, slots: Array | None = None) -> Array:
    positions = np.zeros(len(cells), _position_type(game))
    positions["cells"] = cells
    if slots is not None:
        for name in _scalars(positions):
            positions[name] = slots[name]
    return positions


def _scalars(positions: Array) -> tuple[str, ...]:
    return (positions.dtype.names or ())[1:]


def _placed(game: Game, positions: Array, copies: int, steps: int) -> tuple[Batch, Outputs]:
    batch = Batch(game, len(positions) * copies, num_threads=1)
    batch.cells[:], batch.slots["steps"] = positions["cells"].repeat(copies, axis=0), steps
    for name in _scalars(positions):
        batch.slots[name] = positions[name].repeat(copies)
    return batch, batch.run(np.full(batch.size, LOOK))


def _expand(game: Game, positions: Array, steps: int = 0) -> _Expansion:
    """Make every move in a slot of its own: slot `s * A + a` takes action `a` in position `s`."""
    width = game.n_actions
    batch, outputs = _placed(game, positions, width, steps)
    compact, legal = outputs.compact[::width].copy(), outputs.masks[::width].astype(np.bool_)
    terminal = outputs.flags[TERMINATED, ::width] | outputs.flags[TRUNCATED, ::width]
    success = outputs.flags[SUCCESS, ::width].copy()

    by_chance = legal & ~terminal[:, None] & game.chance_in_play
    certain = ~by_chance & ~terminal[:, None]
    streams = batch.slots["stream"].copy()
    batch.run(np.where(certain, np.arange(width), SKIP).ravel(), outputs)
    if (batch.slots["stream"] != streams).any():
        what = "an illegal move draws" if game.chance_in_play else "chance_in_play is False, yet a move draws"
        raise UsageError(f"cannot tabulate {game.id}: {what} from the random stream")

    moves = np.flatnonzero(certain)
    following = _positions_of(game, batch.cells, batch.slots).take(moves)
    found: list[Any] = [(moves, np.ones(len(moves)), outputs.rewards[moves], following)]
    for action in np.flatnonzero(by_chance.any(axis=0)).tolist():
        found.append(_chance_outcomes(game, positions, np.flatnonzero(by_chance[:, action]), action))
    moves, probabilities, rewards, following = found[0] if len(found) == 1 else _in_order(found)
    expected = np.bincount(moves, probabilities * rewards, batch.size).reshape(legal.shape)
    counts = np.bincount(moves, minlength=batch.size).astype(np.int32)
    return _Expansion(compact, terminal, success, legal, expected, counts, probabilities, following)


def _chance_outcomes(game: Game, positions: Array, rows: Array, action: int) -> tuple[Array, ...]:
    outcomes = game.outcomes(positions["cells"][rows], action)
    if outcomes is None:
        raise UsageError(
            f"tabulate needs {game.id} to list each move's outcomes, or to set chance_in_play = False"
        )
    if _scalars(positions):
        raise UsageError(f"with chance in play, tabulate needs all of {game.id}'s scalars to be counters")
    if not np.allclose(np.bincount(outcomes.origins, outcomes.probabilities, len(rows)), 1, 0, 1e-9):
        raise UsageError(f"the probabilities of a move's outcomes in {game.id} do not sum to 1")
    moves = rows[outcomes.origins] * game.n_actions + action
    return moves, outcomes.probabilities, outcomes.rewards, _positions_of(game, outcomes.cells)


def _in_order(found: list[Any]) -> list[Array]:
    columns = list(map(np.concatenate, zip(*found, strict=True)))
    order = columns[0].argsort(kind="stable")
    return [column.take(order) for column in columns]


def _require_timeless(game: Game, sample: Array) -> None:
    """Rules may read the step count, which a position does not hold. A sample must play alike later on."""
    first, limit = _expand(game, sample), game.max_steps or 10**6
    for steps in {min(1, limit - 1), limit // 2, limit - 1}:
        if not all(map(np.array_equal, first, _expand(game, sample, steps))):
            raise UsageError(f"cannot tabulate {game.id}: its rules depend on the number of steps taken")
