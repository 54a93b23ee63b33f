"""Expectimax over the n-tuple network that ships in the package."""

from typing import Any

from pargym.compiler import inline
from pargym.envs.slide2048.game import Slide2048
from pargym.errors import integer
from pargym.hints import Array, Record
from pargym.solvers.estimating import EstimatingSolver
from pargym.solvers.slide2048.ntuple import Network, plain_value
from pargym.solvers.slide2048.search import MAX_DEPTH, Leaves, Search, Valuation, nothing
from pargym.solvers.slide2048.shipped import UNIT, shipped_network, shipped_value

DEFAULT_DEPTH = 1

# `make blunders` measures how often the marks are right under these.
JUDGING_DEPTH = 2
BLUNDER_SHARE = 0.25  # of the score that was still to come
BLUNDER_POINTS = 10_000, 16_000  # a smaller loss is never marked, and a larger one always


class Learned(EstimatingSolver[Slide2048]):
    """Looks past `depth` new tiles. A board is then worth the score that the network expects from it."""

    name = "learned"

    def __init__(self, game: Slide2048, seed: int | None = None, depth: int = DEFAULT_DEPTH) -> None:
        super().__init__(game, seed)
        self.depth = integer("depth", depth, 0, MAX_DEPTH)
        self.settings = {} if depth == DEFAULT_DEPTH else {"depth": self.depth}

    @classmethod
    def why_unsupported(cls, game: Slide2048) -> str | None:
        if game.rows == game.cols == 4:
            return None
        return f"learned plays only on 4x4, and this board is {game.rows}x{game.cols}"

    @classmethod
    def as_judge(cls, game: Slide2048) -> "Learned":
        return cls(game, depth=JUDGING_DEPTH)

    def estimates(self, compact: Array) -> Array:
        return _SEARCH.move_values(self.game, compact, self.depth, shipped_network())

    def is_blunder(self, best: Array, made: Array) -> Array:
        return best - made >= (BLUNDER_SHARE * best).clip(*BLUNDER_POINTS)


def _leaves(value: Valuation) -> Leaves:
    @inline
    def score_to_come(config: Record, network: Network, board: Any) -> float:
        return max(0.0, UNIT * value(config, network, board))  # below zero, the search would rather lose

    return Leaves(score_to_come, nothing)


_SEARCH = Search("learned", packed=_leaves(shipped_value), plain=_leaves(plain_value), add_rewards=True)
