"""The maze method: number the nodes outwards from the rover, and trace back from the nearest target."""

from typing import Any

import numpy as np

from pargym.compiling.bits import lowest_bit
from pargym.compiling.decorators import inline, kernel
from pargym.envs.bricrobo import rules
from pargym.envs.bricrobo.game import BricRobo
from pargym.envs.bricrobo.rules import BLACK, LOAD, MAX_NODES, NONE, NOWHERE, ROVER, SET_DOWN
from pargym.envs.encoding import is_single
from pargym.envs.game import DOWN, LEFT, RIGHT, UP
from pargym.solvers.base import Solver, shaped_like
from pargym.types import Array, Record

UNNUMBERED = -1


class MazeSolver(Solver[BricRobo]):
    """Greedy, so it can wall itself in."""

    name = "maze"

    def choose(self, compact: Array, noise: Array) -> Array:
        actions = np.empty(len(compact), np.int64)
        numbers, route = np.empty((2, MAX_NODES), np.int64)
        _choose(self.game.config, compact, numbers, route, actions)
        return actions

    def distances(self, observation: Any) -> Array:
        """The number written on each node (the circles row by row, the start, the goal), or -1."""
        return shaped_like(observation, _explain(self.game.config, self.game.compact(observation))[0])

    def route(self, observation: Any) -> Any:
        """The nodes ahead of the rover, up to its target: a list, or a list for each of a batch."""
        routes = _explain(self.game.config, self.game.compact(observation))[1]
        lists = [route[route != NOWHERE].tolist() for route in routes]
        return lists[0] if is_single(observation) else lists


@inline
def _passes_on(config: Record, position: Array, node: int) -> bool:
    return (node == position[ROVER]) | (rules.block_on(config, position, node) == NONE)


@inline
def _fill(config: Record, position: Array, numbers: Array, queue: Array) -> None:
    """No line leaves the goal, so it passes nothing on either."""
    for node in range(config.goal + 1):
        numbers[node] = UNNUMBERED
    numbers[position[ROVER]], queue[0] = 0, position[ROVER]
    head, tail = 0, 1
    while head < tail:
        here = queue[head]
        head += 1
        for direction in range(4):
            node = config.links[here, direction]
            node = here if node == NOWHERE else node
            fresh = numbers[node] == UNNUMBERED  # used without a branch, which would be guessed wrong
            numbers[node] += fresh * (numbers[here] + 1 - UNNUMBERED)
            queue[tail] = node
            tail += fresh & _passes_on(config, position, node)


@inline
def _target(config: Record, position: Array, numbers: Array) -> int:
    load = position[LOAD]
    if load == NONE and rules.delivered(config, position) == config.blocks:
        return config.goal if numbers[config.goal] != UNNUMBERED else NOWHERE
    target, lowest = NOWHERE, MAX_NODES
    for circle in range(config.circles):
        block, colour, number = position[circle], config.colour[circle], numbers[circle]
        to_fetch = (block != NONE) & (block != BLACK) & (block != colour) & (number > 0)
        to_fill = (block == NONE) & (colour == load) & (number >= 0)
        if (to_fetch if load == NONE else to_fill) & (number < lowest):
            target, lowest = circle, number
    return target


@inline
def _step_back(config: Record, position: Array, numbers: Array, node: int) -> int:
    """The node before this one on the route."""
    wanted = numbers[node] - 1
    if node == config.goal:
        for circle in range(config.circles - 1, -1, -config.cols):
            if numbers[circle] == wanted and _passes_on(config, position, circle):
                return circle
    for direction in (DOWN, LEFT, UP, RIGHT):
        before = config.links[node, direction]
        if (
            before not in (NOWHERE, config.goal)
            and numbers[before] == wanted
            and _passes_on(config, position, before)
        ):
            return before
    return NOWHERE


@inline
def _plan(config: Record, position: Array, numbers: Array, route: Array) -> int:
    """Write the numbers and the route. Returns the route's length, or NOWHERE with no target in reach."""
    _fill(config, position, numbers, route)
    node = _target(config, position, numbers)
    if node == NOWHERE:
        return NOWHERE
    length = numbers[node]
    for k in range(length - 1, -1, -1):
        route[k] = node
        node = _step_back(config, position, numbers, node) if k else node
    return length


@kernel(name="maze", allocates=False)
def _choose(configs: Array, compact: Array, numbers: Array, route: Array, actions: Array) -> None:
    config = configs[0]
    for i in range(len(compact)):
        position = compact[i]
        length = _plan(config, position, numbers, route)
        if length == NOWHERE:
            legal = rules.legal_actions(config, position)
            actions[i] = lowest_bit(legal) if legal else 0
            continue
        actions[i] = SET_DOWN if position[LOAD] != NONE else 0
        for direction in range(4):
            if length and config.links[position[ROVER], direction] == route[0]:
                actions[i] = direction


@kernel
def _explain(configs: Array, compact: Array) -> tuple[Array, Array]:
    numbers = np.empty((len(compact), configs[0].goal + 1), np.int64)
    routes = np.empty((len(compact), MAX_NODES), np.int64)
    for i in range(len(compact)):
        length = _plan(configs[0], compact[i], numbers[i], routes[i])
        routes[i, max(length, 0) :] = NOWHERE
    return numbers, routes
