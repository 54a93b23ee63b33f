"""The figures of a comparison."""

from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from pargym.evaluation import statistics
from pargym.evaluation.statistics import Bounds, Interval, ReturnSample
from pargym.rollouts.failures import Failure
from pargym.types import Array

# What is kept of each episode, and as what.
EPISODE_FIELDS = {
    "returns": np.float64,
    "lengths": np.int64,
    "successes": np.bool_,
    "truncations": np.bool_,
    "illegal_moves": np.int64,
    "regrets": np.float64,
}


@dataclass(frozen=True)
class Mistake:
    """A move that lost `regret`. `step` counts the moves before it, as `watch` does."""

    regret: float
    seed: int
    step: int
    action: int | None  # None for a reply with no readable move
    best_action: int
    run: int = 0  # in a group
    observation: Any = None  # before the move, in plain values; a game's is compact


@dataclass(frozen=True, eq=False)
class PolicyResult:
    """One policy's figures. What does not apply, or is withheld, is None.

    Each array has an entry for each seed, and in a group a row of those for each run.

    Attributes:
        name: The policy's name.
        returns: Each episode's undiscounted return.
        lengths: Its number of steps.
        successes: Whether it ended in success.
        truncations: Whether it was cut short.
        illegal_moves: Its number of illegal actions.
        regrets: What its moves lost, each against the best move.
        score: The mean return on the scale where `random` is 0 and par is 1.
        interval: The 95% interval of the mean return. An exact mean has none.
        optimal_share: The share of all moves that were among the best.
        mistakes: The worst move of each of the five episodes that lost most.
        solver: Its name and settings, if the policy is a solver.
        deterministic: Whether the mean is exact, since no luck went into it.
        score_interval: The 95% interval of the score, which covers the luck of `random` and par too.
        run_scores: The score of each run.
        failures: Each episode without success.
        unreadable_share: The share of a language model's moves that could not be read.
        cached_replies: How many of its replies came from its cache, if it has one.
        exact_runs: Whether each run's mean is exact. A group of such runs still has an interval.
        bounds: The worst and the best episode that the intervals allow for.
        sources: For each run, the text that names it on the command line, if any does.
    """

    name: str
    returns: Array
    lengths: Array
    successes: Array | None
    truncations: Array
    illegal_moves: Array | None
    regrets: Array | None
    score: float | None
    interval: Interval | None
    optimal_share: float | None
    mistakes: list[Mistake] | None
    solver: str | None
    deterministic: bool
    _: KW_ONLY
    score_interval: Interval | None = None
    run_scores: Array | None = None
    failures: list[Failure] | None = None
    unreadable_share: float | None = None
    cached_replies: int | None = None
    exact_runs: bool = False
    bounds: Bounds = (None, None)
    sources: list[str | None] | None = None

    @property
    def mean(self) -> float:
        """The mean return."""
        return float(self.returns.mean())

    @property
    def runs(self) -> int:
        """How many runs it has: 1, unless it is a group."""
        return len(np.atleast_2d(self.returns))

    @property
    def interquartile_mean(self) -> float | None:
        """The mean of the middle half of a group's runs' mean returns."""
        return statistics.interquartile_mean(self.returns.mean(axis=1)) if self.returns.ndim > 1 else None

    @property
    def success_interval(self) -> Interval | None:
        """The 95% interval of the share of successes."""
        if self.deterministic or self.successes is None:
            return None
        return statistics.rate_interval(self.successes, exact=self.exact_runs)


def sample_of(result: PolicyResult) -> ReturnSample:
    return ReturnSample(result.returns, result.bounds, result.deterministic or result.exact_runs)


class Difference(NamedTuple):
    mean: float
    interval: Interval | None


@dataclass(frozen=True, eq=False, repr=False)
class Results(Mapping[str, PolicyResult]):
    """Each policy's result, by name: all that a comparison's tables and files are made from."""

    env: str
    env_kwargs: dict[str, Any]
    seeds: list[int]
    policies: list[PolicyResult]
    par: str | None  # the name under which par took part
    notes: list[str]
    version: str
    _: KW_ONLY
    is_game: bool = True  # one of pargym's, and not any other Gymnasium env
    all_starts: bool = False
    positions: list[Any] | None = None
    wrappers: list[str] = field(default_factory=list)
    action_names: dict[str, str] = field(default_factory=dict)  # by number, where they have names

    def __getitem__(self, name: str) -> PolicyResult:
        for result in self.policies:
            if result.name == name:
                return result
        raise KeyError(f"no policy {name!r} in this comparison; it has {', '.join(self)}")

    def __iter__(self) -> Iterator[str]:
        return (result.name for result in self.policies)

    def __len__(self) -> int:
        return len(self.policies)

    def difference(self, a: str, b: str) -> Difference:
        """Measure one policy against another, seed by seed.

        Args:
            a: A policy's name.
            b: The name of the one to subtract.

        Returns:
            `(mean, interval)`, of a's return minus b's. The 95% interval is None if both means are exact.
        """
        first, second = self[a], self[b]
        if first is second:
            return Difference(0.0, None if first.interval is None else (0.0, 0.0))
        interval = statistics.difference_interval(sample_of(first), sample_of(second))
        return Difference(first.mean - second.mean, interval)
