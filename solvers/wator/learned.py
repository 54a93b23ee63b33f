"""The move that the network in the package scores highest."""

from functools import cache
from pathlib import Path

import numpy as np

from pargym.envs.wator.game import WaTor
from pargym.envs.wator.sea import STAY, WATER
from pargym.solvers.base import Solver
from pargym.solvers.wator import network
from pargym.solvers.wator.network import CELLS, CENTRE, RADIUS, MoveNetwork
from pargym.types import Array

FILE = Path(__file__).with_name("learned.npz")


class WaTorLearned(Solver[WaTor]):
    """Takes the direction with the highest learnt score. It stays only when it is shut in."""

    name = "learned"

    @classmethod
    def why_unsupported(cls, game: WaTor) -> str | None:
        if game.view_radius == RADIUS:
            return None
        return f"learned plays only with view_radius={RADIUS}, and here it is {game.view_radius}"

    def choose(self, compact: Array, noise: Array) -> Array:
        scores = self.direction_scores(compact)
        return np.where(np.isfinite(scores).any(axis=1), scores.argmax(axis=1), STAY)

    def direction_scores(self, compact: Array) -> Array:
        """The logit of each direction, or minus infinity where it is illegal."""
        legal = self.game.masks(compact)[:, :STAY]
        scores = network.scores(_shipped(), network.list_inputs(compact), legal)
        return np.where(legal, scores + network.search_bonuses(compact), -np.inf)

    def influences(self, compact: Array) -> Array:
        """For each cell of one window, how much its creature adds to the best move's lead over the second."""
        windows = np.tile(compact, (CELLS, 1))
        np.fill_diagonal(windows, WATER)
        windows[CENTRE] = compact
        scores = self.direction_scores(windows)
        best, second = np.argsort(-scores[CENTRE], kind="stable")[:2]
        if np.isinf(scores[CENTRE, second]):  # there is no choice
            return np.zeros(CELLS)
        leads = scores[:, best] - scores[:, second]
        return leads[CENTRE] - leads


@cache
def _shipped() -> MoveNetwork:
    with np.load(FILE) as stored:
        return MoveNetwork(**stored)
