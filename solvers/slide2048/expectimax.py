"""Expectimax over a hand-made value of the board."""

from functools import cache
from typing import Any

import numpy as np

from pargym.compiling.decorators import inline, kernel
from pargym.envs.game import LEFT, UP
from pargym.envs.slide2048 import packed, rules
from pargym.envs.slide2048.game import Slide2048
from pargym.errors import integer
from pargym.solvers.base import Solver, shaped_like
from pargym.solvers.slide2048.search import MAX_DEPTH, Leaves, Search
from pargym.types import Array, Record, Word, signed

# The features and their weights are those that Robert Xiao published with his 2048 player.
# All are whole numbers, so that both forms of a board give exactly the same value.
_EMPTY = 270
_MERGE = 700
_DISORDER = 47 * np.arange(rules.MAX_SIDE**2 + 2 + MAX_DEPTH + 2) ** 4
_BULK = np.round(11 * np.arange(len(_DISORDER)) ** 3.5).astype(np.int64)
_GAME_OVER = 1_600_000

_ROWS, _COLUMNS = range(2)


class Expectimax(Solver[Slide2048]):
    """Looks past `depth` new tiles. A board is then worth the tidiest that one slide can make it."""

    name = "expectimax"

    def __init__(self, game: Slide2048, seed: int | None = None, depth: int = 2) -> None:
        super().__init__(game, seed)
        self.depth = integer("depth", depth, 1, MAX_DEPTH)
        self.settings = {} if depth == 2 else {"depth": self.depth}

    @classmethod
    def is_quick(cls, game: Slide2048) -> bool:
        return game.is_small or game.size <= 12

    def choose(self, compact: Array, noise: Array) -> Array:
        return self.move_values(compact).argmax(axis=1)

    def move_values(self, observation: Any) -> Array:
        """Each move's expected heuristic value, which is not a score, or -inf if it is illegal."""
        game = self.game
        tables = _line_tables(min(game.rows, packed.SIDE), min(game.cols, packed.SIDE))
        return shaped_like(
            observation, _SEARCH.move_values(game, game.compact(observation), self.depth, tables)
        )


@inline
def _line_worth(board: Array, first: int, stride: int, length: int) -> int:
    """Favours empty cells, tiles that can merge, few large tiles, and tiles in order of size."""
    worth = rising = falling = last_tile = 0
    in_run = False
    for k in range(length):
        tile = signed(board[first + k * stride])
        worth -= _BULK[tile]
        if tile == 0:
            worth += _EMPTY
        else:
            if tile == last_tile:
                worth += _MERGE if in_run else 2 * _MERGE  # for each tile in a run of equals
            in_run, last_tile = tile == last_tile, tile
        if k:
            change = _DISORDER[tile] - _DISORDER[board[first + (k - 1) * stride]]
            rising, falling = rising + max(change, 0), falling + max(-change, 0)
    return worth - min(rising, falling)


@inline
def _plain_worth(config: Record, _tables: Array, board: Array) -> float:
    worth = 0
    for action in (LEFT, UP):
        count, first, gap, stride, length = rules.lines_of(config, action)
        for line in range(count):
            worth += _line_worth(board, first + line * gap, stride, length)
    return float(worth)


@inline
def _packed_worth(config: Record, tables: Array, board: Word) -> float:
    columns, worth = packed.transpose(board), 0
    for k in range(packed.SIDE):
        worth += tables[_ROWS, packed.row_of(board, k)] * (k < config.rows)
        worth += tables[_COLUMNS, packed.row_of(columns, k)] * (k < config.cols)
    return float(worth)


@inline
def _plain_over(config: Record, tables: Array, board: Array) -> float:
    return _plain_worth(config, tables, board) - _GAME_OVER


@inline
def _packed_over(config: Record, tables: Array, board: Word) -> float:
    return _packed_worth(config, tables, board) - _GAME_OVER


@cache
def _line_tables(rows: int, cols: int) -> Array:
    return np.stack([_line_table(cols), _line_table(rows)])


@kernel
def _line_table(length: int) -> Array:
    table, cells = np.zeros(packed.LINES, np.int32), np.zeros(packed.SIDE, np.uint8)
    for line in range(16**length):
        packed.unpack_line(line, cells)
        table[line] = _line_worth(cells, 0, 1, length)
    return table


_SEARCH = Search(
    "expectimax",
    packed=Leaves(_packed_worth, _packed_over),
    plain=Leaves(_plain_worth, _plain_over),
    add_rewards=False,
)
