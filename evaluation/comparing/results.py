"""The figures of a comparison."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pargym.evaluation.comparing import statistics
from pargym.evaluation.comparing.statistics import Interval
from pargym.hints import Array
from pargym.rollouts.ledger import Episodes

MISTAKES_KEPT = 5

# What is kept of each episode, and as what.
EPISODE_FIELDS = {
    "returns": np.float64,
    "lengths": np.int64,
    "successes": np.bool_,
    "truncations": np.bool_,
    "illegal_moves": np.int64,
    "regrets": np.float64,
}


class Mistake(NamedTuple):
    """A move that lost `regret`. `step` counts the moves before it, as `watch` does."""

    regret: float
    seed: int
    step: int
    action: int
    best_action: int
    run: int = 0  # in a group


def costliest(runs: list[Episodes]) -> list[Mistake]:
    """The worst move of each of the episodes that lost most, in that order."""
    lost, count = np.concatenate([run.regrets for run in runs]), len(runs[0].seeds)
    mistakes = []
    for index in np.argsort(-lost, kind="stable")[:MISTAKES_KEPT].tolist():
        run, episode = divmod(index, count)
        regret, *move = runs[run].worst_moves[episode].tolist()
        if regret > 0:
            mistakes.append(Mistake(regret, runs[run].seeds.item(episode), *move, run))  # type: ignore[call-arg]
    return mistakes


@dataclass(frozen=True, eq=False)
class PolicyResult:
    """Arrays have an entry for each seed, in a group a row for each run. What does not apply is None."""

    name: str
    returns: Array
    lengths: Array
    successes: Array
    truncations: Array
    illegal_moves: Array
    regrets: Array | None
    score: float | None
    interval: Interval | None  # of the mean return
    optimal_share: float | None  # of all moves
    mistakes: list[Mistake] | None
    solver: str | None  # its name and settings, if the policy is one
    deterministic: bool  # in a game without chance, so that every episode is the same

    @property
    def mean(self) -> float:
        return float(self.returns.mean())

    @property
    def runs(self) -> int:
        return len(np.atleast_2d(self.returns))

    @property
    def interquartile_mean(self) -> float | None:
        """Of a group's runs' mean returns."""
        return statistics.interquartile_mean(self.returns.mean(axis=1)) if self.returns.ndim > 1 else None

    @property
    def success_interval(self) -> Interval | None:
        return None if self.deterministic else statistics.rate_interval(self.successes)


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
        """The mean of a's return minus b's on the same seed, and its 95% interval."""
        first, second = self[a], self[b]
        if first.deterministic and second.deterministic:
            return Difference(first.mean - second.mean, None)
        return Difference(
            first.mean - second.mean, statistics.difference_interval(first.returns, second.returns)
        )
