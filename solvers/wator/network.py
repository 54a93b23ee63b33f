"""A small network that scores a move, from the window turned so that the move goes up.

Few of its inputs are set, so an observation is a list of their numbers: one for each creature, and one each
for the player's energy, its age and its heading. The first layer adds up their rows.

A player with no memory would search the same water again and again. So it has a fixed heading, up and to the
right, and those two moves get a bonus while no fish is in sight.
"""

from typing import NamedTuple

import numpy as np

from pargym.compiling.decorators import inline, kernel
from pargym.envs.wator.rules import AGE_LEVELS, ENERGY_LEVELS, SEEN_AGE, SEEN_ENERGY
from pargym.envs.wator.sea import FISH, MOVES, SHARK, STAY, WATER
from pargym.types import Array

RADIUS = 4
SIDE = 2 * RADIUS + 1
CELLS = SIDE * SIDE
CENTRE = CELLS // 2

# A creature is a fish or a wild shark, with or without one of the other kind beside it.
_SORTS = 4
_FIRST_ENERGY = _SORTS * CELLS
_FIRST_AGE = _FIRST_ENERGY + ENERGY_LEVELS
_FIRST_HEADING = _FIRST_AGE + AGE_LEVELS
_CORNERS = SIDE - 1, 0, CELLS - SIDE, CELLS - 1  # a heading is towards one. Unturned, it is the first.
INPUTS = _FIRST_HEADING + len(_CORNERS)
_SEARCH_BONUS = np.array([4.0, 4.0, 0.0, 0.0])


def _turned_inputs() -> Array:
    """[2 * direction + whether mirrored, input] -> the input that it becomes when that direction is up."""
    turned = [np.rot90(np.arange(CELLS).reshape(SIDE, SIDE), direction) for direction in range(STAY)]
    places = np.array([image.ravel().argsort() for grid in turned for image in (grid, grid[:, ::-1])])
    inputs = np.tile(np.arange(INPUTS, dtype=np.uint16), (len(places), 1))
    inputs[:, :_FIRST_ENERGY] = np.hstack([sort * CELLS + places for sort in range(_SORTS)])
    inputs[:, _FIRST_HEADING] += np.array(
        [_CORNERS.index(cell) for cell in places[:, _CORNERS[0]]], np.uint16
    )
    return inputs


VIEWS = _turned_inputs()


class MoveNetwork(NamedTuple):
    """Two hidden layers with ReLU. The first needs no bias, since one energy input is always set."""

    first: Array  # [input, unit]
    second: Array  # [unit of the first layer, unit]
    second_bias: Array
    last: Array


def search_bonuses(compact: Array) -> Array:
    """[row, direction] -> what is added to the network's score."""
    return np.outer((compact[:, :CELLS] != FISH).all(axis=1), _SEARCH_BONUS)


@inline
def _is_beside(window: Array, cell: int, kind: int) -> bool:
    row, col, found = cell // SIDE, cell % SIDE, False
    for direction in range(STAY):
        x, y = col + MOVES[direction][0], row + MOVES[direction][1]
        if 0 <= x < SIDE and 0 <= y < SIDE and y * SIDE + x != CENTRE:
            found |= window[y * SIDE + x] == kind
    return found


@kernel
def list_inputs(compact: Array) -> Array:
    """A row for each observation: how many inputs are set, and then which."""
    lists = np.empty((len(compact), CELLS + 4), np.uint16)
    for i in range(len(compact)):
        window = compact[i]
        lists[i, 1], lists[i, 2] = _FIRST_ENERGY + window[SEEN_ENERGY], _FIRST_AGE + window[SEEN_AGE]
        lists[i, 3], count = _FIRST_HEADING, 3
        for cell in range(CELLS):
            kind = window[cell]
            sort = 2 * (kind == SHARK) + _is_beside(window, cell, FISH + SHARK - kind)
            lists[i, count + 1] = sort * CELLS + cell
            count += (kind != WATER) & (cell != CENTRE)
        lists[i, 0] = count
    return lists


@kernel(allocates=False)
def first_layer(weights: Array, turned: Array, lists: Array, rows: Array, views: Array, out: Array) -> None:
    """The first layer's outputs for these `rows` of the lists, each in a view from `turned`."""
    for i in range(len(rows)):
        inputs, view, units = lists[rows[i]], turned[views[i]], out[i]
        for unit in range(len(units)):
            units[unit] = 0
        odd = inputs[0] % 4
        for k in range(1, odd + 1):
            a = view[inputs[k]]
            for unit in range(len(units)):
                units[unit] += weights[a, unit]
        for k in range(odd + 1, inputs[0] + 1, 4):  # four at a time, which saves loads and stores
            a, b, c, d = view[inputs[k]], view[inputs[k + 1]], view[inputs[k + 2]], view[inputs[k + 3]]
            for unit in range(len(units)):
                units[unit] += (weights[a, unit] + weights[b, unit]) + (weights[c, unit] + weights[d, unit])
        for unit in range(len(units)):
            units[unit] = max(units[unit], np.float32(0))


@kernel(name="learned")
def scores(network: MoveNetwork, lists: Array, wanted: Array) -> Array:
    """[row, direction] -> the mean score of the two mirror images, where it is `wanted`."""
    # No matrix product, whose rounding depends on the batch's size: an episode must replay alone exactly.
    result, (rows, directions) = np.zeros(wanted.shape), wanted.nonzero()
    first, second = np.empty((1, len(network.second)), np.float32), np.empty_like(network.second_bias)
    for mirrored in range(2):
        views = 2 * directions + mirrored
        for i in range(len(rows)):
            first_layer(network.first, VIEWS, lists, rows[i : i + 1], views[i : i + 1], first)
            for k in range(len(second)):
                second[k] = network.second_bias[k]
            for unit in range(len(network.second)):
                given = first[0, unit]
                if given > 0:
                    for k in range(len(second)):
                        second[k] += given * network.second[unit, k]
            for k in range(len(second)):
                result[rows[i], directions[i]] += max(second[k], 0) * network.last[k] / 2
    return result
