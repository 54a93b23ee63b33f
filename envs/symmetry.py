"""The ways to turn or mirror a grid."""

import numpy as np

from pargym.types import Array


def orientations(grid: Array) -> list[Array]:
    """All eight. Stored weights rely on their order."""
    return [np.rot90(side, turns) for side in (grid, grid.T) for turns in range(4)]


def symmetries(rows: int, cols: int) -> Array:
    """[symmetry, cell] -> the cell's image. A square has eight, and another rectangle four."""
    grid = np.arange(rows * cols).reshape(rows, cols)
    return np.array([image.ravel() for image in orientations(grid) if image.shape == grid.shape])
