"""The figures of a benchmark."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pargym.errors import one_of
from pargym.evaluation import statistics
from pargym.evaluation.benchmarking.runs import Key, Method, TaskRun
from pargym.evaluation.benchmarking.suites import OWN_SUITE, MeasuredTask, task_names
from pargym.evaluation.statistics import Estimate
from pargym.types import Array


@dataclass(frozen=True, eq=False, repr=False)
class SuiteResults:
    """All that a report's tables, plots and files are made from."""

    suite: str
    specs: list[MeasuredTask]
    methods: dict[str, Method]
    missing: list[Key] = field(default_factory=list)

    @property
    def tasks(self) -> list[str]:
        """The tasks' names, in the order of the columns of `scores`."""
        return [spec.name for spec in self.specs]

    @property
    def skills(self) -> dict[str, list[int]]:
        """Each skill's columns in `scores`, from its smallest task to its largest."""
        skills = [spec.skill for spec in self.specs]
        return {skill: [k for k, each in enumerate(skills) if each == skill] for skill in skills}

    @property
    def partial(self) -> bool:
        """Whether some of the suite's tasks are left out, so that the aggregates are not the suite's."""
        return self.suite != OWN_SUITE and len(self.specs) < len(task_names(self.suite))

    @cached_property
    def scores(self) -> dict[str, Array]:
        """For each method, a (runs, tasks) array as rliable takes. A run without a score is NaN."""
        return {name: self._grid(name, MeasuredTask.score) for name in self.methods}

    @cached_property
    def profiles(self) -> dict[str, dict[str, float]]:
        """For each method, its mean score in each skill. That is NaN where one of its runs has no score."""
        return {
            name: {skill: float(scores[:, columns].mean()) for skill, columns in self.skills.items()}
            for name, scores in self.scores.items()
        }

    @cached_property
    def regrets(self) -> dict[str, Array]:
        """As `scores`, with the mean regret of an episode. It is NaN where no exact solver can tell it."""
        return {name: self._grid(name, lambda _spec, run: run.regret) for name in self.methods}

    @cached_property
    def budget_shares(self) -> dict[str, Array]:
        """As `scores`, with the share of its task's budget that each run used."""
        return {name: self._grid(name, lambda spec, run: run.steps / spec.steps) for name in self.methods}

    @property
    def failures(self) -> dict[str, list[TaskRun]]:
        """The runs without a score, for each method that has any. Each has its `error` and `traceback`."""
        failed = {name: [run for run in method.runs if run.error] for name, method in self.methods.items()}
        return {name: runs for name, runs in failed.items() if runs}

    def iqm(self, name: str) -> Estimate:
        """Give the interquartile mean: the mean of the middle half of a method's scores.

        Args:
            name: The method.

        Returns:
            `(value, (low, high))`, with a 95% interval for the luck of training. All are NaN if one of the
            method's runs has no score, and the interval is NaN if the method has one seed.
        """
        return statistics.iqm_estimate(self._scores(name))

    def mean(self, name: str) -> Estimate:
        """Give the mean of a method's scores.

        Args:
            name: The method.

        Returns:
            `(value, (low, high))`, as `iqm` does.
        """
        return statistics.mean_estimate(self._scores(name))

    def optimality_gap(self, name: str) -> Estimate:
        """Give a method's mean shortfall from par, in which a score above 1 counts as 1.

        Args:
            name: The method.

        Returns:
            `(value, (low, high))`, as `iqm` does.
        """
        return statistics.optimality_gap(self._scores(name))

    def difference(self, a: str, b: str) -> Estimate:
        """Give one method's mean score less another's.

        Both ran on the same tasks, so only the luck of the runs widens the interval. It can exclude 0 where
        the two methods' own intervals overlap.

        Args:
            a: The method whose mean counts as positive.
            b: The other method.

        Returns:
            `(value, (low, high))`, as `iqm` does.
        """
        return statistics.difference_estimate(self._scores(a), self._scores(b))

    def probability_of_improvement(self, a: str, b: str) -> Estimate:
        """Give the chance that a run of one method beats a run of another, on a task drawn at random.

        Args:
            a: The method that is to be better. A tie counts as half a win.
            b: The other method.

        Returns:
            `(value, (low, high))`, as `iqm` does.
        """
        return statistics.probability_of_improvement(self._scores(a), self._scores(b))

    def share_at_par(self, name: str) -> float:
        """Give the share of the tasks that a method plays at par, averaged over its seeds.

        Where chance plays a part after the start, a score of 0.98 counts, since that is within the error
        of measuring it. Elsewhere the score must be 1 or more.

        Args:
            name: The method.

        Returns:
            A number from 0 to 1, or NaN if one of the method's runs has no score.
        """
        one_of("the method", name, self.methods)
        return float(self._grid(name, MeasuredTask.is_at_par).mean())

    def _scores(self, name: str) -> Array:
        return self.scores[one_of("the method", name, self.methods)]

    def _grid(self, name: str, figure: Callable[..., float | None]) -> Array:
        method = self.methods[name]
        scored = {(run.seed, run.task): run for run in method.runs if run.error is None}
        rows = [
            [figure(spec, run) if (run := scored.get((seed, spec.name))) else math.nan for spec in self.specs]
            for seed in method.seeds
        ]
        return np.array(rows, np.float64)
