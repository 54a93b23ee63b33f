"""The slide that scores most."""

from pargym.envs.slide2048.game import Slide2048
from pargym.solvers.base import Solver
from pargym.solvers.slide2048.search import Leaves, Search, nothing
from pargym.types import Array

_SEARCH = Search(
    "root_focused", packed=Leaves(nothing, nothing), plain=Leaves(nothing, nothing), add_rewards=True
)


class RootFocused(Solver[Slide2048]):
    """Tries the four slides, and takes the one that scores most: a search that looks past no tile."""

    name = "root-focused"

    def choose(self, compact: Array, noise: Array) -> Array:
        return _SEARCH.move_values(self.game, compact, 0, None).argmax(axis=1)
