"""A solver that can judge other policies' moves where no exact one applies."""

from abc import abstractmethod
from typing import Any

import numpy as np

from pargym.solvers.base import G, Solver, Verdicts, shaped_like
from pargym.types import Array


class EstimatingSolver(Solver[G]):
    """Estimates every action's value, and knows which losses are too large to be its own error."""

    @abstractmethod
    def estimates(self, compact: Array) -> Array:
        """`move_values` for a checked batch."""

    @abstractmethod
    def is_blunder(self, best: Array, made: Array) -> Array:
        """Whether a move estimated at `made` is clearly worse than one estimated at `best`."""

    @classmethod
    def as_judge(cls, game: G) -> "EstimatingSolver[G]":
        """The solver with the settings under which its blunders were checked."""
        return cls(game)

    def move_values(self, observation: Any) -> Array:
        """Estimate each action's reward plus the return after it, with no discount or step limit.

        Args:
            observation: One observation or a batch.

        Returns:
            A value for each action, which is minus infinity for an illegal one.
        """
        return shaped_like(observation, self.estimates(self.game.compact(observation)))

    def choose(self, compact: Array, noise: Array) -> Array:
        return self.estimates(compact).argmax(axis=1)

    def judge(self, compact: Array, actions: Array) -> Verdicts:
        """Each action's estimated regret. Only a blunder counts as not optimal, and it must be legal."""
        values = self.estimates(compact)
        best, made = values.max(axis=1), values[np.arange(len(compact)), actions]
        made = np.where(np.isfinite(made), made, best)
        return Verdicts(best - made, values.argmax(axis=1), ~self.is_blunder(best, made))
