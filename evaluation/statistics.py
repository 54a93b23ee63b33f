"""95% intervals, each of which covers the luck of the episodes and, in a group, that of the runs.

The episodes' part is a Bayesian bootstrap: the mean under random weights, one for each episode. A hundred
episodes often miss a rare failure, so each end of the interval also weighs a part of one imagined episode,
which is as extreme as the game allows. The runs' part is Student's t. The two add as variances do.

A benchmark's aggregates are rliable's, of a (runs, tasks) array of scores. Their intervals cover the luck of
the runs alone, by Student's t, and leave room for an outcome that a few runs may all have missed.
"""

import math
from typing import NamedTuple

import numpy as np

from pargym.types import Array

Interval = tuple[float, float]
Bounds = tuple[float | None, float | None]

_CONFIDENCE = 0.95
_UPPER = (1 + _CONFIDENCE) / 2
_IMAGINED = 0.6  # of an episode; with a half, a failure rate of 2.5% would be covered only 92% of the time
_BEYOND = 0.5  # where nothing bounds the returns, the imagined one lies this much further out than any seen


class ReturnSample(NamedTuple):
    """A policy's returns.

    Attributes:
        returns: An entry for each seed, or in a group a row of those for each run.
        bounds: The worst and the best return that an episode could have had, where they are known.
        exact: Whether each run's mean is exact, so that the episodes add no luck.
    """

    returns: Array
    bounds: Bounds = (None, None)
    exact: bool = False


class Estimate(NamedTuple):
    """A figure and its 95% interval. Whichever cannot be given is NaN."""

    value: float
    interval: Interval


class _Summary(NamedTuple):
    mean: float
    by_seed: Array | None  # less the mean; None where the episodes add no luck
    by_run: Array
    extremes: tuple[float, float]  # the imagined episodes, less the mean


def mean_interval(sample: ReturnSample) -> Interval | None:
    """None where there is no luck to cover, or one episode cannot tell how much."""
    interval = _interval([(1, _summary(sample))])
    if interval is None or np.atleast_2d(sample.returns).shape[0] > 1:
        return interval
    low, high = sample.bounds
    return max(interval[0], -math.inf if low is None else low), min(
        interval[1], math.inf if high is None else high
    )


def bounds_for_mean(returns: Array, true_mean: float) -> Bounds:
    """For returns whose true mean is known: only as much room for a rare outcome as it shows was missed."""
    bounds: Bounds = (None, None)
    beyond = true_mean - float(returns.mean())
    while not math.isclose(beyond, 0, abs_tol=1e-6):
        interval = mean_interval(ReturnSample(returns, bounds))
        if interval is None or interval[0] <= true_mean <= interval[1]:
            break
        bounds = (
            (float(returns.min()) + beyond, None) if beyond < 0 else (None, float(returns.max()) + beyond)
        )
        beyond *= 2
    return bounds


def difference_interval(a: ReturnSample, b: ReturnSample) -> Interval | None:
    """Of the mean of a - b, paired by seed. Two groups' runs are not paired, so they take Welch's form."""
    return _interval([(1, _summary(a)), (-1, _summary(b))])


def score_interval(sample: ReturnSample, random: ReturnSample, par: ReturnSample) -> Interval | None:
    """Fieller's: every score s at which the interval of `sample - (1 - s) random - s par` holds 0.

    It is None where par is not clearly above random, since no finite interval would then be true.
    """
    from scipy.optimize import brentq

    own, low, high = map(_summary, (sample, random, par))
    if not are_apart(random, par):
        return None
    score = (own.mean - low.mean) / (high.mean - low.mean)

    def end(guess: float, side: int) -> float:
        interval = _interval([(1, own), (guess - 1, low), (-guess, high)])
        return interval[side] if interval else 0.0

    ends = []
    for side, sign in enumerate((-1, 1)):
        if (reach := sign * end(score, side) / (high.mean - low.mean)) <= 1e-12:
            ends.append(score)
            continue
        while sign * end(score + sign * reach, side) > 0:
            reach *= 2
            if reach > 1e9:
                return None
        ends.append(float(brentq(end, score, score + sign * reach, args=(side,), xtol=1e-4 * reach)))
    return None if _interval([(1, own), (1, low), (1, high)]) is None else (ends[0], ends[1])


