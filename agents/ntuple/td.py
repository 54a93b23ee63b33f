"""Playing greedily and learning from it, in one compiled loop.

The moves of a short *trail* are played first and learnt from last to first, so that one pass
carries a reward all the way back while the weights are still in the processor's cache.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from pargym.compiling.decorators import inline, kernel
from pargym.envs.slide2048 import fast, packed, rules
from pargym.solvers.slide2048.boards import PACKED, PACKED_SUM_LIMIT, PLAIN, Boards, tile_sum
from pargym.solvers.slide2048.ntuple import NTupleNetwork, packed_index, plain_index
from pargym.types import Array, Record

# A game's `marks` are its boards at the start of each trail. The present try began at `first_mark`.
GAME = np.dtype([("marks", "i8"), ("first_mark", "i8")])
MAX_MARKS = 1024

_TRAIL = 256
_GAME_OVER = -1
_MEMORY = np.float32(0.997)  # old errors fade, so that a much-used weight can still follow a changing policy
_NET, _GROSS = range(2)  # a weight's errors so far: their sum, and the sum of their sizes


@intrinsic
def _prefetch(_context: Any, address: Any) -> Any:
    """Ask the processor to fetch this memory, without waiting for it."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> None:
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(
            prefetch, [builder.inttoptr(args[0], pointer), word(0), word(3), word(1)]
        )  # read, keep, data

    return types.void(types.uint64), emit


@inline
def _prefetch_all(table: Array, indices: Array) -> None:
    for feature in range(len(indices)):
        _prefetch(table.ctypes.data + np.uint64(indices[feature]) * np.uint64(table.strides[0]))


@inline
def _total(weights: Array, indices: Array) -> float:
    """Four at a time, which overlaps the additions. Every tuple has four or eight images."""
    value = np.float32(0)
    for group in range(len(indices) // 4):
        a, b, c, d = (
            indices[4 * group],
            indices[4 * group + 1],
            indices[4 * group + 2],
            indices[4 * group + 3],
        )
        value += (weights[a] + weights[b]) + (weights[c] + weights[d])
    return value  # type: ignore[return-value]


def _chooser(boards: Boards, index_of: Callable[..., Any], compiled: Any) -> Callable[..., tuple[int, float]]:
    load, slide = boards.load, boards.slide

    @compiled
    def choose(
        config: Record, network: NTupleNetwork, cells: Array, indices: Array, scores: Array
    ) -> tuple[int, float]:
        """The best action and its worth. Writes the indices of each afterstate's weights."""
        board, best_action, best = load(config, cells), _GAME_OVER, 0.0
        for action in range(4):
            after, score, legal = slide(config, board, action)
            scores[action] = score if legal else -1
            if legal:
                for feature in range(indices.shape[1]):
                    indices[action, feature] = index_of(network, after, feature)
                _prefetch_all(network.weights, indices[action])
        for action in range(4):
            if scores[action] >= 0:
                worth = scores[action] + _total(network.weights, indices[action])
                if best_action == _GAME_OVER or worth > best:
                    best_action, best = action, worth
        return best_action, best

    return choose


_choose_packed = _chooser(PACKED, packed_index, inline)
_choose_plain = _chooser(PLAIN, plain_index, kernel(name="ntuple_plain"))


@inline
def _correct(weights: Array, errors: Array, indices: Array, error: float, rate: float) -> None:
    """Move a board's value by `rate` of its error.

    With `errors`, by temporal coherence: a weight whose errors have cancelled out moves less.
    """
    share = np.float32(rate * error / len(indices))
    for feature in range(len(indices)):
        index = indices[feature]
        if len(errors):
            net, gross = errors[index, _NET], errors[index, _GROSS]
            weights[index] += share * (abs(net) / gross if gross else np.float32(1))
            errors[index, _NET] = _MEMORY * net + np.float32(error)
            errors[index, _GROSS] = _MEMORY * gross + np.float32(abs(error))
        else:
            weights[index] += share


@inline
def _learn_trail(
    weights: Array, errors: Array, trail: Array, rewards: Array, target: float, rate: float, decay: float
) -> None:
    """TD(lambda). `target` is the worth of the position at which the trail ends."""
    for t in range(len(trail) - 1, -1, -1):
        if len(errors):
            _prefetch_all(errors, trail[max(0, t - 2)])
        _correct(weights, errors, trail[t], target - _total(weights, trail[t]), rate)
        target = rewards[t] + decay * target + (1 - decay) * _total(weights, trail[t])


@inline
def _mark(game: Record, marks: Array, cells: Array) -> None:
    if game.marks < len(marks):
        _copy(cells, marks[game.marks])
        game.marks += 1


@inline
def _start_again(config: Record, game: Record, marks: Array, cells: Array, slot: Record) -> None:
    """Go back half way to where the last try began, or to a new game once that is near the end."""
    if game.marks - game.first_mark > 2:
        game.first_mark = game.marks = (game.first_mark + game.marks) // 2
        _copy(marks[game.marks], cells)
    else:
        game.first_mark = game.marks = 0
        rules.reset(config, cells, slot)
    slot.steps = 0


@inline
def _copy(source: Array, target: Array) -> None:
    for k in range(len(source)):
        target[k] = source[k]


@kernel(name="ntuple")
def learn(
    packed_configs: Array,
    plain_configs: Array,
    network: NTupleNetwork,
    errors: Array,
    cells: Array,
    slots: Array,
    games: Array,
    marks: Array,
    steps: int,
    max_steps: int,
    rate: float,
    decay: float,
) -> list[float]:
    """Play `steps` moves on from `cells`, and learn. Returns the scores of new games' first tries."""
    packed_config, config, slot, game = packed_configs[0], plain_configs[0], slots[0], games[0]
    features, can_pack = network.cell_terms.shape[2], max(config.rows, config.cols) <= packed.SIDE
    choices, gains = np.empty((4, features), np.uint32), np.empty(4, np.int64)
    trail, rewards = np.empty((_TRAIL, features), np.uint32), np.empty(_TRAIL)
    scores = []
    while steps:
        _mark(game, marks, cells)
        length = 0
        while True:
            if can_pack and tile_sum(cells) < PACKED_SUM_LIMIT:
                action, worth = _choose_packed(packed_config, network, cells, choices, gains)
            else:
                action, worth = _choose_plain(config, network, cells, choices, gains)
            ended = action == _GAME_OVER or slot.steps == max_steps
            if ended or length == min(steps, _TRAIL):
                break
            _copy(choices[action], trail[length])
            if can_pack:
                rewards[length] = fast.step(config, cells, slot, action, True)
            else:
                rewards[length] = rules.step(config, cells, slot, action, True)
            slot.steps += 1
            length += 1
        _learn_trail(network.weights, errors, trail[:length], rewards, worth, rate, decay)
        steps -= length
        if ended:
            if game.first_mark == 0:
                scores.append(float(slot.score))
            _start_again(config, game, marks, cells, slot)
    return scores
