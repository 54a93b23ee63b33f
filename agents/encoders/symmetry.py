"""Turning a grid to one standard orientation, so that a network learns each situation once."""

import numpy as np

from pargym.compiling.decorators import kernel
from pargym.envs.symmetry import orientations
from pargym.types import Array, unsigned

_COMPASS = np.array([[-1, 0, -1], [3, -1, 1], [-1, 2, -1]])  # each direction, where it points


class Turner:
    """Turns or mirrors each grid to the orientation with the largest sum of `pull * worth[cell]`.

    A square has eight orientations, and any other rectangle four. The first four actions are the
    directions; any others are the same in every orientation.
    """

    def __init__(self, pull: Array, worth: Array, n_actions: int) -> None:
        grid = np.arange(pull.size).reshape(pull.shape)
        sources, orders = [], []
        for turned, compass in zip(orientations(grid), orientations(_COMPASS), strict=True):
            if turned.shape == grid.shape:
                sources.append(turned.ravel())
                original = compass[[0, 1, 2, 1], [1, 2, 1, 0]]  # what now points up, right, down, left
                orders.append([*np.argsort(original), *range(4, n_actions)])
        self._sources, self._orders = np.array(sources, np.uint32), np.array(orders, np.int64)
        self._pull, self._worth = pull.ravel().astype(np.float64), worth.astype(np.float64)

    def __call__(self, compact: Array) -> tuple[Array, Array]:
        """The grids with which the rows begin, turned; and what each action has become there."""
        grids, chosen = _turn(compact, self._sources, self._pull, self._worth)
        return grids, self._orders[chosen]


@kernel
def _turn(compact: Array, sources: Array, pull: Array, worth: Array) -> tuple[Array, Array]:
    grids = np.empty((len(compact), len(pull)), np.int64)
    chosen = np.zeros(len(compact), np.int64)
    worths = np.empty(len(pull))
    for n, cells in enumerate(compact):
        for k in range(len(pull)):
            worths[k] = worth[unsigned(cells[k])]
        best = -np.inf
        for orientation in range(len(sources)):
            total = 0.0
            for k in range(len(pull)):
                total += pull[k] * worths[sources[orientation, k]]
            if total > best:
                best, chosen[n] = total, orientation
        for k in range(len(pull)):
            grids[n, k] = cells[sources[chosen[n], k]]
    return grids, chosen