def are_apart(random: ReturnSample, par: ReturnSample) -> bool:
    """Whether par is clearly above random."""
    gap = difference_interval(par, random)
    return par.exact and random.exact if gap is None else gap[0] > 0


def rate_interval(successes: Array, *, exact: bool = False) -> Interval:
    """Clopper and Pearson's, which does not shrink to a point at 0% or 100%. A group's spread widens it."""
    from scipy.special import betaincinv

    runs = np.atleast_2d(successes)
    rate, per_run, episodes = float(runs.mean()), runs.sum() / len(runs), runs.shape[1]

    def lowest_rate(count: int) -> float:
        return float(betaincinv(count, episodes - count + 1, 1 - _UPPER)) if count else 0.0

    down = 0 if exact else rate - lowest_rate(math.floor(per_run))
    up = 0 if exact else 1 - lowest_rate(episodes - math.ceil(per_run)) - rate
    spread = _student_reach([runs.mean(axis=1)])
    return max(0.0, rate - math.hypot(down, spread)), min(1.0, rate + math.hypot(up, spread))


def interquartile_mean(values: Array) -> float:
    """The mean without the lowest and the highest quarter, each rounded down, as in rliable."""
    cut = values.size // 4
    return (
        math.nan if np.isnan(values).any() else float(np.sort(values, None)[cut : values.size - cut].mean())
    )


def iqm_estimate(scores: Array) -> Estimate:
    """Yuen's interval, in which a score outside the middle half counts as that half's nearer end."""
    ordered, cut = np.sort(scores, None), scores.size // 4
    influence = scores.clip(ordered[cut], ordered[-1 - cut]) * scores.size / (scores.size - 2 * cut)
    return _estimate(interquartile_mean(scores), [influence], scores, max(1, np.ptp(influence)))


def mean_estimate(scores: Array) -> Estimate:
    return _estimate(float(scores.mean()), [scores], scores)


def difference_estimate(a: Array, b: Array) -> Estimate:
    """The mean of `a` less that of `b`, on the same tasks, with Welch's interval over each task's runs.

    It leaves room for an outcome that one of the two methods missed on one task, and not for both.
    """
    value = float(a.mean() - b.mean())
    if math.isnan(value) or min(len(a), len(b)) < 2:
        return Estimate(value, (math.nan, math.nan))
    spread = _student_reach([a / a.shape[1], b / b.shape[1]])
    (a_falls, a_rises), (b_falls, b_rises) = _missed(a), _missed(b)
    return Estimate(value, (value - max(spread, a_falls, b_rises), value + max(spread, a_rises, b_falls)))


def optimality_gap(scores: Array) -> Estimate:
    """The mean shortfall from par. A score above par makes up for nothing."""
    value, (low, high) = mean_estimate(1 - np.minimum(scores, 1))
    return Estimate(value, (max(low, 0.0), high))


def probability_of_improvement(a: Array, b: Array) -> Estimate:
    """The chance that a run of `a` beats one of `b` on a task drawn at random. A tie counts a half."""
    wins = (np.sign(a[:, None] - b[None]) + 1) / 2
    by_run = [wins.mean(axis=1), wins.mean(axis=0)]
    value, (low, high) = _estimate(float(wins.mean()), by_run, min(by_run, key=len))
    return Estimate(value, (max(low, 0.0), min(high, 1.0)))


def _estimate(value: float, influences: list[Array], scores: Array, weight: float = 1) -> Estimate:
    """`influences` has, for each method, what each run of each task adds to the figure."""
    runs, tasks = scores.shape
    if math.isnan(value) or runs < 2:
        return Estimate(value, (math.nan, math.nan))
    spread = _student_reach([each / tasks for each in influences])
    down, up = (max(spread, float(weight * missed)) for missed in _missed(scores))
    return Estimate(value, (value - down, value + up))


