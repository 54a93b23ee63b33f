"""All that writing a game, a solver or a view needs. Each name loads on first use."""

from typing import TYPE_CHECKING

from pargym.facade import lazy_names

if TYPE_CHECKING:
    from pargym.agents.presets.base import Preset
    from pargym.compiler import inline, kernel
    from pargym.envs.drawing import Canvas, GameView, Motion, Point, Rect
    from pargym.envs.engine import build_engine
    from pargym.envs.game import Game, Position, Snapshot, Starts, equally_likely
    from pargym.envs.picture import Picture, tile
    from pargym.errors import integer, one_of
    from pargym.evaluation.conformance.check import check_game
    from pargym.hints import Array, Record
    from pargym.solvers.base import ExactSolver, Solver
    from pargym.streams import random_below

__all__ = [
    "Array",
    "Canvas",
    "ExactSolver",
    "Game",
    "GameView",
    "Motion",
    "Picture",
    "Point",
    "Position",
    "Preset",
    "Record",
    "Rect",
    "Snapshot",
    "Solver",
    "Starts",
    "build_engine",
    "check_game",
    "equally_likely",
    "inline",
    "integer",
    "kernel",
    "one_of",
    "random_below",
    "tile",
]

_HOMES = {
    "Array": "pargym.hints",
    "Canvas": "pargym.envs.drawing",
    "ExactSolver": "pargym.solvers.base",
    "Game": "pargym.envs.game",
    "GameView": "pargym.envs.drawing",
    "Motion": "pargym.envs.drawing",
    "Picture": "pargym.envs.picture",
    "Point": "pargym.envs.drawing",
    "Position": "pargym.envs.game",
    "Preset": "pargym.agents.presets.base",
    "Record": "pargym.hints",
    "Rect": "pargym.envs.drawing",
    "Snapshot": "pargym.envs.game",
    "Solver": "pargym.solvers.base",
    "Starts": "pargym.envs.game",
    "build_engine": "pargym.envs.engine",
    "check_game": "pargym.evaluation.conformance.check",
    "equally_likely": "pargym.envs.game",
    "inline": "pargym.compiler",
    "integer": "pargym.errors",
    "kernel": "pargym.compiler",
    "one_of": "pargym.errors",
    "random_below": "pargym.streams",
    "tile": "pargym.envs.picture",
}

if not TYPE_CHECKING:
    __getattr__, __dir__ = lazy_names(__name__, _HOMES)
