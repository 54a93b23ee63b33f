"""The colours that all pictures share."""

from collections.abc import Sequence

Colour = tuple[int, int, int]

PAPER = (250, 248, 243)
BACKDROP = (231, 227, 217)
FAINT = (214, 209, 197)
MUTED = (104, 112, 122)
INK = (33, 43, 54)
WHITE = (255, 255, 255)

ACCENT = (37, 99, 190)
GOOD = (24, 128, 88)
BAD = (200, 48, 48)
NOTICE = (214, 110, 10)


def mix(start: Colour, end: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(start, end, strict=True))
    return red, green, blue


def ramp(stops: Sequence[Colour], share: float) -> Colour:
    """The colour that lies `share` of the way along evenly spaced stops."""
    place = share * (len(stops) - 1)
    index = min(int(place), len(stops) - 2)
    return mix(stops[index], stops[index + 1], place - index)


def legible_on(ground: Colour) -> Colour:
    red, green, blue = ground
    return INK if 0.299 * red + 0.587 * green + 0.114 * blue > 155 else WHITE
