"""Which cells the network looks at together. Cells are numbered row by row."""

import itertools
from typing import Any

import numpy as np

from pargym.envs.game import Game
from pargym.envs.symmetry import symmetries
from pargym.errors import invalid, is_integer

_CHOSEN = {
    (3, 3): [[0, 1, 2, 3, 4, 5], [0, 1, 2, 3, 4, 6], [0, 1, 2, 3, 4, 7], [0, 1, 3, 4, 5, 7]],
    (4, 4): [[0, 1, 2, 3, 4, 5], [4, 5, 6, 7, 8, 9], [0, 1, 2, 4, 5, 6], [4, 5, 6, 8, 9, 10]],
}
_SMALL = 16  # cells; a larger board makes so many kinds of tile that its tuples must be short


def default_tuples(game: Any) -> list[list[int]]:
    """Every place for a few rectangles, leaving out those that are images of another."""
    rows, cols = game.rows, game.cols
    if (rows, cols) in _CHOSEN:
        return _CHOSEN[rows, cols]
    shapes = (
        [(2, 2), (1, 4), (4, 1)] if game.size > _SMALL else [(2, 2)] if game.size == 4 else [(2, 3), (3, 2)]
    )
    grid, images = np.arange(game.size).reshape(rows, cols), symmetries(rows, cols)
    kept: dict[tuple[int, ...], list[int]] = {}
    for height, width in shapes:
        for top, left in itertools.product(range(rows - height + 1), range(cols - width + 1)):
            cells = grid[top : top + height, left : left + width].ravel()
            kept.setdefault(min(tuple(sorted(image[cells])) for image in images), cells.tolist())
    return list(kept.values())


def default_tile_levels(game: Game) -> int:
    """On small boards, tiles from 32,768 up share a level. They are too rare to be worth a larger table."""
    levels = int(game.levels[0])
    return min(levels, 16) if len(game.levels) <= _SMALL else levels


def checked_tuples(name: str, value: Any) -> list[list[int]]:
    def is_tuple(cells: Any) -> bool:
        return _is_list(cells) and all(map(is_integer, cells)) and len(set(cells)) == len(cells)

    if not _is_list(value) or len(value) > 64 or not all(map(is_tuple, value)):
        raise invalid(name, value, "up to 64 lists of different cell numbers, such as [[0,1,2,3],[4,5,6,7]]")
    return [list(map(int, cells)) for cells in value]


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) and len(value) > 0
