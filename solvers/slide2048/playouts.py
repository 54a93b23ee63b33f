"""Settling which of two moves is better, by playing both out many times."""

from collections.abc import Callable

import numpy as np

from pargym.envs.batch import Batch
from pargym.envs.engine import SKIP, TERMINATED
from pargym.envs.game import Position
from pargym.envs.slide2048.game import Slide2048
from pargym.types import Array


def gains(
    estimates: Callable[[Array], Array], board: Array, moves: tuple[int, int], seeds: Array, horizon: float
) -> Array:
    """What the first of two legal moves won over the second on a 4x4 board, on each seed.

    Play goes on by the best of `estimates`. A game that outlasts `horizon` is credited with that estimate.
    """
    batch = Batch(Slide2048(observation="compact"), 2 * len(seeds), num_threads=1)
    outputs = batch.reset_to(np.tile(seeds, 2), [Position(board, {"score": 0, "stalls": 0})] * batch.size)
    commands, steps = np.repeat(moves, len(seeds)).astype(np.int64), 0
    to_come = np.zeros(batch.size)
    while steps < horizon and (commands != SKIP).any():
        live = ~batch.run(commands, outputs).flags[TERMINATED]
        values = estimates(outputs.compact[live])
        commands[:], to_come[:] = SKIP, 0
        commands[live], to_come[live] = values.argmax(axis=1), values.max(axis=1)
        steps += 1
    first, second = (batch.slots["score"] + to_come).reshape(2, -1)
    return first - second


def standard_error(values: Array) -> float:
    return float(values.std(ddof=1) / np.sqrt(len(values)))
