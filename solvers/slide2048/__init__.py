"""2048's solvers."""

from pargym.solvers.slide2048.expectimax import Expectimax
from pargym.solvers.slide2048.greedy import RootFocused
from pargym.solvers.slide2048.learned import Learned
from pargym.solvers.slide2048.optimal import Slide2048Optimal

__all__: list[str] = []

LADDER = (RootFocused, Expectimax, Slide2048Optimal)
EXTRAS = (Learned,)
