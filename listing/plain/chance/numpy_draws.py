"""The adapters for NumPy's `Generator` and `RandomState`. Gymnasium's spaces sample through the first."""

import math
import operator
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from pargym.listing.plain.chance import continuous, discrete
from pargym.listing.plain.chance.core import Chance, Options
from pargym.listing.plain.signals import refuse, users_line

_PLAIN_NUMBERS = {int, float}


class _NumpyDraws:
    """What the two have in common."""

    def __init__(self, chance: Chance) -> None:
        self._chance = chance

    def random(self, size: Any = None, dtype: Any = None) -> Any:
        return continuous.uniform(self._chance, 0.0, 1.0) if size is None else self.uniform(size=size)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        return _each(lambda a, b: a + (b - a) * continuous.uniform(self._chance, 0.0, 1.0), size, low, high)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return _each(lambda a, b: a + b * continuous.normal(self._chance, 0.0, 1.0), size, loc, scale)

    def standard_normal(self, size: Any = None, dtype: Any = None) -> Any:
        return self.normal(size=size)

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        return self._counts(lambda trials, chance: discrete.binomial(int(trials), float(chance)), size, n, p)

    def poisson(self, lam: Any = 1.0, size: Any = None) -> Any:
        return self._counts(lambda mean: discrete.poisson(float(mean)), size, lam)

    def negative_binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        return self._counts(
            lambda count, chance: discrete.negative_binomial(float(count), float(chance)), size, n, p
        )

    def geometric(self, p: Any, size: Any = None) -> Any:
        return self.negative_binomial(1, p, size) + 1

    def hypergeometric(self, ngood: Any, nbad: Any, nsample: Any, size: Any = None) -> Any:
        return self._counts(
            lambda *counts: discrete.hypergeometric(*map(int, counts)), size, ngood, nbad, nsample
        )

    def multinomial(self, n: Any, pvals: Any, size: Any = None) -> Any:
        """As in NumPy, the last outcome has whatever probability the others leave."""
        chances = np.asarray(pvals, np.float64)
        shape = np.broadcast_shapes(np.shape(n), chances.shape[:-1]) if size is None else _shape(size)
        trials, chances = np.broadcast_to(n, shape), np.broadcast_to(chances, (*shape, chances.shape[-1]))
        counts = np.zeros(chances.shape, np.int64)
        for index in np.ndindex(shape):
            left, rest = int(trials[index]), 1.0
            for k, chance in enumerate(chances[index][:-1].tolist()):
                share = 1.0 if chance >= rest - 1e-15 else chance / rest
                counts[index][k] = drawn = self.binomial(left, share)
                left, rest = left - drawn, rest - chance
            counts[index][-1] = left
        return counts

    def permutation(self, x: Any, axis: int = 0) -> Any:
        entries = np.array(x) if np.ndim(x) else np.arange(x)
        self.shuffle(entries, axis)
        return entries

    def shuffle(self, x: Any, axis: int = 0) -> None:
        discrete.shuffle_in_place(self._chance, np.moveaxis(x, axis, 0) if isinstance(x, np.ndarray) else x)

    def _integers(self, low: Any, high: Any, size: Any, dtype: Any, endpoint: bool = False) -> Any:
        low, high = (0, low) if high is None else (low, high)
        drawn = _each(lambda a, b: discrete.integer(self._chance, int(a), int(b) + endpoint), size, low, high)
        if type(drawn) is np.ndarray:
            return drawn.astype(dtype)
        if type(drawn) is not int:  # a marker, for a range that is too wide
            return drawn
        return dtype(drawn) if dtype in (int, bool) else np.dtype(dtype).type(drawn)

    def _choice(self, a: Any, size: Any, replace: bool, p: Any, axis: int) -> Any:
        if size is None:
            drawn = self._chance.pick(_one_of, a, p, axis)
            return (
                drawn if isinstance(drawn, np.generic) or not np.ndim(a) else np.asarray(a).take(drawn, axis)
            )
        entries, shape = _entries(a), _shape(size)
        pool = np.moveaxis(entries, axis, 0)
        drawn = discrete.places(self._chance, pool, _weights(p, len(pool)), math.prod(shape), replace=replace)
        return entries.take(np.array(drawn, np.int64).reshape(shape), axis)

    def _counts(self, options: Callable[..., Options], size: Any, *parameters: Any) -> Any:
        drawn = _each(lambda *each: self._chance.pick(options, *each), size, *parameters)
        return drawn.astype(np.int64) if type(drawn) is np.ndarray else drawn


