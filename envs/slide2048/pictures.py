"""2048's "grid" and "pixels"."""

from itertools import product

import numpy as np

from pargym.envs.picture import SIDE, Picture, tile

_TRAY, _EMPTY = (20, 22, 30), (52, 56, 68)
_TILES = (
    (242, 236, 224),
    (236, 208, 140),
    (246, 166, 84),
    (214, 92, 48),
    (190, 40, 72),
    (236, 150, 200),
    (140, 62, 170),
    (60, 84, 200),
    (120, 196, 244),
    (24, 132, 112),
    (170, 222, 90),
)


def grid(rows: int, cols: int, exponents: int) -> Picture:
    picture = Picture(np.zeros((exponents, rows, cols)))
    for cell, exponent in product(range(rows * cols), range(exponents)):
        picture.mark(cell, exponent, (exponent, *divmod(cell, cols)), 1)
    return picture


def pixels(rows: int, cols: int, exponents: int) -> Picture:
    pitch = SIDE // max(rows, cols)
    side = pitch - 1
    tiles = [tile(side, side, _EMPTY)] + [
        tile(side, side, _TILES[(exponent - 1) % len(_TILES)], text=_label(exponent, pitch // 4))
        for exponent in range(1, exponents)
    ]
    picture = Picture(tile(SIDE, SIDE, _TRAY))
    for cell, exponent in product(range(rows * cols), range(exponents)):
        top = (SIDE - rows * pitch) // 2 + cell // cols * pitch
        left = (SIDE - cols * pitch) // 2 + cell % cols * pitch
        picture.mark(cell, exponent, np.s_[top : top + side, left : left + side], tiles[exponent])
    return picture


def _label(exponent: int, room: int) -> str:
    """The tile's value. Where it is too long, 2,048 becomes 2 with a K below it."""
    value = str(2**exponent)
    return value if len(value) <= room else f"{2 ** (exponent % 10)}\n{'KMG'[exponent // 10 - 1]}"
