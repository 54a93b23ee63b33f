"""Two forms of a board, with the same operations, for code that is compiled once for each."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pargym.compiling.decorators import inline, kernel
from pargym.envs.slide2048 import packed, rules
from pargym.envs.slide2048.game import Slide2048
from pargym.randomness.streams import mix
from pargym.types import Array, Record, Word

# Below this sum of tiles, none can outgrow a packed board.
PACKED_SUM_LIMIT = 2 ** (packed.TOP_EXPONENT + 1)


class Boards(NamedTuple):
    """No operation changes the board that it is given."""

    name: str
    config: Callable[[Slide2048], Array]
    load: Callable[[Record, Array], Any]  # (config, cells)
    slide: Callable[[Record, Any, int], tuple[Any, int, bool]]  # -> the afterstate, the score, whether legal
    empty_spots: Callable[[Record, Any], Word]  # a set, in the numbering that `put` takes
    put: Callable[[Any, int, int], Any]  # (board, spot, exponent)
    key: Callable[[Any], Word]


def packable(game: Slide2048, compact: Array, new_tiles: int) -> Array:
    """Which of these boards stay within the packed form while `new_tiles` more arrive."""
    fits = np.zeros(len(compact), np.bool_)
    if game.is_small:
        _sums_below(compact, PACKED_SUM_LIMIT - 4 * new_tiles, fits)
    return fits


@inline
def tile_sum(cells: Array) -> int:
    total = 0
    for cell in range(len(cells)):
        total += (1 << cells[cell]) & ~1  # an empty cell would count as 2^0
    return total


@kernel(allocates=False)
def _sums_below(compact: Array, limit: int, out: Array) -> None:
    for i in range(len(compact)):
        out[i] = tile_sum(compact[i]) < limit


@inline
def _load_packed(config: Record, cells: Array) -> Word:
    return packed.pack(cells, config.rows, config.cols)


@inline
def _slide_packed(config: Record, board: Word, action: int) -> tuple[Word, int, bool]:
    after, score = packed.slide(config, board, action)
    return after, score, after != board


@inline
def _put_packed(board: Word, spot: int, exponent: int) -> Word:
    return board | np.uint64(exponent) << np.uint64(spot)


@kernel
def _load_plain(_config: Record, cells: Array) -> Array:
    return cells.astype(np.uint8)


@kernel
def _slide_plain(config: Record, board: Array, action: int) -> tuple[Array, int, bool]:
    if not rules.can_slide(config, board, action):
        return board, 0, False
    after = board.copy()
    return after, rules.slide_board(config, after, action), True


@inline
def _empty_plain(_config: Record, board: Array) -> Word:
    empty = np.uint64(0)
    for cell in range(len(board)):
        empty |= np.uint64(board[cell] == 0) << np.uint64(cell)
    return empty


@kernel
def _put_plain(board: Array, spot: int, exponent: int) -> Array:
    filled = board.copy()
    filled[spot] = exponent
    return filled


@inline
def _key_plain(board: Array) -> Word:
    key = np.uint64(1)
    for cell in range(len(board)):
        key = mix(key + np.uint64(board[cell]))
    return key


PACKED = Boards(
    "packed",
    lambda game: packed.config_for(game.rows, game.cols),
    _load_packed,
    _slide_packed,
    packed.empty_cells,
    _put_packed,
    mix,
)
PLAIN = Boards(
    "plain", lambda game: game.config, _load_plain, _slide_plain, _empty_plain, _put_plain, _key_plain
)
