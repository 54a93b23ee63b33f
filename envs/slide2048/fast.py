"""The 4x4 game's step on packed boards. It plays the same episodes as the plain rules."""

from pargym.compiler import inline
from pargym.envs.slide2048 import packed, rules
from pargym.envs.slide2048.packed import SIDE, TOP_EXPONENT
from pargym.hints import Array, Record

CELLS = SIDE * SIDE


@inline
def play(config: Record, cells: Array, slot: Record, action: int, legal: bool) -> int:
    if not legal or rules.highest(cells, CELLS) >= TOP_EXPONENT:
        return rules.play(config, cells, slot, action, legal)
    board, score = packed.slide(config, packed.pack(cells, SIDE, SIDE), action)
    packed.unpack(packed.add_tile(config, board, slot), cells, CELLS)
    return rules.count_move(slot, score, legal)


@inline
def assess(config: Record, cells: Array, slot: Record, tallies: Array) -> None:
    top = rules.highest(cells, CELLS)
    if top >= TOP_EXPONENT:
        legal = rules.legal_actions(config, cells)
    else:
        legal = packed.legal_actions(config, packed.pack(cells, SIDE, SIDE))
    rules.conclude(slot, tallies, legal, top)
