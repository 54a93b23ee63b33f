"""Wa-Tor's "grid" and "pixels": the window around the player, and its energy and age."""

from itertools import product

import numpy as np

from pargym.envs.picture import SIDE, Picture, tile
from pargym.envs.wator.rules import AGE_LEVELS, ENERGY_LEVELS
from pargym.envs.wator.sea import FISH, SHARK

_GROUND, _WATER, _TRACK = (6, 10, 16), (14, 46, 78), (56, 60, 68)
_CREATURES = {FISH: (104, 216, 204), SHARK: (244, 100, 76)}
_PLAYER, _AGE = (255, 222, 70), (200, 200, 220)
_WINDOW = 73  # pixels; the two bars lie below it
_BAR = 64


def grid(side: int) -> Picture:
    """The planes are fish, sharks, energy and age. The last two hold one number each, in every cell."""
    picture = Picture(np.zeros((4, side, side)))
    for cell, (plane, kind) in product(range(side**2), enumerate(_CREATURES)):
        picture.mark(cell, kind, (plane, *divmod(cell, side)), 1)
    for gauge, levels in enumerate((ENERGY_LEVELS, AGE_LEVELS)):
        for level in range(levels):
            picture.mark(side**2 + gauge, level, 2 + gauge, level / (levels - 1))
    return picture


def pixels(side: int) -> Picture:
    pitch = _WINDOW // side
    size = pitch - (pitch > 3)
    top, left = (_WINDOW + 1 - side * pitch) // 2, (SIDE - side * pitch) // 2
    corners = [(top + row * pitch, left + col * pitch) for row, col in np.ndindex(side, side)]
    cells = [np.s_[y : y + size, x : x + size] for y, x in corners]
    margin = (SIDE - _BAR) // 2
    bars = [(_WINDOW + 2, ENERGY_LEVELS, _PLAYER), (_WINDOW + 7, AGE_LEVELS, _AGE)]

    ground = tile(SIDE, SIDE, _GROUND)
    for where in cells:
        ground[where] = _WATER
    for y, levels, _ in bars:
        ground[y : y + 3, margin : margin + (levels - 1) * _BAR // levels] = _TRACK

    picture = Picture(ground)
    for (cell, where), (kind, colour) in product(enumerate(cells), _CREATURES.items()):
        picture.mark(cell, kind, where, _PLAYER if (cell, kind) == (side**2 // 2, SHARK) else colour)
    for entry, (y, levels, colour) in enumerate(bars, side**2):
        for level in range(levels):
            picture.mark(entry, level, np.s_[y : y + 3, margin : margin + level * _BAR // levels], colour)
    return picture