class GeneratorDraws(_NumpyDraws):
    """The methods of `Generator` whose outcomes can be listed."""

    def integers(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = np.int64, endpoint: bool = False
    ) -> Any:
        return self._integers(low, high, size, dtype, endpoint)

    def choice(
        self,
        a: Any,
        size: Any = None,
        replace: bool = True,
        p: Any = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Any:
        if not (shuffle or replace) and p is None and size is not None:
            refuse(
                f"the order that choice gives with shuffle=False, {users_line()}, cannot be listed; leave "
                "it out"
            )
        return self._choice(a, size, replace, p, axis)


class RandomStateDraws(_NumpyDraws):
    """Those of `RandomState`, which are also the functions of `np.random`."""

    def randint(self, low: Any, high: Any = None, size: Any = None, dtype: Any = int) -> Any:
        return self._integers(low, high, size, dtype)

    def random_integers(self, low: Any, high: Any = None, size: Any = None) -> Any:
        low, high = (1, low) if high is None else (low, high)
        return self._integers(low, high, size, np.int64, endpoint=True)

    def choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        if np.ndim(a) > 1:
            raise ValueError("a must be 1-dimensional")
        return self._choice(a, size, replace, p, 0)

    def rand(self, *shape: int) -> Any:
        return self.random(shape or None)

    def randn(self, *shape: int) -> Any:
        return self.normal(size=shape or None)

    random_sample = _NumpyDraws.random


def sample_box(space: Any) -> Any:
    """`Box.sample` for integers. Gymnasium's own puts continuous draws in an array of floats."""
    return space.np_random.integers(space.low, space.high, space.shape, space.dtype, endpoint=True)


def _shape(size: Any) -> tuple[int, ...]:
    return tuple(map(operator.index, size)) if np.ndim(size) else (operator.index(size),)


def _each(draw: Callable[..., Any], size: Any, *parameters: Any) -> Any:
    """One draw, or an array of them, as NumPy's `size` and broadcasting have it."""
    if size is None and (
        _PLAIN_NUMBERS.issuperset(map(type, parameters)) or not any(map(np.ndim, parameters))
    ):
        return draw(
            *(each.item() if isinstance(each, np.ndarray | np.generic) else each for each in parameters)
        )
    shape = np.broadcast_shapes(*map(np.shape, parameters)) if size is None else _shape(size)
    columns = [np.broadcast_to(each, shape).ravel().tolist() for each in parameters]
    return np.array(list(map(draw, *columns))).reshape(shape)


def _entries(a: Any) -> Any:
    entries = np.asarray(a)
    return entries if entries.ndim else np.arange(operator.index(a))


def _weights(p: Any, count: int) -> list[float]:
    if p is None:
        return [1.0] * count
    weights = np.asarray(p, np.float64)
    if weights.shape != (count,) or (weights < 0).any() or not abs(weights.sum() - 1) < 1e-3:
        raise ValueError(f"p must be {count} probabilities that sum to 1")
    return weights.tolist()


def _one_of(a: Any, p: Any, axis: int) -> Options:
    """The entries themselves where they are NumPy's scalars, so that a replay makes no array. Else places."""
    pool = np.moveaxis(_entries(a), axis, 0) if axis else _entries(a)
    if not len(pool):
        raise ValueError("there is nothing to choose from")
    if pool.ndim == 1 and not pool.dtype.hasobject and np.ndim(a):
        return _scalars(
            pool.dtype, pool.tobytes(), None if p is None else np.asarray(p, np.float64).tobytes()
        )
    return discrete.merged_places(pool, _weights(p, len(pool)))


@lru_cache(maxsize=64)  # Most envs draw from the same few lists again and again.
def _scalars(dtype: np.dtype[Any], entries: bytes, p: bytes | None) -> Options:
    pool = np.frombuffer(entries, dtype)
    weights = _weights(p and np.frombuffer(p), len(pool))
    return [(pool[place], chance) for place, chance in discrete.merged_places(pool, weights)]
