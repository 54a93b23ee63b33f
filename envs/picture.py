"""How a game describes its "grid" and "pixels" observations."""

from typing import Any

import numpy as np

from pargym.errors import UsageError
from pargym.types import Array

SIDE = 84  # of a "pixels" observation, as in the usual Atari networks

_LETTERS = "0123456789KMG"
_SHAPES = """
### .#. ### ### #.# ### ### ### ### ### #.# #.# .##
#.# ##. ..# ..# #.# #.. #.. ..# #.# #.# ##. ### #..
#.# .#. ### .## ### ### ### .#. ### ### #.. ### #.#
#.# .#. #.. ..# ..# ..# #.# .#. #.# ..# ##. #.# #.#
### ### ### ### ..# ### ### .#. ### ### #.# #.# .##
"""
_GLYPHS = np.array([[dot == "#" for dot in f"{row} "] for row in _SHAPES.strip().splitlines()])
_FONT = dict(zip(_LETTERS, np.hsplit(_GLYPHS, len(_LETTERS)), strict=True))  # each with a gap on its right


class Picture:
    """An observation as an array with a shape: a fixed background, and a mark for each value of each entry.

    An entry is one number of the compact observation. Each entry needs a part of the picture to itself, and
    each of its values must look different there; one of them may have no mark. Then no two positions look
    alike. This is checked when the env is made, and the batch does the drawing in compiled code.

    Args:
        background: For a grid, an array of shape (planes, rows, cols) with numbers from 0 to 1. For pixels,
            one of shape (84, 84, 3) with numbers from 0 to 255, such as `tile(84, 84, colour)`.

    Example:
        >>> picture = Picture(np.zeros((9, 3, 3)))
        >>> picture.mark(4, 7, np.s_[7, 1, 1], 1)  # where entry 4 is 7, plane 7 has a 1 in its centre
    """

    def __init__(self, background: Any) -> None:
        self._background = np.array(background)
        self._places = np.arange(self._background.size).reshape(self._background.shape)
        self._marks: dict[tuple[int, int], list[tuple[Array, Array]]] = {}

    def mark(self, entry: int, value: int, where: Any, content: Any) -> None:
        """Say that `picture[where] = content` whenever `observation[entry] == value`.

        A value may have several marks. Later ones cover earlier ones.

        Args:
            entry: An index into the compact observation, from 0 up.
            value: One of the values that this entry can take.
            where: Any NumPy index into the picture, such as `np.s_[10:20, 30:40]`.
            content: A number, a colour, or an array of the shape that `where` picks.

        Raises:
            UsageError: `where` is outside the picture, or `content` does not fit it.
        """
        try:
            places = np.asarray(self._places[where])
            mark = places.ravel(), np.broadcast_to(content, places.shape).flatten()
        except (IndexError, ValueError) as error:
            raise UsageError(f"the mark for value {value} of entry {entry} does not fit: {error}") from None
        self._marks.setdefault((entry, value), []).append(mark)


def tile(height: int, width: int, colour: tuple[int, int, int], *, text: str = "") -> Array:
    """A rectangle of pixels, with a number written on it as large as fits.

    Args:
        height: In pixels. A line of text needs 5, and each further line 6.
        width: In pixels. A character needs 3, and each further one 4.
        colour: Red, green and blue, each from 0 to 255. The text is dark or white, whichever reads better.
        text: Digits, the letters K, M and G, and line breaks.

    Returns:
        A uint8 array of shape (height, width, 3).

    Raises:
        UsageError: The text has another character, or does not fit.
    """
    pixels = np.full((height, width, 3), colour, np.uint8)
    if lines := text.split():
        if not set("".join(lines)) <= set(_LETTERS):
            raise UsageError(f"a tile's text is made of the characters {_LETTERS}, got {text!r}")
        dots = np.zeros((6 * len(lines) - 1, 4 * max(map(len, lines)) - 1), np.bool_)
        for row, line in enumerate(lines):
            _centre(dots[6 * row : 6 * row + 5], np.hstack([_FONT[letter] for letter in line])[:, :-1])
        if dots.shape[0] > height or dots.shape[1] > width:
            raise UsageError(f"{text!r} does not fit on a tile {height} pixels high and {width} wide")
        scale = max(1, min((height - 2) // dots.shape[0], (width - 2) // dots.shape[1]))
        inked = np.zeros((height, width), np.bool_)
        _centre(inked, dots.repeat(scale, axis=0).repeat(scale, axis=1))
        pixels[inked] = (8, 8, 8) if np.mean(colour) > 140 else (255, 255, 255)
    return pixels


def _centre(whole: Array, part: Array) -> None:
    top, left = np.subtract(whole.shape, part.shape) // 2
    whole[top : top + part.shape[0], left : left + part.shape[1]] = part
