"""The outcomes of discrete draws, which the adapters of all libraries share."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from pargym.listing.plain.chance.core import TAIL, Chance, Options
from pargym.listing.plain.markers.marker import Marker, Unlisted
from pargym.listing.plain.signals import users_line

_LOG_HUGE = 700  # A float holds e to this power.
_FEW = 3  # draws, whose number of outcomes is not worth working out
_WIDE = 250_000  # integers in a range, beyond which a draw can serve only as a seed


def integer(chance: Chance, low: int, high: int, step: int = 1) -> Any:
    """One of `range(low, high, step)`."""
    count = -((low - high) // step)
    if count <= 0:
        raise ValueError(f"there is no integer to draw from {low} up to {high}")
    if count <= _WIDE:
        return low + step * chance.pick(_equally_likely, count)
    if chance.sampler and chance.sampler.is_concrete:
        return low + step * int(count * chance.sampler.fraction())
    cause = f"the draw {users_line()} has {count:,} outcomes, which are too many to list; draw from fewer"
    return Marker((Unlisted(cause),))


def places(chance: Chance, pool: Any, weights: Any, count: int, *, replace: bool) -> list[int]:
    """Those in `pool` of some draws, one after another. `weights` are None where all are alike."""
    weights = [1.0] * len(pool) if weights is None else list(weights)
    if count > (0 if not any(weights) else math.inf if replace else np.count_nonzero(weights)):
        raise ValueError(f"cannot draw {count} from {np.count_nonzero(weights)} possible entries")
    if count > _FEW and chance.is_past_script and not (chance.sampler and chance.sampler.is_concrete):
        chance.require_few(_least_orders(pool, weights, count, replace))
    drawn = []
    for _ in range(count):
        drawn.append(chance.pick(merged_places, pool, weights))
        if not replace:
            weights[drawn[-1]] = 0
    return drawn


def shuffle_in_place(chance: Chance, entries: Any) -> None:
    """A list, or an array along its first axis."""
    before = entries.copy() if isinstance(entries, np.ndarray) else list(entries)
    for to, place in enumerate(places(chance, before, None, len(before), replace=False)):
        entries[to] = before[place]


def merged_places(pool: Any, weights: Sequence[float]) -> Options:
    """Equal entries are one outcome, unless they are objects that could be told apart by changing one."""
    groups: dict[Hashable, list[int]] = {}
    for place, weight in enumerate(weights):
        if weight:
            groups.setdefault(_identity(pool, place), []).append(place)
    total = math.fsum(weights)
    return [(group[0], math.fsum(weights[each] for each in group) / total) for group in groups.values()]


def _least_orders(pool: Any, weights: Sequence[float], count: int, replace: bool) -> float:
    """A lower bound on the different results of so many draws."""
    kinds = Counter(_identity(pool, place) for place, weight in enumerate(weights) if weight)
    if replace:
        return math.exp(min(count * math.log(len(kinds)), _LOG_HUGE))
    # Each draw can be any of the kinds that are left, of which there are fewest if the rarest went first.
    left = [len(kinds) - k for k, copies in enumerate(sorted(kinds.values())) for _ in range(copies)]
    return math.exp(min(sum(map(math.log, left[:count])), _LOG_HUGE))


def _identity(pool: Any, place: int) -> Any:
    entry = pool[place]
    if isinstance(pool, np.ndarray) and not pool.dtype.hasobject:  # NumPy's draws are copies.
        return entry.tobytes()
    return (type(entry), entry) if type(entry) in (int, float, str) else id(entry)


@lru_cache(maxsize=64)
def _equally_likely(count: int) -> Options:
    return [(value, 1 / count) for value in range(count)]


@lru_cache(maxsize=1024)
def binomial(trials: int, p: float) -> Options:
    if trials < 0 or not 0 <= p <= 1:
        raise ValueError(f"a binomial draw needs n >= 0 and p from 0 to 1, got {trials} and {p}")
    if p in (0, 1):
        return [(trials * int(p), 1.0)]
    return _finite(trials, lambda k: _log_choose(trials, k) + k * math.log(p) + (trials - k) * math.log1p(-p))


@lru_cache(maxsize=1024)
def hypergeometric(good: int, bad: int, taken: int) -> Options:
    if min(good, bad, taken) < 0 or taken > good + bad:
        raise ValueError(f"cannot take {taken} of {good} good and {bad} bad items")
    return _finite(
        taken, lambda k: _log_choose(good, k) + _log_choose(bad, taken - k) - _log_choose(good + bad, taken)
    )


@lru_cache(maxsize=1024)
def poisson(mean: float) -> Options:
    if not mean >= 0:
        raise ValueError(f"a Poisson draw needs a mean of at least 0, got {mean}")
    return _endless(lambda k: k * math.log(mean) - mean - math.lgamma(k + 1)) if mean else [(0, 1.0)]


@lru_cache(maxsize=1024)
def negative_binomial(successes: float, p: float) -> Options:
    """The failures before so many successes."""
    if not (successes > 0 and 0 < p <= 1):
        raise ValueError(
            f"a count of failures needs n > 0 and p above 0 and up to 1, got {successes} and {p}"
        )
    if p == 1:
        return [(0, 1.0)]
    return _endless(
        lambda k: _log_choose(k + successes - 1, k) + successes * math.log(p) + k * math.log1p(-p)
    )


def _log_choose(n: float, k: int) -> float:
    if not 0 <= k < n + 1:
        return -math.inf
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def _finite(most: int, log_chance: Callable[[int], float]) -> Options:
    return _scaled([math.exp(log_chance(k)) for k in range(min(most, _WIDE) + 1)])


def _endless(log_chance: Callable[[int], float]) -> Options:
    chances, total = list[float](), 0.0
    while 1 - total >= TAIL and len(chances) <= _WIDE:
        chances.append(math.exp(log_chance(len(chances))))
        total += chances[-1]
    return _scaled(chances)


def _scaled(chances: list[float]) -> Options:
    if (total := math.fsum(chances)) < 1 - 1e-6:
        Unlisted(f"the draw {users_line()} has more than {_WIDE:,} outcomes; draw from fewer").on_read()
    return [(k, chance / total) for k, chance in enumerate(chances) if chance > 0]
