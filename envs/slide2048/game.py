"""2048's options, given positions and text."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations, product
from typing import Any

import numpy as np

from pargym.compiling.decorators import kernel
from pargym.envs.batch import checked_action
from pargym.envs.engine import Engine, build_engine
from pargym.envs.game import (
    DIRECTIONS,
    Game,
    Position,
    Snapshot,
    Starts,
    integer_array,
    make_config,
)
from pargym.envs.picture import Picture
from pargym.envs.slide2048 import fast, pictures, rules, words
from pargym.errors import integer, invalid
from pargym.types import Array

PLAIN_ENGINE, FAST_ENGINE = (
    build_engine(
        name,
        reset=own.reset,
        step=own.step,
        update_status=own.update_status,
        legal_actions=rules.legal_actions,
    )
    for name, own in (("Slide2048_large", rules), ("Slide2048", fast))
)


@dataclass(frozen=True, kw_only=True)
class Slide2048(Game):
    """Slide numbered tiles so that equal ones merge, for as long as a move is left."""

    rows: int = 4
    cols: int = 4

    id = "Slide2048-v0"
    position_key = "board"
    scalar_names = counter_names = ("score", "stalls")
    info_names = ("score", "max_tile")
    illegal_moves_are_free = True
    max_stalls = rules.MAX_STALLS

    def checked_options(self) -> dict[str, Any]:
        return {name: integer(name, getattr(self, name), 2, rules.MAX_SIDE) for name in ("rows", "cols")}

    def default_max_steps(self) -> None:
        return None

    def return_bounds(self) -> tuple[float, None]:
        return 0.0, None

    @property
    def can_succeed(self) -> bool:
        return self.size + 1 >= rules.WINNING_EXPONENT

    @property
    def grid(self) -> tuple[int, int]:
        return self.rows, self.cols

    @property
    def size(self) -> int:
        return self.rows * self.cols

    @property
    def is_small(self) -> bool:
        """Whether a board fits in a vector, and in a packed word."""
        return max(self.grid) <= fast.SIDE

    @property
    def engine(self) -> Engine:
        return FAST_ENGINE if self.is_small else PLAIN_ENGINE

    @cached_property
    def config(self) -> Array:
        if self.is_small:
            return fast.config_for(*self.grid)
        return make_config(fast.CONFIG, rows=self.rows, cols=self.cols)

    @cached_property
    def levels(self) -> Array:
        return np.full(self.size, self.size + 2, np.int64)

    @property
    def action_names(self) -> tuple[str, ...]:
        return DIRECTIONS

    def starts(self) -> Starts:
        """Two new tiles, on any two cells."""
        pairs = list(combinations(range(self.size), 2))
        cells, probabilities = [], []
        for pair, (first, chance), (second, other_chance) in product(pairs, rules.NEW_TILES, rules.NEW_TILES):
            cells.append(np.zeros(self.size, np.uint8))
            cells[-1][list(pair)] = first, second
            probabilities.append(chance * other_chance / len(pairs))
        return Starts(np.array(cells), np.array(probabilities))

    def estimated_positions(self) -> int:
        """On the boards that can be counted, play reaches more than one filling in 25."""
        return (self.size + 2) ** self.size // 25

    def parse_position(self, given: Any) -> Position:
        position = Position(self.exponents(given), {"score": 0, "stalls": 0})
        if not _has_move(self.config, position.cells):
            raise invalid("board", given, "one with a legal move")
        if not self.is_valid(position):
            raise invalid("board", given, f"one whose tiles add up to less than {2 ** (self.size + 2):,}")
        return position

    def is_valid(self, position: Position) -> bool:
        """Below this sum, no play can make a tile that the observation has no level for."""
        return (
            0 < sum(1 << exponent for exponent in position.cells.tolist() if exponent) < 2 ** (self.size + 2)
        )

    def exponents(self, board: Any) -> Array:
        """Rows of tile values as a flat board."""
        allowed = f"{self.rows} rows of {self.cols} tiles, each 0 or a power of two from 2 up"
        tiles = integer_array("board", board, (self.rows, self.cols), allowed).ravel()
        if ((tiles < 0) | (tiles == 1) | (tiles > 2**56) | (tiles & (tiles - 1) != 0)).any():
            raise invalid("board", board, allowed)
        return np.log2(np.maximum(tiles, 1)).round().astype(np.uint8)

    def tiles(self, exponents: Array) -> Array:
        """A flat board as rows of tile values."""
        return np.where(exponents > 0, 1 << exponents.astype(np.int64), 0).reshape(self.rows, self.cols)

    def grid_picture(self) -> Picture:
        return pictures.grid(self.rows, self.cols, self.size + 2)

    def pixel_picture(self) -> Picture:
        return pictures.pixels(self.rows, self.cols, self.size + 2)

    def rules_in_words(self) -> str:
        return words.RULES.format(**self.options(), max_stalls=self.max_stalls)

    def describe(self, observation: Array) -> str:
        return "\n".join(" ".join(str(tile or ".") for tile in row) for row in self.tiles(observation))

    def text(self, snapshot: Snapshot) -> str:
        width = max(4, len(str(snapshot.info["max_tile"])))
        rows = self.tiles(snapshot.cells).tolist()
        lines = (" ".join(f"{tile or '.':>{width}}" for tile in row) for row in rows)
        return "\n".join([*lines, f"score: {snapshot.info['score']}"])


def slide(board: Any, action: int) -> tuple[Array, int]:
    """Slide rows of tile values. Returns a new board, without the new tile, and the score."""
    shape = np.array(board, dtype=object).shape
    if len(shape) != 2 or not all(2 <= side <= rules.MAX_SIDE for side in shape):
        raise invalid(
            "board", board, f"2 to {rules.MAX_SIDE} equally long rows of 2 to {rules.MAX_SIDE} tiles"
        )
    game = _game_of_shape(*shape)
    cells = game.exponents(board)
    score = _slide(game.config, cells, checked_action(action, game))
    return game.tiles(cells), score


@cache
def _game_of_shape(rows: int, cols: int) -> Slide2048:
    return Slide2048(rows=rows, cols=cols)


@kernel
def _slide(configs: Array, board: Array, action: int) -> int:
    return rules.slide_board(configs[0], board, action)


@kernel
def _has_move(configs: Array, board: Array) -> bool:
    return rules.legal_actions(configs[0], board) != 0
