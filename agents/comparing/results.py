"""One policy's part of a comparison."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pargym.agents.comparing import statistics
from pargym.agents.comparing.statistics import Interval
from pargym.agents.episodes import Mistake
from pargym.hints import Array

# What is kept of each episode, and as what.
EPISODE_FIELDS = {
    "returns": np.float64,
    "lengths": np.int64,
    "successes": np.bool_,
    "truncations": np.bool_,
    "illegal_moves": np.int64,
    "regrets": np.float64,
}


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
