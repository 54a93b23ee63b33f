"""Three rules of thumb for the player's next move."""

import math
from functools import cached_property

import numpy as np

from pargym.compiling.bits import has_bit, lowest_bit
from pargym.compiling.decorators import inline, kernel
from pargym.envs.wator import sea
from pargym.envs.wator.game import WaTor
from pargym.envs.wator.rules import seen_directions, window_step
from pargym.envs.wator.sea import FISH, SHARK, STAY, WATER
from pargym.solvers.base import Solver
from pargym.types import Array, Record

_UNSEEN = -1


class Instinct(Solver[WaTor]):
    """The wild sharks' own rule."""

    name = "instinct"
    samples = True

    def choose(self, compact: Array, noise: Array) -> Array:
        actions = np.empty(len(compact), np.int64)
        _instinct(self.game.config, compact, noise, actions)
        return actions


class Nearest(Solver[WaTor]):
    """A step towards the first fish that a breadth-first search of the window finds."""

    name = "nearest"

    def choose(self, compact: Array, noise: Array) -> Array:
        actions = np.empty(len(compact), np.int64)
        first_steps, queue = np.empty((2, self.game.view_side**2), np.int64)
        _nearest(self.game.config, compact, first_steps, queue, actions)
        return actions


class Scent(Solver[WaTor]):
    """The neighbouring fish, else the free neighbour, with the most fish and the fewest sharks near it."""

    name = "scent"

    def choose(self, compact: Array, noise: Array) -> Array:
        actions = np.empty(len(compact), np.int64)
        _scent(self.game.config, compact, self._weights, actions)
        return actions

    @cached_property
    def _weights(self) -> Array:
        """[direction, cell] -> 1 / (1 + distance), scaled to whole numbers so that ties are exact."""
        side = self.game.view_side
        y, x = np.indices((side, side)).reshape(2, -1) - self.game.view_radius
        distances = np.array([abs(x - dx) + abs(y - dy) for dx, dy in sea.MOVES[:STAY]], np.int64)
        return math.lcm(*range(1, side + 2)) // (1 + distances)


@kernel(name="instinct", allocates=False)
def _instinct(configs: Array, compact: Array, noise: Array, actions: Array) -> None:
    for i in range(len(compact)):
        to_fish = seen_directions(configs[0], compact[i], FISH)
        actions[i] = sea.instinct(to_fish, seen_directions(configs[0], compact[i], WATER), noise[i])


@inline
def _towards_fish(config: Record, window: Array, first_steps: Array, queue: Array) -> int:
    side, centre = 2 * config.view_radius + 1, len(queue) // 2
    for cell in range(len(first_steps)):
        first_steps[cell] = _UNSEEN
    first_steps[centre], queue[0] = STAY, centre
    head, tail = 0, 1
    while head < tail:
        here = queue[head]
        head += 1
        y, x = divmod(here, side)
        for direction in range(4):
            dx, dy = sea.MOVES[direction]
            cell = here + window_step(config, direction)
            if (
                0 <= x + dx < side
                and 0 <= y + dy < side
                and first_steps[cell] == _UNSEEN
                and window[cell] != SHARK
            ):
                first_steps[cell] = direction if here == centre else first_steps[here]
                if window[cell] == FISH:
                    return first_steps[cell]
                queue[tail] = cell
                tail += 1
    return lowest_bit(seen_directions(config, window, WATER) | 1 << STAY)


@kernel(name="nearest", allocates=False)
def _nearest(configs: Array, compact: Array, first_steps: Array, queue: Array, actions: Array) -> None:
    for i in range(len(compact)):
        actions[i] = _towards_fish(configs[0], compact[i], first_steps, queue)


@inline
def _smell(window: Array, weights: Array) -> int:
    """Twice the weighted sum of +1 for each fish and -0.5 for each shark."""
    fish = sharks = 0
    for cell in range(len(weights)):
        fish += weights[cell] & -int(window[cell] == FISH)  # -1 has every bit set
        sharks += weights[cell] & -int(window[cell] == SHARK)
    return 2 * fish - sharks


@kernel(name="scent", allocates=False)
def _scent(configs: Array, compact: Array, weights: Array, actions: Array) -> None:
    for i in range(len(compact)):
        window = compact[i]
        candidates = seen_directions(configs[0], window, FISH) or seen_directions(configs[0], window, WATER)
        actions[i], best = STAY, 0
        for direction in range(4):
            if has_bit(candidates, direction):
                smell = _smell(window, weights[direction])
                if actions[i] == STAY or smell > best:
                    actions[i], best = direction, smell
