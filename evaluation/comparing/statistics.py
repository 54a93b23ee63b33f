"""95% intervals. Samples are an entry for each seed, or in a group a row of those for each run."""

import math

import numpy as np

from pargym.hints import Array

Interval = tuple[float, float]

_CONFIDENCE = 0.95
_RESAMPLES = 9999


def mean_interval(samples: Array) -> Interval | None:
    """Over the runs' means where there are several runs, and otherwise over the episodes."""
    runs = np.atleast_2d(samples)
    if len(runs) > 1:
        return _student(runs.mean(axis=1))
    return _bootstrap(runs[0]) if runs.size > 1 else None


def difference_interval(a: Array, b: Array) -> Interval | None:
    """Of the mean of a - b, paired by seed. Two groups' runs are not paired, so they take Welch's form."""
    a, b = np.atleast_2d(a, b)
    if len(a) == 1 or len(b) == 1:
        return mean_interval(a - b)
    return _student(a.mean(axis=1), -b.mean(axis=1))


def rate_interval(successes: Array) -> Interval:
    """Clopper and Pearson's, which does not shrink to a point at 0% or 100%. A group's spread widens it."""
    from scipy.stats import binomtest

    runs = np.atleast_2d(successes)
    per_run, episodes = runs.sum() / len(runs), runs.shape[1]
    low = binomtest(math.floor(per_run), episodes).proportion_ci(_CONFIDENCE).low
    high = binomtest(math.ceil(per_run), episodes).proportion_ci(_CONFIDENCE).high
    if len(runs) > 1:
        spread = _student(runs.mean(axis=1))
        low, high = max(0.0, min(low, spread[0])), min(1.0, max(high, spread[1]))
    return float(low), float(high)


def interquartile_mean(values: Array) -> float:
    """The mean of the middle half. Each value counts four times, so that any number of them splits evenly."""
    return float(np.sort(np.repeat(values, 4))[len(values) : 3 * len(values)].mean())


def _student(*groups: Array) -> Interval:
    """For the sum of the groups' means."""
    from scipy.stats import t

    centre = sum(float(group.mean()) for group in groups)
    variances = [float(group.var(ddof=1)) / len(group) for group in groups]
    if not (variance := sum(variances)):
        return centre, centre
    freedom = variance**2 / sum(v**2 / (len(group) - 1) for v, group in zip(variances, groups, strict=True))
    low, high = t.interval(_CONFIDENCE, freedom, centre, math.sqrt(variance))
    return float(low), float(high)


def _bootstrap(values: Array) -> Interval:
    """The percentile interval, expanded for small samples as Student's is against the normal."""
    from scipy.stats import bootstrap, norm, t

    count = len(values)
    if np.ptp(values) == 0:
        return float(values[0]), float(values[0])
    reach = t.interval(_CONFIDENCE, count - 1)[1] * math.sqrt(count / (count - 1))
    low, high = bootstrap(
        (values,),
        np.mean,
        n_resamples=_RESAMPLES,
        batch=max(1, 2**20 // count),
        confidence_level=min(1 - 2 * norm.sf(reach), 1 - 1 / _RESAMPLES),
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    return float(low), float(high)
