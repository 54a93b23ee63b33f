"""All that writing a game, a solver or a view needs. Each name loads on first use."""

from typing import TYPE_CHECKING

from pargym.lazy_imports import export_lazily

if TYPE_CHECKING:
    from pargym.agents.presets.base import Preset as Preset
    from pargym.compiling.decorators import inline as inline, kernel as kernel
    from pargym.envs.drawing import (
        Canvas as Canvas,
        GameView as GameView,
        Motion as Motion,
        Point as Point,
        Rect as Rect,
    )
    from pargym.envs.engine import build_engine as build_engine
    from pargym.envs.game import (
        Game as Game,
        Position as Position,
        Snapshot as Snapshot,
        Starts as Starts,
        equally_likely as equally_likely,
    )
    from pargym.envs.picture import Picture as Picture, tile as tile
    from pargym.errors import integer as integer, one_of as one_of
    from pargym.evaluation.conformance.check import check_game as check_game
    from pargym.randomness.streams import random_below as random_below
    from pargym.solvers.base import ExactSolver as ExactSolver, Solver as Solver
    from pargym.types import Array as Array, Record as Record

export_lazily(__name__)
