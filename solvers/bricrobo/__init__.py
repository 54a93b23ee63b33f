"""BricRobo's solvers."""

from pargym.solvers.bricrobo.maze import MazeSolver
from pargym.solvers.bricrobo.optimal import BricRoboOptimal

__all__: list[str] = []

LADDER = (MazeSolver, BricRoboOptimal)
