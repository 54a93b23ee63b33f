"""Hanoi's "grid" and "pixels". In both, each disk has a row, the smallest on top, and each peg a column."""

from itertools import product

import numpy as np

from pargym.envs.picture import SIDE, Picture, tile
from pargym.errors import UsageError

_GROUND, _PEG, _GOAL = (16, 20, 28), (104, 92, 80), (70, 190, 120)
_DISKS = ((250, 204, 80), (240, 134, 62), (218, 68, 92), (164, 98, 196), (72, 124, 220), (40, 176, 176))
_FLOOR = 80
_NARROWEST = 3


def grid(disks: int, pegs: int) -> Picture:
    picture = Picture(np.zeros((1, disks, pegs)))
    for disk, peg in product(range(disks), range(pegs)):
        picture.mark(disk, peg, (0, disk, peg), 1)
    return picture


def pixels(disks: int, pegs: int) -> Picture:
    pitch = SIDE // pegs
    widest = pitch - 1
    if disks > (most := widest - _NARROWEST + 1):
        raise UsageError(
            f'observation="pixels" has room for {most} disks on {pegs} pegs, got {disks}; use "grid"'
        )
    thickness = min(10, _FLOOR // disks)
    top = _FLOOR - disks * thickness
    centres = (SIDE - pitch * pegs) // 2 + pitch * np.arange(pegs) + pitch // 2
    ground = tile(SIDE, SIDE, _GROUND)
    ground[max(0, top - 6) :, centres] = ground[_FLOOR:] = _PEG
    ground[_FLOOR:, centres[-1] - pitch // 2 :] = _GOAL

    picture = Picture(ground)
    widths = np.linspace(widest, max(_NARROWEST, min(widest // 3, widest - disks + 1)), disks)[::-1]
    for (disk, width), peg in product(enumerate(widths.round().astype(int)), range(pegs)):
        row, left = top + disk * thickness, centres[peg] - width // 2
        picture.mark(disk, peg, np.s_[row : row + thickness - 1, left : left + width], _DISKS[disk % 6])
    return picture
