"""Small parts that the windows share."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from pargym.envs.drawing import Canvas, Rect, around
from pargym.envs.drawing.colours import ACCENT, BACKDROP, INK, MUTED, PAPER, Colour, mix
from pargym.types import Array

FPS = 60
IDLE_FPS = 20  # while nothing moves
ZOOM = 1.4  # pixels to a unit in a new window, if the screen has room
FAREWELL = 5  # seconds from the end until a window that nobody has touched closes
QUIT_KEYS = ("q", "escape")
LINE = 30  # the height of a status line, a nameplate or a row of keys

_KEY_WIDTH = 118
_SLOWEST, _FASTEST = 1 / 8, 4096


def figure(value: float) -> str:
    """A whole number in full, and any other to about three digits."""
    return f"{value + 0:,.0f}" if value == round(value, 0) or abs(value) >= 100 else f"{value:.3g}"


def speed_after(key: object, speed: float) -> float:
    """The up key doubles a speed, and the down key halves it."""
    return min(max(speed * (2 if key == "up" else 0.5), _SLOWEST), _FASTEST)


def pace_label(paused: bool, speed: float) -> str:
    return " · ".join(["paused"] * paused + [f"speed {speed:g}x"] * (speed != 1))


def end_label(touched: bool, seconds: float) -> str:
    return "the end" if touched else f"closing in {math.ceil(FAREWELL - seconds)}, or press a key"


def draw_status(canvas: Canvas, width: float, subject: str, status: str) -> None:
    y = LINE / 2 + 2
    taken = canvas.text(status, (width - 14, y), 14, ACCENT, anchor="midright", bold=True, width=width / 2)
    canvas.text(subject, (14, y), 14, MUTED, anchor="midleft", width=taken.left - 24)


def draw_nameplate(canvas: Canvas, width: float, name: str, earned: float) -> None:
    y = LINE / 2 - 2
    taken = canvas.text(f"return {figure(earned)}", (width - 6, y), 18, anchor="midright")
    canvas.text(name, (6, y), 19, anchor="midleft", bold=True, width=taken.left - 22)


def keys_height(width: float, keys: Mapping[str, str]) -> float:
    return LINE * _key_rows(width, keys) if keys else 0


def draw_keys(canvas: Canvas, width: float, keys: Mapping[str, str]) -> None:
    """Each key's cap and what it does, in as many rows as they need."""
    columns = math.ceil(len(keys) / _key_rows(width, keys))
    pitch = min((width - 20) / columns, 1.3 * _KEY_WIDTH)
    for index, (cap, job) in enumerate(keys.items()):
        row, column = divmod(index, columns)
        left = (width - columns * pitch) / 2 + column * pitch
        rect = Rect(left + 2, row * LINE, max(22, 12 + 8 * len(cap)), 22)
        canvas.box(rect, PAPER, 5)
        canvas.box(rect, MUTED, 5, 1)
        canvas.text(cap, rect.center, 12, bold=True, width=rect.w - 4)
        canvas.text(job, rect.move(6, 0).midright, 13, INK, anchor="midleft", width=pitch - rect.w - 10)


def _key_rows(width: float, keys: Mapping[str, str]) -> int:
    return math.ceil(len(keys) / (width // _KEY_WIDTH))


def draw_bar(canvas: Canvas, rect: Rect, share: float, colour: Colour) -> None:
    canvas.box(rect, BACKDROP, 4)
    canvas.box(Rect(rect.topleft, (rect.w * min(1, share), rect.h)), colour, 4)


def draw_choices(
    canvas: Canvas, room: Rect, choices: Mapping[str, str], current: int | None, colour: Colour
) -> None:
    """A card for each heading and its text, with the `current` one lit."""
    pitch = min(room.h / len(choices), 80)
    for index, (heading, text) in enumerate(choices.items()):
        card, lit = Rect(room.left, room.top + index * pitch, room.w, pitch - 6), index == current
        canvas.box(card, mix(colour, PAPER, 0.85) if lit else mix(BACKDROP, PAPER, 0.5), 6)
        if lit:
            canvas.box(card, colour, 6, 2)
        inner, ink = card.inflate(-20, 50 - card.h), INK if lit else MUTED
        canvas.text(heading, inner.topleft, 14, ink, anchor="topleft", bold=True, width=inner.w)
        canvas.text(text, inner.move(0, 18).topleft, 13, ink, anchor="topleft", width=inner.w, wrap=True)


def draw_curve(
    canvas: Canvas, rect: Rect, name: str, counts: Sequence[int], span: int, colour: Colour
) -> None:
    """Counts over time, from zero up to their peak, on an axis of `span` steps."""
    peak = max(counts)
    canvas.text(
        f"{name} {counts[-1]:,}", rect.topleft, 13, colour, anchor="topleft", bold=True, width=rect.w / 2
    )
    canvas.text(f"peak {peak:,}", rect.topright, 12, MUTED, anchor="topright", width=rect.w / 2)
    frame = Rect(rect.left, rect.top + 18, rect.w, rect.h - 24)
    canvas.box(frame, BACKDROP, 4)
    draw_path(canvas, frame, np.arange(len(counts)) / span, np.divide(counts, max(peak, 1)), colour)


def draw_path(canvas: Canvas, frame: Rect, xs: Array, ys: Array, colour: Colour) -> None:
    """A line through points from (0, 0), at the frame's lower left, to (1, 1), with a dot at its end."""
    inner = around(frame.center, frame.w - 10, frame.h - 10)
    points = list(
        zip((inner.left + xs * inner.w).tolist(), (inner.bottom - ys * inner.h).tolist(), strict=True)
    )
    canvas.line(points, colour, 1.6)
    canvas.disc(points[-1], 3.5, colour)
