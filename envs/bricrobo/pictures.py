"""BricRobo's "grid" and "pixels". `colours` is the field, with each circle's colour as a block's number."""

from itertools import product

import numpy as np

from pargym.envs.bricrobo.rules import BLACK, RED
from pargym.envs.picture import SIDE, Picture, tile
from pargym.types import Array

# The grid's planes. The circles and the load have one for each colour, and the blocks one more, for black.
CIRCLES, BLOCKS, ROVER, AT_START, LOAD, PLANES = 0, 4, 9, 10, 11, 15

_GROUND, _PLAIN, _GOAL, _ROVER = (44, 48, 58), (128, 132, 140), (96, 72, 128), (255, 255, 255)
_COLOURS = (_PLAIN, (244, 48, 44), (20, 216, 84), (40, 112, 252), (252, 216, 16), (1, 1, 1))


def grid(colours: Array, entry_row: int) -> Picture:
    rows, cols = colours.shape
    ground = np.zeros((PLANES, rows, cols))
    ground[CIRCLES:BLOCKS] = colours == np.arange(RED, BLACK)[:, None, None]
    picture = Picture(ground)
    rover, load, start = colours.size, colours.size + 1, colours.size
    for circle, place in enumerate(np.ndindex(rows, cols)):
        picture.mark(rover, circle, (ROVER, *place), 1)
        for block in range(RED, BLACK + 1):
            picture.mark(circle, block, (BLOCKS + block - RED, *place), 1)
    picture.mark(rover, start, (AT_START, entry_row, 0), 1)  # at the goal, the rover is on no plane
    for block in range(RED, BLACK):
        picture.mark(load, block, LOAD + block - RED, 1)
    return picture


def pixels(colours: Array, entry_row: int) -> Picture:
    """The start is left of the field and the goal right of it. The load is shown in a frame below it."""
    rows, cols = colours.shape
    pitch = SIDE // max(rows + 1, cols + 2)
    side, line = pitch - 1, 1 + (pitch >= 12)
    top, left = (SIDE - (rows + 1) * pitch) // 2, (SIDE - (cols + 2) * pitch) // 2 + pitch

    def square(row: int, col: int, *, inset: int = 0) -> Array:
        y, x = top + row * pitch, left + col * pitch
        inside = np.zeros((SIDE, SIDE), np.bool_)
        inside[y + inset : y + side - inset, x + inset : x + side - inset] = True
        return inside

    def frame(row: int, col: int) -> Array:
        return square(row, col) & ~square(row, col, inset=line)

    circles = list(np.ndindex(rows, cols))
    start, goal, hold = (entry_row, -1), (rows // 2, cols), (rows, -1)
    ground = tile(SIDE, SIDE, _GROUND)
    for place in circles:
        ground[square(*place)] = np.add(_COLOURS[colours[place]], _PLAIN) // 3
    for row in range(rows):
        ground[square(row, cols)] = _GOAL
    ground[square(*start)] = _PLAIN
    ground[frame(*hold)] = _PLAIN

    picture = Picture(ground)
    rover, load = colours.size, colours.size + 1
    for node, place in enumerate([*circles, start, goal]):
        picture.mark(rover, node, frame(*place), _ROVER)
    for (circle, place), block in product(enumerate(circles), range(RED, BLACK + 1)):
        picture.mark(circle, block, square(*place, inset=line + 1), _COLOURS[block])
    for block in range(RED, BLACK):
        picture.mark(load, block, square(*hold, inset=line + 1), _COLOURS[block])
    return picture
