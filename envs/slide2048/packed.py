"""Boards of up to 4x4 in one 64-bit word, slid by table look-ups.

Cell (row, column) is the four bits from bit 16 * row + 4 * column. Four bits end at the tile
32,768, so callers go back to the plain rules before a larger one can appear.
"""

from functools import cache

import numpy as np

from pargym.compiling.decorators import inline, kernel
from pargym.envs.game import DOWN, LEFT, UP, make_config
from pargym.envs.slide2048 import rules
from pargym.types import Array, Record, Word, signed

SIDE = 4
LINES = 2**16
TOP_EXPONENT = 15

CONFIG = np.dtype(
    [
        ("cell_bits", "u8"),  # the lowest bit of each cell that the board has
        *rules.CONFIG.descr,
        ("slides", "u4", (4, LINES)),  # [action, line] -> the slid line, with a quarter of its score above it
    ]
)

_U = np.uint64
_LINE = _U(LINES - 1)


@cache
def config_for(rows: int, cols: int) -> Array:
    cell_bits = sum(1 << (16 * row + 4 * col) for row in range(rows) for col in range(cols))
    config = make_config(CONFIG, rows=rows, cols=cols, cell_bits=cell_bits)
    _fill_tables(config)
    return config


@kernel
def _fill_tables(configs: Array) -> None:
    config = configs[0]
    cells = np.zeros(SIDE, np.uint8)
    for action in range(4):
        vertical = action in (UP, DOWN)
        length = config.rows if vertical else config.cols
        wall, stride = (0, 1) if action in (UP, LEFT) else (length - 1, -1)
        for line in range(16**length):
            unpack_line(line, cells)
            score = rules.slide_line(cells, wall, stride, length)
            slid = 0
            for k in range(SIDE):
                slid |= (cells[k] & 15) << 4 * k
            config.slides[action, line] = slid | (score // 4) << 16


@inline
def pack(cells: Array, rows: int, cols: int) -> Word:
    board = _U(0)
    for row in range(rows):
        for col in range(cols):
            board |= _U(cells[row * cols + col]) << _U(16 * row + 4 * col)
    return board


@inline
def unpack_line(line: int, cells: Array) -> None:
    for k in range(SIDE):
        cells[k] = (line >> 4 * k) & 15


@inline
def row_of(board: Word, row: int) -> Word:
    return (board >> _U(16 * row)) & _LINE


@inline
def _swap(board: Word, mask: int, distance: int) -> Word:
    """Exchange the bits under `mask` with those `distance` above them."""
    differing = (board ^ (board >> _U(distance))) & _U(mask)
    return board ^ differing ^ (differing << _U(distance))


@inline
def transpose(board: Word) -> Word:
    return _transpose_if(True, board)


@inline
def _transpose_if(wanted: bool, board: Word) -> Word:
    """Transposes each 2x2 corner, then exchanges the two corners off the diagonal. It has no branch."""
    return _swap(_swap(board, wanted * 0x0000_F0F0_0000_F0F0, 12), wanted * 0x0000_0000_FF00_FF00, 24)


@inline
def mirror(config: Record, board: Word) -> Word:
    """Reverses each row, then moves the cells back against the left wall."""
    reversed_rows = _swap(_swap(board, 0x0F0F_0F0F_0F0F_0F0F, 4), 0x00FF_00FF_00FF_00FF, 8)
    return reversed_rows >> _U(4 * (SIDE - config.cols))


@inline
def flip(config: Record, board: Word) -> Word:
    """Reverses the order of the rows, then moves them back against the top wall."""
    upside_down = _swap(_swap(board, 0x0000_FFFF_0000_FFFF, 16), 0x0000_0000_FFFF_FFFF, 32)
    return upside_down >> _U(16 * (SIDE - config.rows))


@inline
def slide(config: Record, board: Word, action: int) -> tuple[Word, int]:
    """The board after a slide, and the score. An illegal slide gives the same board."""
    vertical = (action == UP) | (action == DOWN)
    lines = _transpose_if(vertical, board)
    slid, quarters = _U(0), 0
    for row in range(SIDE):
        entry = config.slides[_U(action), row_of(lines, row)]
        slid |= (_U(entry) & _LINE) << _U(16 * row)
        quarters += signed(entry) >> 16
    return _transpose_if(vertical, slid), 4 * quarters


@inline
def empty_cells(config: Record, board: Word) -> Word:
    """The lowest bit of each empty cell."""
    board |= board >> _U(2)
    return ~(board | board >> _U(1)) & config.cell_bits
