"""The highest expected score, exactly, on boards of up to nine cells.

A slide keeps the sum of the tiles and a new tile raises it, so the positions fall into *layers*
by that sum. They are listed layer by layer upwards, then valued downwards. Only afterstates are
kept, and of each set of mirror images only one.
"""

import threading
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pargym.compiling.bits import count_bits, lowest_bit
from pargym.compiling.decorators import inline, kernel
from pargym.envs.slide2048 import packed
from pargym.envs.slide2048.game import Slide2048
from pargym.envs.slide2048.rules import NEW_TILES
from pargym.errors import UsageError
from pargym.progress import progress
from pargym.solvers.base import ExactSolver
from pargym.solvers.disk_cache import Arrays, cached
from pargym.solvers.slide2048.boards import PACKED, tile_sum
from pargym.types import Array, Record, Word, signed

MAX_CELLS = 9

_WORTH_STORING = 8  # cells
_put = PACKED.put


class Slide2048Optimal(ExactSolver[Slide2048]):
    name = "optimal"

    @classmethod
    def why_unsupported(cls, game: Slide2048) -> str | None:
        if game.size <= MAX_CELLS:
            return None
        return f"optimal solves boards of up to {MAX_CELLS} cells, and this one has {game.size}"

    def values(self, compact: Array) -> Array:
        return _solution(self.game.rows, self.game.cols).action_values(compact)


class _Layer(NamedTuple):
    boards: Array  # sorted
    values: Array


_EMPTY = _Layer(np.zeros(0, np.uint64), np.zeros(0))


class _Solution:
    """The values of every afterstate that a new game can reach, and of others once they are asked for."""

    def __init__(self, game: Slide2048) -> None:
        self._config = PACKED.config(game)
        self._sum_limit = 2 ** (game.size + 2)
        self._layers: dict[int, _Layer] = {}
        self._lock = threading.Lock()
        name = f"slide2048-{game.rows}x{game.cols}"
        table = (
            cached(name, self._solve_new_games) if game.size >= _WORTH_STORING else self._solve_new_games()
        )
        for total in table["sums"].tolist():
            self._layers[total] = _Layer(table[f"boards{total}"], table[f"values{total}"])

    def action_values(self, compact: Array) -> Array:
        boards, sums = _load(self._config, compact)
        if (sums >= self._sum_limit).any():
            raise UsageError(f"no game reaches a board whose tiles add up to {self._sum_limit:,} or more")
        with self._lock:
            values = self._look_up(boards, sums)
            unknown = np.isnan(values).any(axis=1)
            if unknown.any():  # a given position can lie where no new game leads
                self._extend(boards[unknown], sums[unknown])
                values = self._look_up(boards, sums)
        return values

    def _look_up(self, boards: Array, sums: Array) -> Array:
        values = np.empty((len(boards), 4))
        for total in np.unique(sums).tolist():
            rows = sums == total
            values[rows] = _action_values(self._config, boards[rows], *self._layers.get(total, _EMPTY))
        return values

    def _solve_new_games(self) -> Arrays:
        starts, sums = [], []
        for first in (1, 2):
            one_tile = _with_tile(self._config, np.zeros(1, np.uint64), first)
            for second in (1, 2):
                starts.append(_with_tile(self._config, one_tile, second))
                sums.append(np.full(len(starts[-1]), 2**first + 2**second))
        self._extend(np.concatenate(starts), np.concatenate(sums))
        table = {"sums": np.array(list(self._layers))}
        for total, layer in self._layers.items():
            table[f"boards{total}"], table[f"values{total}"] = layer
        return table

    def _extend(self, starts: Array, sums: Array) -> None:
        """Value every afterstate that follows from `starts` and is not known yet."""
        config, totals = self._config, range(2, self._sum_limit, 2)
        arriving = defaultdict(list, {total: [starts[sums == total]] for total in np.unique(sums).tolist()})
        listed = {}
        with progress("Solving 2048", 2 * len(totals)) as bar:
            for total in totals:
                states = _distinct(np.concatenate([_EMPTY.boards, *arriving.pop(total, [])]))
                afterstates = _distinct(_slides(config, states, self._layers.get(total, _EMPTY).boards))
                listed[total] = states, afterstates
                for exponent, _ in NEW_TILES:
                    arriving[total + 2**exponent].append(_with_tile(config, afterstates, exponent))
                bar.advance()

            after_two = after_four = _EMPTY
            for total in reversed(totals):
                states, afterstates = listed.pop(total)
                if len(afterstates):
                    self._merge(
                        total, _Layer(afterstates, _expectations(config, afterstates, after_two, after_four))
                    )
                values = _action_values(config, states, *self._layers.get(total, _EMPTY))
                after_two, after_four = _Layer(states, values.max(axis=1)), after_two
                bar.advance()

    def _merge(self, total: int, new: _Layer) -> None:
        old = self._layers.get(total, _EMPTY)
        places = np.searchsorted(old.boards, new.boards)
        self._layers[total] = _Layer(
            np.insert(old.boards, places, new.boards), np.insert(old.values, places, new.values)
        )


