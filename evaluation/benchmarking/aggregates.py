"""Summaries of a (runs, tasks) array of scores, by rliable's definitions, with 95% intervals.

The intervals begin as rliable's: percentiles of a bootstrap that resamples each task's runs. With few runs
that is too narrow, in two known ways, and both are undone here. Resampling n runs shrinks their variance by
(n - 1) / n, and the variance is itself only an estimate, which calls for Student's quantile in place of the
normal one.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pargym.types import Array

_TAIL = 0.025
_RESAMPLES = 2000


class Estimate(NamedTuple):
    """A figure and its 95% interval. Whichever cannot be given is NaN."""

    value: float
    interval: tuple[float, float]


UNKNOWN = Estimate(math.nan, (math.nan, math.nan))


def iqm(scores: Array) -> Estimate:
    """The mean of the middle half of all the scores."""
    cut = scores.size // 4

    def middle(samples: Array) -> Array:
        return np.sort(samples.reshape(len(samples), -1))[:, cut : scores.size - cut].mean(axis=1)

    ordered = np.sort(scores, axis=None)
    return _estimate(middle, [scores], [scores.clip(ordered[cut], ordered[-1 - cut])])


def mean(scores: Array) -> Estimate:
    return _estimate(lambda samples: samples.mean(axis=(1, 2)), [scores], [scores])


def optimality_gap(scores: Array) -> Estimate:
    """The mean shortfall from par. A score above par makes up for nothing."""
    return _within(mean(1 - np.minimum(scores, 1)), 0, math.inf)


def probability_of_improvement(a: Array, b: Array) -> Estimate:
    """The chance that a run of `a` beats one of `b` on a task drawn at random. A tie counts a half."""

    def wins(first: Array, second: Array) -> Array:
        return (np.sign(first[..., :, None, :] - second[..., None, :, :]) + 1) / 2

    def chance(first: Array, second: Array) -> Array:
        return np.mean([wins(first[:, [run]], second).mean(axis=(1, 2, 3)) for run in range(len(a))], axis=0)

    pairs = wins(a, b)
    return _within(_estimate(chance, [a, b], [pairs.mean(axis=1), pairs.mean(axis=0)]), 0, 1)


def _estimate(statistic: Callable[..., Array], groups: list[Array], influences: list[Array]) -> Estimate:
    """`influences` has, for each group, what each run of each task adds to the statistic."""
    if any(np.isnan(group).any() for group in groups):
        return UNKNOWN
    value = float(statistic(*(group[None] for group in groups))[0])
    if min(map(len, groups)) < 2:
        return UNKNOWN._replace(value=value)
    random = np.random.default_rng(0)
    resampled = statistic(*(_resample(group, random) for group in groups))
    low, high = np.quantile(resampled, (_TAIL, 1 - _TAIL))
    # One reach for both sides: a few runs say too little about skew.
    reach = float(max(value - low, high - value)) * _widening(influences)
    return Estimate(value, (value - reach, value + reach))


def _resample(scores: Array, random: np.random.Generator) -> Array:
    runs, tasks = scores.shape
    return scores[random.integers(runs, size=(_RESAMPLES, runs, tasks)), np.arange(tasks)]


def _widening(influences: list[Array]) -> float:
    from scipy.special import ndtri, stdtrit

    variances = np.concatenate([each.var(axis=0, ddof=1) / len(each) for each in influences])
    freedoms = np.concatenate([np.full(each.shape[1], len(each) - 1) for each in influences])
    fewest = int(freedoms.min())
    # Welch and Satterthwaite's degrees of freedom, which are few where a few tasks hold all the variance.
    spread = (variances**2 / freedoms).sum()
    freedom = variances.sum() ** 2 / spread if spread else fewest
    return math.sqrt((fewest + 1) / fewest) * float(stdtrit(freedom, 1 - _TAIL) / ndtri(1 - _TAIL))


def _within(estimate: Estimate, least: float, most: float) -> Estimate:
    low, high = np.clip(estimate.interval, least, most).tolist()
    return Estimate(estimate.value, (low, high))
