"""What pargym needs to know about the game."""

from dataclasses import dataclass
from itertools import permutations, product

import numpy as np

from pargym.authoring import Game, Picture, Position, Snapshot, Starts, build_engine, equally_likely, tile
from pargym_puzzle8 import rules


@dataclass(frozen=True, kw_only=True)
class Puzzle8(Game):
    """Slide the tiles into the order 1 to 8, with the gap last."""

    levels = np.full(9, 9)
    action_names = ("up", "right", "down", "left")
    chance_in_play = False
    engine = build_engine(
        "Puzzle8",
        reset=rules.reset,
        step=rules.step,
        update_status=rules.update_status,
        legal_actions=rules.legal_actions,
    )

    def is_valid(self, position: Position) -> bool:
        return sorted(position.cells) == list(range(9)) and rules.is_solvable(position.cells)

    def default_max_steps(self) -> int:
        return 200

    def starts(self) -> Starts:
        boards = np.array(list(permutations(range(9))), np.uint8)
        return equally_likely(boards[[rules.is_solvable(b) and not rules.is_solved(b) for b in boards]])

    def text(self, snapshot: Snapshot) -> str:
        return "\n".join(" ".join(str(cell or ".") for cell in row) for row in snapshot.compact.reshape(3, 3))

    def rules_in_words(self) -> str:
        return (
            "Nine cells, in three rows of three, hold the tiles 1 to 8 and a gap, which is written 0. "
            "A position lists them row by row. A move shifts the gap by one cell, and costs 1 point. "
            "Reach 1 2 3 4 5 6 7 8 0."
        )

    def grid_picture(self) -> Picture:
        picture = Picture(np.zeros((9, 3, 3)))  # a plane for the gap, and one for each tile
        for cell, number in product(range(9), range(9)):
            picture.mark(cell, number, np.s_[number, cell // 3, cell % 3], 1)
        return picture

    def pixel_picture(self) -> Picture:
        picture = Picture(tile(84, 84, (20, 20, 20)))
        for cell, number in product(range(9), range(1, 9)):  # the gap needs no mark
            top, left = 28 * (cell // 3), 28 * (cell % 3)
            drawn = tile(27, 27, (37, 99, 190), text=str(number))
            picture.mark(cell, number, np.s_[top : top + 27, left : left + 27], drawn)
        return picture
