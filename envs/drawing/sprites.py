"""Small smooth-edged pictures, cached. Unlike fonts, they outlive anyone's `pygame.quit()`."""

import importlib.util
from functools import cache, lru_cache
from pathlib import Path

from pargym.envs.drawing.backend import pygame
from pargym.envs.drawing.colours import Colour

# A polygon within the square from (-1, -1) to (1, 1).
Shape = tuple[tuple[float, float], ...]

_OVERSAMPLE = 4


@lru_cache(maxsize=512)
def ring(radius: int, thickness: int, colour: Colour) -> pygame.Surface:
    """A thickness of 0 fills it."""
    large, centre = _oversized(2 * radius, colour), radius * _OVERSAMPLE
    pygame.draw.circle(large, colour, (centre, centre), centre, thickness * _OVERSAMPLE)
    return pygame.transform.smoothscale(large, (2 * radius, 2 * radius))


@lru_cache(maxsize=128)
def glyph(shape: Shape, side: int, colour: Colour) -> pygame.Surface:
    large, half = _oversized(side, colour), side * _OVERSAMPLE / 2
    pygame.draw.polygon(large, colour, [(half * (1 + x), half * (1 + y)) for x, y in shape])
    return pygame.transform.smoothscale(large, (side, side))


@lru_cache(maxsize=512)
def words(text: str, size: int, colour: Colour, bold: bool, width: int, wrap: bool) -> pygame.Surface:
    """Text within `width` pixels: wrapped, or else set smaller and at last cut in the middle."""
    pygame.font.init()
    font = pygame.font.Font(_font_file(bold), size)
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    if wrap:
        return font.render(text, True, colour, wraplength=width)
    while font.size(text)[0] > width and font.point_size > max(1, size * 2 // 3):
        font.point_size -= 1
    whole, kept = text, min(len(text), width)
    while font.size(text)[0] > width and kept > 1:  # names that differ little often differ at their ends
        kept -= 1
        text = f"{whole[: kept // 2]}…{whole[kept // 2 - kept :]}"
    return font.render(text, True, colour)


def _oversized(side: int, colour: Colour) -> pygame.Surface:
    surface = pygame.Surface((side * _OVERSAMPLE, side * _OVERSAMPLE), pygame.SRCALPHA)
    surface.fill((*colour, 0))  # clear, but of this colour, so that shrinking leaves no dark fringe
    return surface


@cache
def _font_file(bold: bool) -> Path | None:
    """Matplotlib's DejaVu, found without its slow import. Some Linux packages leave it out."""
    spec = importlib.util.find_spec("matplotlib")
    if spec is None or spec.origin is None:
        return None
    path = Path(spec.origin).parent / "mpl-data/fonts/ttf" / f"DejaVuSans{'-Bold' * bold}.ttf"
    return path if path.exists() else None
