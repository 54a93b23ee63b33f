"""Fitting pictures together, and onto a screen."""

import math

from pargym.envs.drawing.backend import Point, Rect
from pargym.envs.drawing.canvas import XY

MAX_PIXELS = 1920
GAP = 8

_SCREEN_SHAPE = (16, 9)


class Grid:
    """Equal cells, in the rows and columns that show largest on a wide screen."""

    def __init__(self, count: int, cell: XY) -> None:
        self._count, self._pitch = count, Point(cell) + Point(GAP)
        self._columns = max(range(1, count + 1), key=lambda n: fitting_scale(self._size(n), _SCREEN_SHAPE))
        self.size = self._size(self._columns)

    def corner(self, index: int) -> Point:
        row, column = divmod(index, self._columns)
        return Point(GAP + column * self._pitch.x, GAP + row * self._pitch.y)

    def _size(self, columns: int) -> Point:
        return Point(GAP + columns * self._pitch.x, GAP + math.ceil(self._count / columns) * self._pitch.y)


def fitting_scale(size: XY, room: XY = (MAX_PIXELS, MAX_PIXELS)) -> float:
    """The largest scale at which `size` fits in `room`."""
    return min(room[0] / size[0], room[1] / size[1])


def around(centre: XY, width: float, height: float | None = None) -> Rect:
    """A rectangle by its centre: a square, unless it has a height."""
    return Rect(0, 0, width, width if height is None else height).move_to(center=centre)
