"""A resizable window. Any number can be open, and each outlives another package's `pygame.quit()`."""

import contextlib
import os
from typing import NamedTuple
from weakref import WeakSet

from pargym.envs.drawing.backend import Point, pygame
from pargym.envs.drawing.canvas import XY, Canvas
from pargym.envs.drawing.colours import BACKDROP
from pargym.envs.drawing.layout import fitting_scale
from pargym.errors import UsageError

_UNSEEN_DRIVERS = ("dummy", "offscreen", "evdev")
_SHARE_OF_DESKTOP = 0.9
_MIN_PIXELS = (160, 120)

_windows: "WeakSet[Window]" = WeakSet()


class Drag(NamedTuple):
    """Where the mouse button went down and came up, in the canvas's units. A click is a short one."""

    start: Point
    end: Point


class Window:
    """It opens at the first `canvas`. `dismissed` turns true when the user closes it."""

    def __init__(self, title: str, zoom: float = 1) -> None:
        self.dismissed = False
        self._title, self._zoom = f"{title} - pargym", zoom
        self._native: pygame.Window | None = None
        self._size = Point()
        self._pressed: Point | None = None
        self._clock = pygame.time.Clock()
        _windows.add(self)

    def canvas(self, size: XY) -> Canvas:
        """A cleared canvas of `size` units, as large as the window allows and in its middle."""
        _start_video()
        if self._native is None:
            self._native = pygame.Window(self._title, self._natural(size), resizable=True)
            self._native.minimum_size = _MIN_PIXELS
        elif self._size != size and Point(self._native.size) == self._natural(self._size):
            # The user has not chosen a size, so follow the picture. Growing both ways keeps it in view.
            wanted = self._natural(size)
            self._native.position = round(self._native.position + (self._native.size - wanted) / 2)
            self._native.size = wanted
        self._size = Point(size)
        surface = self._native.get_surface()
        surface.fill(BACKDROP)
        scale = fitting_scale(size, surface.get_size())
        self._canvas = Canvas(surface, scale, round((surface.get_size() - self._size * scale) / 2))
        return self._canvas

    def present(self, fps: float) -> float:
        """Show the canvas, wait for the frame's end, and return its length in seconds."""
        assert self._native is not None
        self._native.flip()
        for event in pygame.event.get(pygame.WINDOWCLOSE):
            for window in _windows:
                window.dismissed |= window._native is not None and window._native is event.window
        return self._clock.tick(fps) / 1000

    def inputs(self) -> list[str | Drag]:
        """The keys pressed, by name, and the drags made since the last call."""
        inputs: list[str | Drag] = []
        for event in pygame.event.get(exclude=pygame.WINDOWCLOSE):
            if event.type == pygame.QUIT:
                self.dismissed = True
            elif event.type == pygame.KEYDOWN:
                typed = event.unicode.strip().lower()  # the letter, wherever this keyboard has it
                inputs.append(typed if typed.isprintable() and typed else pygame.key.name(event.key))
            elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
                self._pressed = self._canvas.locate(event.pos)
            elif event.type == pygame.MOUSEBUTTONUP and self._pressed is not None:
                inputs.append(Drag(self._pressed, self._canvas.locate(event.pos)))
                self._pressed = None
        return inputs

    def close(self) -> None:
        _forget_lost_windows()
        if self._native is not None:
            self._native.destroy()
            self._native = None

    def _natural(self, size: XY) -> Point:
        room = Point(pygame.display.get_desktop_sizes()[0]) * _SHARE_OF_DESKTOP
        return round(Point(size) * min(self._zoom, fitting_scale(size), fitting_scale(size, room)))


def has_display() -> bool:
    """Whether anyone could see a window."""
    try:
        _start_video()
    except UsageError:
        return False
    return pygame.display.get_driver() not in _UNSEEN_DRIVERS


def _start_video() -> None:
    _forget_lost_windows()
    if pygame.display.get_init():
        return
    # Where there is no screen, SDL tries Wayland, whose library prints an error unless this is set.
    if lent := "XDG_RUNTIME_DIR" not in os.environ:
        os.environ["XDG_RUNTIME_DIR"] = os.devnull
    try:
        pygame.display.init()
    except pygame.error as error:
        raise UsageError(f"cannot open a window ({error}); use render_mode='rgb_array'") from error
    finally:
        if lent:
            del os.environ["XDG_RUNTIME_DIR"]


def _forget_lost_windows() -> None:
    """Drop all that a `quit()` destroyed, before a new window can take the address of one of them."""
    for window in _windows:
        alive = False
        with contextlib.suppress(pygame.error):
            alive = window._native is not None and window._native.title == window._title
        if not alive:
            window._native = None
