"""Pictures and windows. This package is the only one that touches pygame."""

from pargym.envs.drawing.backend import Point, Rect
from pargym.envs.drawing.canvas import Canvas
from pargym.envs.drawing.env_window import EnvWindow
from pargym.envs.drawing.layout import Grid, around, fitting_scale
from pargym.envs.drawing.view import GameView, Motion, frame, view_of
from pargym.envs.drawing.window import Drag, Window, has_display

__all__ = [
    "Canvas",
    "Drag",
    "EnvWindow",
    "GameView",
    "Grid",
    "Motion",
    "Point",
    "Rect",
    "Window",
    "around",
    "fitting_scale",
    "frame",
    "has_display",
    "view_of",
]
