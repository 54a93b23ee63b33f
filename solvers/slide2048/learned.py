"""Expectimax over the n-tuple network that ships in the package."""

from typing import Any

import numpy as np

from pargym.compiling.decorators import inline
from pargym.envs.slide2048.game import Slide2048
from pargym.errors import integer
from pargym.solvers.base import Verdicts
from pargym.solvers.estimating import EstimatingSolver
from pargym.solvers.slide2048.ntuple import NTupleNetwork, plain_value
from pargym.solvers.slide2048.playouts import gains, standard_error
from pargym.solvers.slide2048.search import MAX_DEPTH, Leaves, Search, Valuation, nothing
from pargym.solvers.slide2048.shipped import UNIT, shipped_network, shipped_value
from pargym.types import Array, Record

DEFAULT_DEPTH = 1

# `make blunders` measures how often the marks are right under these.
JUDGING_DEPTH = 2
BLUNDER_SHARE = 0.1  # of the score that was still to come
BLUNDER_POINTS = 10_000
PLAYOUTS, HORIZON = 300, 200  # for each of the two moves, and the moves in each
CLEAR = 2.5  # standard errors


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
        return (best - made >= BLUNDER_POINTS) & (best - made >= BLUNDER_SHARE * best)

    def judge(self, compact: Array, actions: Array) -> Verdicts:
        """The network alone is wrong about one blunder in six, so playouts must bear each one out."""
        _, advice, is_fine = verdicts = super().judge(compact, actions)
        quick, seeds = Learned(self.game, depth=0).estimates, np.arange(PLAYOUTS)
        for row in np.flatnonzero(~is_fine):
            won = gains(quick, compact[row], (advice[row], actions[row]), seeds, HORIZON)
            is_fine[row] = won.mean() < CLEAR * standard_error(won)
        return verdicts


def _leaves(value: Valuation) -> Leaves:
    @inline
    def score_to_come(config: Record, network: NTupleNetwork, board: Any) -> float:
        return max(0.0, UNIT * value(config, network, board))  # below zero, the search would rather lose

    return Leaves(score_to_come, nothing)


_SEARCH = Search("learned", packed=_leaves(shipped_value), plain=_leaves(plain_value), add_rewards=True)