@lru_cache(maxsize=4)
def _solution(rows: int, cols: int) -> _Solution:
    return _Solution(Slide2048(rows=rows, cols=cols))


def _distinct(boards: Array) -> Array:
    """np.unique, in place and several times as fast."""
    boards.sort()
    return np.concatenate([boards[:1], boards[1:][boards[1:] != boards[:-1]]])


@inline
def _least_reflection(config: Record, board: Word) -> Word:
    mirrored = packed.mirror(config, board)
    return min(board, mirrored, packed.flip(config, board), packed.flip(config, mirrored))


@inline
def _canonical(config: Record, board: Word) -> Word:
    least = _least_reflection(config, board)
    if config.rows == config.cols:
        return min(least, _least_reflection(config, packed.transpose(board)))
    return least


@inline
def _find(boards: Array, board: Word) -> int:
    """The board's index, or -1. A binary search whose loop has no branch to guess wrong."""
    low, count = np.uint64(0), np.uint64(len(boards))
    while count > 1:
        half = count >> np.uint64(1)
        low += half * np.uint64(boards[low + half] <= board)
        count -= half
    return signed(low) if count and boards[low] == board else -1


@kernel(name="optimal")
def _load(configs: Array, compact: Array) -> tuple[Array, Array]:
    boards, sums = np.empty(len(compact), np.uint64), np.empty(len(compact), np.int64)
    for i in range(len(compact)):
        boards[i], sums[i] = packed.pack(compact[i], configs[0].rows, configs[0].cols), tile_sum(compact[i])
    return boards, sums


@kernel(name="optimal")
def _with_tile(configs: Array, afterstates: Array, exponent: int) -> Array:
    config, states, count = configs[0], np.empty(MAX_CELLS * len(afterstates), np.uint64), 0
    for after in afterstates:
        empty = packed.empty_cells(config, after)
        while empty:
            states[count] = _canonical(config, _put(after, lowest_bit(empty), exponent))
            empty &= empty - np.uint64(1)
            count += 1
    return states[:count]


@kernel(name="optimal")
def _slides(configs: Array, states: Array, known: Array) -> Array:
    config, afterstates, count = configs[0], np.empty(4 * len(states), np.uint64), 0
    for board in states:
        for action in range(4):
            after, _ = packed.slide(config, board, action)
            afterstates[count] = _canonical(config, after)
            count += after != board and _find(known, afterstates[count]) < 0
    return afterstates[:count]


@kernel(name="optimal")
def _expectations(configs: Array, afterstates: Array, after_two: _Layer, after_four: _Layer) -> Array:
    config, values = configs[0], np.zeros(len(afterstates))
    for exponent, chance in NEW_TILES:
        states, state_values = after_two if exponent == 1 else after_four
        for i in range(len(afterstates)):
            empty = packed.empty_cells(config, afterstates[i])
            share = chance / count_bits(empty)
            while empty:
                state = _canonical(config, _put(afterstates[i], lowest_bit(empty), exponent))
                values[i] += share * state_values[_find(states, state)]
                empty &= empty - np.uint64(1)
    return values


@kernel(name="optimal")
def _action_values(configs: Array, states: Array, afterstates: Array, afterstate_values: Array) -> Array:
    """NaN where the afterstate is not known. An illegal move changes nothing, so it is worth the best one."""
    config, values = configs[0], np.empty((len(states), 4))
    for i in range(len(states)):
        best = 0.0
        for action in range(4):
            after, score = packed.slide(config, states[i], action)
            values[i, action] = -1.0
            if after != states[i]:
                index = _find(afterstates, _canonical(config, after))
                values[i, action] = score + afterstate_values[index] if index >= 0 else np.nan
                best = max(best, values[i, action])
        for action in range(4):
            values[i, action] = best if values[i, action] < 0 else values[i, action]
    return values
