"""Expectimax search, over any value of an afterstate."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pargym.compiling.bits import count_bits, lowest_bit
from pargym.compiling.decorators import inline, kernel
from pargym.envs.slide2048.game import Slide2048
from pargym.envs.slide2048.rules import NEW_TILES
from pargym.jobs.threads import share, usable_cores
from pargym.solvers.slide2048.boards import PACKED, PLAIN, Boards, packable
from pargym.types import Array, Record

MAX_DEPTH = 4

_MEMO = np.dtype([("key", "u8"), ("value", "f8")])

# (config, model, board) -> a value. `model` is whatever data the function needs.
Valuation = Callable[[Record, Any, Any], float]


class Leaves(NamedTuple):
    """How a search values its leaves, for one form of board."""

    afterstate: Valuation
    game_over: Valuation


@inline
def nothing(_config: Record, _model: Any, _board: Any) -> float:
    return 0.0


class Search:
    """Move, tile, move, tile, ... for `depth` tiles. A leaf is then worth its best slide."""

    def __init__(self, name: str, *, packed: Leaves, plain: Leaves, add_rewards: bool) -> None:
        self._packed = _build(name, PACKED, packed, add_rewards)
        self._plain = _build(name, PLAIN, plain, add_rewards)

    def move_values(self, game: Slide2048, compact: Array, depth: int, model: Any) -> Array:
        """Each move's value, or -inf if it is illegal."""
        values = np.empty((len(compact), 4))
        fits = packable(game, compact, depth)
        for boards, search, rows in ((PACKED, self._packed, fits), (PLAIN, self._plain, ~fits)):
            if rows.any():
                cost = 25**depth * (1 if boards is PACKED else game.size * 4**depth)
                values[rows] = _in_parts(search, boards.config(game), model, compact[rows], depth, cost)
        return values


def _in_parts(
    search: Callable[..., Array], config: Array, model: Any, compact: Array, depth: int, cost: int
) -> Array:
    """Share the boards among the cores, in calls short enough for Ctrl-C. `cost` is about 0.1 µs a unit."""
    threads = usable_cores() if cost * len(compact) > 4000 else 1
    part = threads * max(1, 10**6 // cost)

    def work(boards: Array, start: int, stop: int) -> Array:
        return search(config, model, boards[start:stop], depth)

    results = []
    for first in range(0, len(compact), part):
        boards = compact[first : first + part]
        results += share(partial(work, boards), len(boards), threads)
    return np.concatenate(results)


def _build(name: str, boards: Boards, leaves: Leaves, add_rewards: bool) -> Callable[..., Array]:
    load, slide, empty_spots, put, key_of = (
        boards.load,
        boards.slide,
        boards.empty_spots,
        boards.put,
        boards.key,
    )
    afterstate_value, game_over_value = leaves
    compiled = kernel(name=f"{name}_{boards.name}")

    @compiled
    def expected(config: Record, model: Any, memo: Array, after: Any, depth: int) -> float:
        """An afterstate's value, with `depth` tiles, at least one, still to look past."""
        key = key_of(after) + np.uint64(depth)
        known = memo[key & np.uint64(len(memo) - 1)]
        if known.key == key:  # many orders of tiles and moves lead to the same board
            return known.value
        empty = empty_spots(config, after)
        spots, total = count_bits(empty), 0.0
        while empty:
            spot = lowest_bit(empty)
            empty &= empty - np.uint64(1)
            for exponent, chance in NEW_TILES:
                board, best = put(after, spot, exponent), -np.inf
                for action in range(4):
                    slid, score, legal = slide(config, board, action)
                    if legal:
                        if depth == 1:
                            value = afterstate_value(config, model, slid)
                        else:
                            value = expected(config, model, memo, slid, depth - 1)
                        best = max(best, value + score * add_rewards)
                total += chance * (best if best > -np.inf else game_over_value(config, model, board))
        known.key, known.value = key, total / spots
        return total / spots

    @compiled
    def move_values(configs: Array, model: Any, compact: Array, depth: int) -> Array:
        config, memo = configs[0], np.zeros(4 * 16**depth, _MEMO)
        values = np.full((len(compact), 4), -np.inf)
        for i in range(len(compact)):
            board = load(config, compact[i])
            for action in range(4):
                slid, score, legal = slide(config, board, action)
                if legal:
                    if depth == 0:
                        value = afterstate_value(config, model, slid)
                    else:
                        value = expected(config, model, memo, slid, depth)
                    values[i, action] = value + score * add_rewards
        return values

    return move_values
