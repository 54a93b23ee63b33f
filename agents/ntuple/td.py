"""Playing greedily and learning from it, in one compiled loop.

The moves of a short *trail* are played first and learnt from last to first, so that one pass
carries a reward all the way back while the weights are still in the processor's cache.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from pargym.compiling import simd
from pargym.compiling.bits import has_bit
from pargym.compiling.decorators import inline, kernel
from pargym.compiling.memory import fetch_soon
from pargym.envs.slide2048 import fast, rules
from pargym.solvers.slide2048.ntuple import NTupleNetwork
from pargym.types import Array, Record, unsigned

# A game's `marks` are its boards at the start of each trail. The present try began at `first_mark`.
GAME = np.dtype([("marks", "i8"), ("first_mark", "i8")])
MAX_MARKS = 1024

_TRAIL = 256
_AHEAD = 3  # moves, between asking for the memory that a correction needs and using it
_GAME_OVER = -1
_MEMORY = np.float32(0.997)  # old errors fade, so that a much-used weight can still follow a changing policy
_NET, _GROSS = range(2)  # a weight's errors so far: their sum, and the sum of their sizes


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


@cache
def learner_for(size: int, features: int, is_small: bool) -> Callable[..., list[float]]:
    """The loop for a board of `size` cells. With the counts as constants, its inner loops are unrolled."""
    game_rules = fast if is_small else rules
    legal_actions, step = game_rules.legal_actions, game_rules.step

    @inline
    def slide(config: Record, cells: Array, action: int, after: Array) -> int:
        if is_small:
            return fast.slide_into(config, cells, action, after)[0]
        _copy(cells, after)
        return rules.slide_board(config, after, action)

    @inline
    def find(terms: Array, board: Array, indices: Array) -> None:
        """Write the indices of a board's weights, all features in one vector."""
        found = simd.load(terms, board[0] * features, features)
        for cell in range(1, size):
            found = found + simd.load(terms, (cell * terms.shape[1] + board[cell]) * features, features)
        simd.store(indices, 0, found)

    @inline
    def prefetch(table: Array, width: int, indices: Array) -> None:
        """`table` has `width` floats for each index."""
        for feature in range(features):
            fetch_soon(table.ctypes.data + unsigned(indices[feature]) * unsigned(4 * width))

    @inline
    def total(weights: Array, indices: Array) -> float:
        """Four at a time, which overlaps the additions. Every tuple has four or eight images."""
        value = np.float32(0)
        for k in range(0, features, 4):
            pair = weights[indices[k]] + weights[indices[k + 1]]
            value += pair + (weights[indices[k + 2]] + weights[indices[k + 3]])
        return value  # type: ignore[return-value]

    @inline
    def choose(
        config: Record, network: NTupleNetwork, cells: Array, after: Array, indices: Array, scores: Array
    ) -> tuple[int, float]:
        """The best action and its worth. Writes the indices of each afterstate's weights."""
        legal, best_action, best = legal_actions(config, cells), _GAME_OVER, 0.0
        for action in range(4):
            if has_bit(legal, action):
                scores[action] = slide(config, cells, action, after)
                find(network.cell_terms, after, indices[action])
                prefetch(network.weights, 1, indices[action])
        for action in range(4):
            if has_bit(legal, action):
                worth = scores[action] + total(network.weights, indices[action])
                if best_action == _GAME_OVER or worth > best:
                    best_action, best = action, worth
        return best_action, best

    @inline
    def correct(weights: Array, errors: Array, indices: Array, error: float, rate: float) -> None:
        """Move a board's value by `rate` of its error.

        With `errors`, by temporal coherence: a weight whose errors have cancelled out moves less.
        """
        share = np.float32(rate * error / features)
        for feature in range(features):
            index = indices[feature]
            if len(errors):
                net, gross = errors[index, _NET], errors[index, _GROSS]
                weights[index] += share * (abs(net) / gross if gross else np.float32(1))
                errors[index, _NET] = _MEMORY * net + np.float32(error)
                errors[index, _GROSS] = _MEMORY * gross + np.float32(abs(error))
            else:
                weights[index] += share

    @inline
    def learn_trail(
        weights: Array, errors: Array, trail: Array, rewards: Array, target: float, rate: float, decay: float
    ) -> None:
        """TD(lambda). `target` is the worth of the position at which the trail ends."""
        for t in range(len(trail) - 1, -1, -1):
            upcoming = trail[max(0, t - _AHEAD)]
            prefetch(weights, 1, upcoming)
            if len(errors):
                prefetch(errors, 2, upcoming)
            correct(weights, errors, trail[t], target - total(weights, trail[t]), rate)
            target = rewards[t] + decay * target + (1 - decay) * total(weights, trail[t])

    @kernel(name="ntuple")
    def learn(
        configs: Array,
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
        config, slot, game = configs[0], slots[0], games[0]
        after, choices, gains = (
            np.empty(size, np.uint8),
            np.empty((4, features), np.uint32),
            np.empty(4, np.int64),
        )
        trail, rewards = np.empty((_TRAIL, features), np.uint32), np.empty(_TRAIL)
        scores = []
        while steps:
            _mark(game, marks, cells)
            length = 0
            while True:
                action, worth = choose(config, network, cells, after, choices, gains)
                ended = action == _GAME_OVER or slot.steps == max_steps
                if ended or length == min(steps, _TRAIL):
                    break
                simd.store(trail, length * features, simd.load(choices, action * features, features))
                rewards[length] = step(config, cells, slot, action, True)
                slot.steps += 1
                length += 1
            learn_trail(network.weights, errors, trail[:length], rewards, worth, rate, decay)
            steps -= length
            if ended:
                if game.first_mark == 0:
                    scores.append(float(slot.score))
                _start_again(config, game, marks, cells, slot)
        return scores

    return learn
