"""BricRobo's solvers."""

from pargym.solvers.bricrobo.maze import Maze
from pargym.solvers.bricrobo.optimal import Optimal

__all__: list[str] = []

LADDER = (Maze, Optimal)
