"""The best legal play for an objective: by backward induction within a horizon, else by value iteration."""

from typing import Any

import numpy as np

from pargym.compiling.decorators import kernel
from pargym.progress import progress
from pargym.tabular.mdp import TIE, Mdp, Objective
from pargym.tabular.solving.value_iteration import (
    UnboundedError,
    best_values,
    optimal_values,
    quickest_best_actions,
    regrets_of,
)
from pargym.types import Array

_MOST_NUMBERS = 2**25  # that are kept. Beyond that, some layers are worked out again when they are needed.
_LONG = 10_000  # steps, after which only the values need to settle


class Optimum:
    """Of equally good moves it takes those that end soonest. With no horizon, the steps do not matter.

    Layer k holds each position's best return, and the moves that it takes, with k steps left.

    Raises:
        UnboundedError: There is no horizon or discount, and play can gain reward for ever.
    """

    def __init__(self, mdp: Mdp, objective: Objective) -> None:
        self._mdp, self.objective = mdp, objective
        gamma, horizon = objective
        if horizon is None:
            legal = mdp.only_legal()
            values = optimal_values(legal, gamma)
            self._action_values = mdp.action_values(values, gamma)
            self._best_actions = quickest_best_actions(legal, legal.action_values(values, gamma))
            return
        self._layers, self._stride, self._last = [layer := np.zeros((len(mdp.starts), 2))], 1, 0
        self._between: tuple[int, list[Array]] = (-1, [])
        with progress("Finding the best play", horizon, logged=True) as bar:
            while self._last < horizon - 1:
                before, layer = layer, self._next(layer)
                compared = slice(1 if self._last > _LONG else 2)
                if np.array_equal(layer[:, compared], before[:, compared], equal_nan=True):
                    break
                self._last += 1
                if self._last % self._stride == 0:
                    self._layers.append(layer)
                if len(self._layers) * layer.size > _MOST_NUMBERS and len(self._layers) > 2 * self._stride:
                    self._layers, self._stride = self._layers[::2], 2 * self._stride
                bar.advance()

    def mean(self) -> float:
        """Par: the expected return from the starts. It raises `UnboundedError` unless that is finite."""
        rows = np.flatnonzero(self._mdp.starts)
        mean = float(self._mdp.starts[rows] @ best_values(self.at(rows, 0)[0], self._mdp.legal[rows]))
        if mean == -np.inf:
            raise UnboundedError("even the best play may pay for ever")
        return mean

    def regrets(self, rows: Any, steps: Any) -> tuple[Array, Array]:
        """As `at`, with each action's regret against the best legal one. A masked action's may be below 0."""
        values, best = self.at(rows, steps)
        return regrets_of(values, self._mdp.legal[rows]), best

    def at(self, rows: Any, steps: Any) -> tuple[Array, Array]:
        """The (n, A) action values and the best action in each row, after that many steps.

        Past the step limit, each step is taken for the last.
        """
        rows, limit = np.array(rows, np.int64), self.objective.horizon
        if limit is None:
            return self._action_values[rows], self._best_actions[rows]
        if len(rows) and not 0 <= rows.min() <= rows.max() < len(self._mdp.starts):
            raise IndexError("the table has no such row")  # compiled code would not notice
        left = np.clip(limit - 1 - np.asarray(steps, np.int64), 0, self._last)
        if left.ndim == 0:
            return self._look_ahead(self._layer(int(left)), rows)[:2]
        values, actions = np.empty((len(rows), self._mdp.legal.shape[1])), np.empty(len(rows), np.int64)
        for each in set(left.tolist()):
            some = left == each
            values[some], actions[some], _ = self._look_ahead(self._layer(each), rows[some])
        return values, actions

    def _layer(self, left: int) -> Array:
        kept, more = divmod(left, self._stride)
        block, layers = self._between
        layers = layers[:] if block == kept else [self._layers[kept]]
        while len(layers) <= more:
            layers.append(self._next(layers[-1]))
        self._between = kept, layers
        return layers[more]

    def _next(self, layer: Array) -> Array:
        return self._look_ahead(layer, np.arange(len(layer)))[2]

    def _look_ahead(self, layer: Array, rows: Array) -> tuple[Array, Array, Array]:
        mdp, width = self._mdp, self._mdp.legal.shape[1]
        found = np.empty((len(rows), width)), np.empty(len(rows), np.int64), np.empty((len(rows), 2))
        moves = mdp.moves.indptr, mdp.moves.indices, mdp.moves.data
        _back_up(
            *moves, mdp.rewards, mdp.legal, float(self.objective.gamma), layer, rows, np.empty(width), *found
        )
        return found


@kernel(allocates=False)
def _back_up(
    bounds: Array,
    following: Array,
    chances: Array,
    rewards: Array,
    legal: Array,
    gamma: float,
    layer: Array,
    rows: Array,
    lengths: Array,
    values: Array,
    actions: Array,
    next_layer: Array,
) -> None:
    """A legal move whose value is NaN, as one that was not listed, makes the position's NaN."""
    width = rewards.shape[1]
    for i in range(len(rows)):
        row, top, least = rows[i], -np.inf, np.inf
        for action in range(width):
            value, length = rewards[row, action], 0.0
            for k in range(bounds[row * width + action], bounds[row * width + action + 1]):
                value += gamma * chances[k] * layer[following[k], 0]
                length += chances[k] * (1 + layer[following[k], 1])
            values[i, action], lengths[action] = value, length
            if legal[row, action] and (value > top or np.isnan(value)):
                top = value
        for action in range(width):
            if legal[row, action] and not values[i, action] < top - TIE and lengths[action] < least - TIE:
                actions[i], least = action, lengths[action]
        next_layer[i, 0], next_layer[i, 1] = top, least
