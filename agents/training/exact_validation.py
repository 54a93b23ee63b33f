"""Validating in a table, where a mean is worked out and no episode is played."""

import math
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from pargym.agents.training.points import Point, with_score
from pargym.agents.training.table_setup import TableSetup
from pargym.solvers.base import Random
from pargym.solvers.from_table import TableOptimal
from pargym.tabular.solving.expectations import follow_policy
from pargym.tabular.solving.linear import PrecisionError
from pargym.types import Array


class ExactValidator:
    """It has the members of `Validator` that training uses. A mean that has no value is None."""

    def __init__(self, setup: TableSetup) -> None:
        self._table, self._objective = setup.table, setup.objective
        legal = self._table.rows.mdp.legal
        self._masks = self._table.actions.as_masked(legal)
        self._par, random = self._table.optimum(self._objective).mean(), self._mean(legal)
        self.baselines = {Random.name: random} if random is not None and math.isfinite(random) else {}
        self.baselines[TableOptimal.name] = self._par
        self.estimated: dict[str, int] = {}

    def grade(self, agent: Any, step: int) -> Point:
        """The agent takes its likeliest legal action, as in `compare`."""
        best = np.where(self._masks, agent.scores(self._table.rows.shown), -np.inf).argmax(axis=1)
        mean = self._mean(best[:, None] == np.arange(self._masks.shape[1]))
        return self.scored(Point(step, mean, regret=None if mean is None else self._par - mean))

    def scored(self, point: Point) -> Point:
        return with_score(point, self.baselines)

    def play_baselines(self) -> None:
        pass

    def estimating_baselines(self, **_limits: Any) -> AbstractContextManager[None]:
        return nullcontext()

    def _mean(self, chosen: Array) -> float | None:
        """That of the policy that takes any of each row's `chosen` actions alike."""
        chances = chosen / chosen.sum(axis=1, keepdims=True)
        try:
            mean = follow_policy(self._table.rows.mdp, self._objective, chances.__getitem__).mean
        except PrecisionError:
            return None
        return None if math.isnan(mean) else mean
