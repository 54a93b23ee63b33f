"""The 4x4 game's step on packed boards. It plays the same episodes as the plain rules.

The sixteen cells are read and written as two little-endian words of eight.
"""

import numpy as np

from pargym.compiler import inline
from pargym.envs.slide2048 import packed, rules
from pargym.envs.slide2048.packed import SIDE
from pargym.hints import Array, Record, Word

CELLS = SIDE * SIDE

_U = np.uint64


@inline
def _squeeze(word: Word) -> Word:
    """Eight bytes to eight nibbles, by joining neighbours three times."""
    word = (word | word >> _U(4)) & _U(0x00FF_00FF_00FF_00FF)
    word = (word | word >> _U(8)) & _U(0x0000_FFFF_0000_FFFF)
    return (word | word >> _U(16)) & _U(0xFFFF_FFFF)


@inline
def _spread(nibbles: Word) -> Word:
    """The inverse of `_squeeze`, for the word's low half."""
    word = nibbles & _U(0xFFFF_FFFF)
    word = (word | word << _U(16)) & _U(0x0000_FFFF_0000_FFFF)
    word = (word | word << _U(8)) & _U(0x00FF_00FF_00FF_00FF)
    return (word | word << _U(4)) & _U(0x0F0F_0F0F_0F0F_0F0F)


@inline
def _pack(words: Array) -> Word:
    return _squeeze(words[0]) | _squeeze(words[1]) << _U(32)


@inline
def _outgrown(words: Array) -> bool:
    """Whether a tile is 32,768 or more: adding 1 to such a cell leaves a bit set above its lowest four."""
    ones = _U(0x0101_0101_0101_0101)
    return ((words[0] + ones) | (words[1] + ones)) & _U(0xF0F0_F0F0_F0F0_F0F0) != 0


@inline
def step(config: Record, cells: Array, slot: Record, action: int, legal: bool) -> int:
    words = cells.view(np.uint64)
    if not legal or _outgrown(words):
        return rules.step(config, cells, slot, action, legal)
    board, score = packed.slide(config, _pack(words), action)
    board = packed.add_tile(config, board, slot)
    words[0], words[1] = _spread(board), _spread(board >> _U(32))
    return rules.count_move(slot, score, legal)


@inline
def update_status(config: Record, cells: Array, slot: Record, info_values: Array) -> None:
    words = cells.view(np.uint64)
    if _outgrown(words):
        rules.update_status(config, cells, slot, info_values)
    else:
        legal, top = packed.survey(config, _pack(words))
        rules.conclude(slot, info_values, legal, top)