def _missed(scores: Array) -> tuple[float, float]:
    """Runs that agree may all have missed another outcome, such as a rare failure.

    This is how far their mean would fall if any one task scored 0 as often as that many runs could miss,
    and how far it would rise if one scored 1 as often.
    """
    runs, tasks = scores.shape
    share, means = (1 - (1 - _CONFIDENCE) ** (1 / runs)) / tasks, scores.mean(axis=0)
    return float(share * means.max()), float(share * (1 - means.min()))


def _summary(sample: ReturnSample) -> _Summary:
    runs = np.atleast_2d(sample.returns)
    mean, (low, high) = float(runs.mean()), sample.bounds
    by_seed = runs.mean(axis=0) - mean
    extremes = (
        (1 + _BEYOND) * by_seed.min() if low is None else low - mean,
        (1 + _BEYOND) * by_seed.max() if high is None else high - mean,
    )
    return _Summary(mean, None if sample.exact else by_seed, runs.mean(axis=1), extremes)


def _interval(terms: list[tuple[float, _Summary]]) -> Interval | None:
    """For a weighted sum of means over the same seeds."""
    centre = sum(weight * each.mean for weight, each in terms)
    lucky = [(weight, each.by_seed, each.extremes) for weight, each in terms if each.by_seed is not None]
    groups = [weight * each.by_run for weight, each in terms if len(each.by_run) > 1]
    if not (lucky or groups) or any(len(by_seed) < 2 for _, by_seed, _ in lucky):
        return None
    down = up = 0.0
    if lucky:
        deviations = np.sum([weight * by_seed for weight, by_seed, _ in lucky], axis=0)
        extremes = [weight * extreme for weight, _, pair in lucky for extreme in pair]
        down = _bootstrap_reach(-deviations, -min(extremes))
        up = _bootstrap_reach(deviations, max(extremes))
    spread = _student_reach(groups)
    return centre - math.hypot(down, spread), centre + math.hypot(up, spread)


def _bootstrap_reach(deviations: Array, imagined: float) -> float:
    """How far above the mean the interval ends.

    Under Dirichlet weights the mean's first three moments are known, so nothing is resampled: the quantile
    is that of the gamma distribution that has them. It is widened for few episodes as Student's is.
    """
    from scipy.special import gammaincinv, ndtri, stdtrit

    count, imagined = len(deviations), max(imagined, float(deviations.max()))
    total = count + _IMAGINED
    shift = _IMAGINED * imagined / total
    centred = deviations - shift
    squares = centred * centred
    variance = (squares.sum() + _IMAGINED * (imagined - shift) ** 2) / (total * (total + 1))
    if variance <= 0:
        return 0.0
    third = (
        2 * (squares @ centred + _IMAGINED * (imagined - shift) ** 3) / (total * (total + 1) * (total + 2))
    )
    quantile, skew = ndtri(_UPPER), third / variance**1.5
    if abs(skew) > 1e-4:
        shape = 4 / skew**2
        quantile = (gammaincinv(shape, _UPPER if skew > 0 else 1 - _UPPER) - shape) * skew / 2
    widening = stdtrit(count - 1, _UPPER) / ndtri(_UPPER) * math.sqrt((count + 1) / (count - 1))
    return float(shift + quantile * math.sqrt(variance) * widening)


def _student_reach(groups: list[Array]) -> float:
    """For the sum of the means of the groups' columns, with Welch's degrees of freedom."""
    from scipy.special import stdtrit

    parts = [(group.var(axis=0, ddof=1) / len(group), len(group) - 1) for group in groups if len(group) > 1]
    if (variance := sum(part.sum() for part, _ in parts)) < 1e-24:
        return 0.0
    freedom = variance**2 / sum((part**2).sum() / degrees for part, degrees in parts)
    return float(stdtrit(freedom, _UPPER)) * math.sqrt(variance)
