"""Boards of up to 4x4, each in one vector. They play the same episodes as the plain rules.

A board is sixteen byte lanes. Seen as four 32-bit lanes it is its rows, and shifting those down by eight bits
moves every tile one cell to the left. A smaller board lies top left, and the other lanes are empty.
"""

from functools import cache

import numpy as np

from pargym.compiling import simd
from pargym.compiling.bits import count_bits, nth_of_sixteen
from pargym.compiling.decorators import inline
from pargym.compiling.simd import Vector
from pargym.envs.game import DOWN, LEFT, RIGHT, UP, make_config
from pargym.envs.slide2048 import rules
from pargym.types import Array, Record, signed

SIDE = 4
CELLS = SIDE * SIDE

# A set of lanes has a bit for each. "Loaded" lanes are those of `_load`.
CONFIG = np.dtype(
    [
        ("own_lanes", "i8"),  # the set of loaded lanes that are the first to hold their cell
        ("has_right", "i8"),  # the sets of a board's lanes that have a neighbour there
        ("has_below", "i8"),
        ("cell_of", "u1", CELLS),  # [loaded lane]
        (
            "turned",
            "u1",
            (4, CELLS),
        ),  # [action, lane] -> the loaded lane to put there, so that it slides left
        ("on_board", "u1", (4, CELLS)),  # [action, lane] -> 255, or 0 beyond the turned board's edge
        ("turned_back", "u1", (4, CELLS)),
        *rules.CONFIG.descr,
    ]
)

_LANES = np.arange(CELLS, dtype=np.uint8).reshape(SIDE, SIDE)
_BELOW = np.roll(_LANES, -1, axis=0)


@cache
def config_for(rows: int, cols: int) -> Array:
    grid = np.arange(rows * cols).reshape(rows, cols)
    cell_of = (np.minimum(_LANES[:, :1], grid.size - SIDE) + np.arange(SIDE)).ravel()
    _, lane_of = np.unique(cell_of, return_index=True)
    turned, on_board, turned_back = np.zeros((3, 4, CELLS), np.uint8)
    for action in (UP, RIGHT, DOWN, LEFT):
        cells = np.rot90(grid, action + 1)
        lanes = _LANES[: len(cells), : len(cells.T)].ravel()
        turned[action, lanes], on_board[action, lanes] = lane_of[cells.ravel()], 255
        turned_back[action] = lanes[np.argsort(cells.ravel())][cell_of]
    bits = 1 << _LANES[:rows, :cols].astype(np.int64)
    return make_config(
        CONFIG,
        rows=rows,
        cols=cols,
        own_lanes=(1 << lane_of).sum(),
        has_right=bits[:, :-1].sum(),
        has_below=bits[:-1].sum(),
        cell_of=cell_of,
        turned=turned,
        on_board=on_board,
        turned_back=turned_back,
    )


@inline
def _load(cells: Array) -> Vector:
    """Four runs of four cells. On a small board they overlap, so as to touch no other board's memory."""
    if len(cells) == CELLS:
        return simd.load(cells, 0, CELLS)
    last = len(cells) - SIDE
    low = simd.join(simd.load(cells, 0, 4), simd.load(cells, min(4, last), 4))
    return simd.join(low, simd.join(simd.load(cells, min(8, last), 4), simd.load(cells, last, 4)))


@inline
def _store(cells: Array, loaded: Vector) -> None:
    if len(cells) == CELLS:
        simd.store(cells, 0, loaded)
    else:
        last = len(cells) - SIDE
        simd.store(cells, 0, simd.part(loaded, 0, 4))
        simd.store(cells, min(4, last), simd.part(loaded, 4, 4))
        simd.store(cells, min(8, last), simd.part(loaded, 8, 4))
        simd.store(cells, last, simd.part(loaded, 12, 4))


@inline
def _turned(config: Record, cells: Array, action: int) -> Vector:
    board = simd.take(_load(cells), simd.load(config.turned, action * CELLS, CELLS))
    return board & simd.load(config.on_board, action * CELLS, CELLS)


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
def _add_tile(config: Record, cells: Array, slot: Record, empty: int) -> int:
    """Put a tile on one of this set of loaded lanes, and give the set that is left."""
    index, exponent = rules.draw_tile(slot, count_bits(empty))
    lane = nth_of_sixteen(empty, index)
    cells[config.cell_of[lane]] = exponent
    return empty & ~(1 << signed(lane))


@inline
def reset(config: Record, cells: Array, slot: Record) -> None:
    slot.score = slot.stalls = 0
    _store(cells, _load(cells) & 0)
    _add_tile(config, cells, slot, _add_tile(config, cells, slot, config.own_lanes))


@inline
def slide_into(config: Record, cells: Array, action: int, after: Array) -> tuple[int, int]:
    """Write the board after a slide. Gives the score, and the set of its empty loaded lanes."""
    slid, score = _slide_left(_turned(config, cells, action))
    loaded = simd.take(slid, simd.load(config.turned_back, action * CELLS, CELLS))
    _store(after, loaded)
    return score, simd.to_bits(loaded == 0) & config.own_lanes


@inline
def step(config: Record, cells: Array, slot: Record, action: int, legal: bool) -> int:
    score = 0
    if legal:
        score, empty = slide_into(config, cells, action, cells)
        _add_tile(config, cells, slot, empty)
    return rules.count_move(slot, score, legal)


@inline
def _moves_along(empty: int, twins: int, stride: int, pairs: int) -> tuple[bool, bool]:
    """Whether a tile can move back, and forth, within the `pairs` of a cell and the one `stride` after it."""
    next_empty, twins = empty >> stride, twins & ~empty
    return (twins | (empty & ~next_empty)) & pairs != 0, (twins | (next_empty & ~empty)) & pairs != 0


@inline
def legal_actions(config: Record, cells: Array) -> int:
    board = _turned(config, cells, LEFT)  # which is no turn
    empty = simd.to_bits(board == 0)
    to_the_right = simd.recast(simd.recast(board, np.uint32) >> 8, np.uint8)
    below = simd.take(board, simd.load(_BELOW, 0, CELLS))
    left, right = _moves_along(empty, simd.to_bits(board == to_the_right), 1, config.has_right)
    up, down = _moves_along(empty, simd.to_bits(board == below), SIDE, config.has_below)
    return up << UP | right << RIGHT | down << DOWN | left << LEFT


@inline
def update_status(config: Record, cells: Array, slot: Record, info_values: Array) -> None:
    rules.conclude(slot, info_values, legal_actions(config, cells), simd.largest(_load(cells)))
