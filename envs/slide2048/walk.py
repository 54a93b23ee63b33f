"""A slide in slow motion: the rules' own comparisons, one at a time."""

from collections.abc import Iterator
from typing import NamedTuple

from pargym.envs.slide2048 import rules
from pargym.envs.slide2048.game import Slide2048
from pargym.types import Array


class WalkStep(NamedTuple):
    board: Array  # as root and focused found it
    line: range  # its cells, from the wall outwards
    root: int
    focused: int
    case: int


def comparisons(game: Slide2048, board: Array, action: int) -> Iterator[WalkStep]:
    board = board.copy()
    count, first_wall, gap, stride, length = rules.lines_of(game.config[0], action)
    for wall in range(first_wall, first_wall + count * gap, gap):
        line = range(wall, wall + length * stride, stride)
        root, focused = line[:2]
        while focused in line:
            found = board.copy()
            case, next_root, next_focused, _ = rules.compare_once(board, root, focused, stride)
            yield WalkStep(found, line, root, focused, case)
            root, focused = next_root, next_focused


def destinations(game: Slide2048, board: Array, action: int) -> dict[int, int]:
    """The cell in which each cell's tile ends. A tile moves once at most, from focused to root."""
    ends = {cell: cell for cell in board.nonzero()[0].tolist()}
    for comparison in comparisons(game, board, action):
        if comparison.case in (rules.SHIFT, rules.MERGE):
            ends[comparison.focused] = comparison.root
    return ends
