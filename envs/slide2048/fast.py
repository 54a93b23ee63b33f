"""The 4x4 game, with a whole board in one vector. It plays the same episodes as the plain rules.

A board is sixteen byte lanes. Seen as four 32-bit lanes it is its rows, and shifting those down by eight bits
moves every tile one cell to the left.
"""

import numpy as np

from pargym.compiling import simd
from pargym.compiling.bits import count_bits, nth_of_sixteen
from pargym.compiling.decorators import inline
from pargym.compiling.simd import Vector
from pargym.envs.game import DOWN, LEFT, RIGHT, UP
from pargym.envs.slide2048 import rules
from pargym.types import Array, Record, signed

SIDE = 4
CELLS = SIDE * SIDE

# [action, lane] -> the cell to put there, so that the action's slide goes left; and the way back.
_GRID = np.arange(CELLS, dtype=np.uint8).reshape(SIDE, SIDE)
_TURNED = np.array([np.rot90(_GRID, action + 1).ravel() for action in (UP, RIGHT, DOWN, LEFT)])
_TURNED_BACK = np.argsort(_TURNED).astype(np.uint8)
_BELOW = np.roll(_GRID, -1, axis=0)

# Sets of cells, with bit 0 for the top left one.
_ALL_CELLS, _HAS_RIGHT, _HAS_BELOW = 0xFFFF, 0x7777, 0x0FFF


@inline
def _close_gap(rows: Vector, column: int) -> Vector:
    """In each row where this column is empty, the tiles beyond it move one cell to the left."""
    before = (1 << 8 * column) - 1
    closed = (rows & before) | ((rows >> 8) & ~before)
    return simd.where(rows & (0xFF << 8 * column) == 0, closed, rows)


@inline
def _slide_left(board: Vector) -> tuple[Vector, int]:
    """The board after the slide, and the score."""
    rows = simd.recast(board, np.uint32)
    for column in range(SIDE - 2, -1, -1):
        rows = _close_gap(rows, column)

    tiles = simd.recast(rows, np.uint8)
    has_twin = (tiles == simd.recast(rows >> 8, np.uint8)) & (tiles != 0)  # in the next cell
    twins = simd.recast(simd.convert(has_twin, np.uint8), np.uint32)
    merges = twins & ~((twins & ~(twins << 8)) << 8)  # not a tile that the one before it takes
    taken = simd.recast(merges << 8, np.uint8) != 0
    tiles = simd.where(~taken, simd.recast(rows + merges, np.uint8), 0)
    score = simd.total(
        simd.convert(simd.recast(merges, np.uint8), np.uint32) << simd.convert(tiles, np.uint32)
    )

    rows = _close_gap(_close_gap(simd.recast(tiles, np.uint32), 2), 1)
    return simd.recast(rows, np.uint8), score


@inline
def _add_tile(cells: Array, slot: Record, empty: int) -> int:
    """Put a tile on one of this set of cells, and give the set that is left."""
    index, exponent = rules.draw_tile(slot, count_bits(empty))
    cell = nth_of_sixteen(empty, index)
    cells[cell] = exponent
    return empty & ~(1 << signed(cell))


@inline
def reset(_config: Record, cells: Array, slot: Record) -> None:
    slot.score = slot.stalls = 0
    simd.store(cells, 0, simd.load(cells, 0, CELLS) & 0)
    _add_tile(cells, slot, _add_tile(cells, slot, _ALL_CELLS))


@inline
def step(_config: Record, cells: Array, slot: Record, action: int, legal: bool) -> int:
    score = 0
    if legal:
        turned = simd.take(simd.load(cells, 0, CELLS), simd.load(_TURNED, action * CELLS, CELLS))
        slid, score = _slide_left(turned)
        board = simd.take(slid, simd.load(_TURNED_BACK, action * CELLS, CELLS))
        simd.store(cells, 0, board)
        _add_tile(cells, slot, simd.to_bits(board == 0))
    return rules.count_move(slot, score, legal)


@inline
def _moves_along(empty: int, twins: int, stride: int, pairs: int) -> tuple[bool, bool]:
    """Whether a tile can move back, and forth, within the `pairs` of a cell and the one `stride` after it."""
    next_empty, twins = empty >> stride, twins & ~empty
    return (twins | (empty & ~next_empty)) & pairs != 0, (twins | (next_empty & ~empty)) & pairs != 0


@inline
def update_status(_config: Record, cells: Array, slot: Record, info_values: Array) -> None:
    board = simd.load(cells, 0, CELLS)
    empty = simd.to_bits(board == 0)
    to_the_right = simd.recast(simd.recast(board, np.uint32) >> 8, np.uint8)
    below = simd.take(board, simd.load(_BELOW, 0, CELLS))
    left, right = _moves_along(empty, simd.to_bits(board == to_the_right), 1, _HAS_RIGHT)
    up, down = _moves_along(empty, simd.to_bits(board == below), SIDE, _HAS_BELOW)
    legal = up << UP | right << RIGHT | down << DOWN | left << LEFT
    rules.conclude(slot, info_values, legal, simd.largest(board))
