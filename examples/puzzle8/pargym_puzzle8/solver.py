"""An exact solver, from a breadth-first search that starts at the goal."""

from functools import cache

import numpy as np

from pargym import UsageError
from pargym.authoring import Array, ExactSolver, kernel
from pargym_puzzle8 import rules
from pargym_puzzle8.game import Puzzle8

GOAL = np.array([1, 2, 3, 4, 5, 6, 7, 8, 0])
DIGITS = 9 ** np.arange(9)  # `board @ DIGITS` is a number that no other board has


@kernel
def successors(boards: Array) -> Array:
    """For each board and action, the board that follows."""
    after = np.empty((len(boards), 4, 9), np.int64)
    for i in range(len(boards)):
        for action in range(4):
            after[i, action] = boards[i]
            if rules.moves_of(boards[i]) >> action & 1:
                rules.slide(after[i, action], action)
    return after


@cache
def distances() -> dict[int, int]:
    """The fewest moves to the goal, by the board's number."""
    found: dict[int, int] = {}
    frontier, moves = GOAL[None], 0
    while len(frontier):
        found |= dict.fromkeys((frontier @ DIGITS).tolist(), moves)
        new = set((successors(frontier) @ DIGITS).ravel().tolist()) - found.keys()
        frontier, moves = np.array(list(new), np.int64)[:, None] // DIGITS % 9, moves + 1
    return found


class Optimal(ExactSolver[Puzzle8]):
    name = "optimal"

    def values(self, compact: Array) -> Array:
        numbers = (successors(compact) @ DIGITS).ravel().tolist()
        left = np.array(list(map(distances().get, numbers)), float).reshape(-1, 4)
        if np.isnan(left).any():
            raise UsageError("an observation must be a board that can be solved")
        return np.where((compact == GOAL).all(axis=1, keepdims=True), 0, -1 - left)
