"""A stand-in for `np_random` that lists chance: the code that draws is replayed under every outcome."""

import heapq
import itertools
import math
import operator
import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache, partialmethod
from typing import Any, NoReturn, TypeVar

import numpy as np

from pargym.errors import UsageError

T = TypeVar("T")
Options = Sequence[tuple[Any, float]]  # each outcome of a draw, and its probability
Site = tuple[str, int]  # a file and a line

MAX_REPLAYS = 250_000
_LEFT_OVER = 1e-9  # of the probability, when a loop is followed no further
_ROUNDING = 1e-14  # probabilities that are meant to sum to 1 may fall short by this


class UnlistableError(UsageError):
    """A draw whose outcomes cannot be listed."""


class _Interrupt(BaseException):
    """Ends a replay, past any `except Exception` of the env's. With a message, it is a refusal."""


class ListingGenerator:
    """Has the methods of NumPy's `Generator` whose outcomes can be listed.

    A replay follows a script of outcomes. Where that ends it takes the first outcome of each draw, and
    leaves a script for each of the others.
    """

    def replays(self, run: Callable[[], T]) -> Iterator[tuple[T, float]]:
        """Each result of `run` with its probability. A loop may leave their sum a little short of 1."""
        # A line that draws more than once may be a loop with no end, so its scripts wait, likeliest first.
        self._due: list[Any] = [(-1.0, 0, (), ())]
        self._looping: list[Any] = []
        self._order, left, count = itertools.count(), 1.0, 0
        while self._due or (self._looping and left >= _LEFT_OVER):
            chance, _, self._script, self._sites = (
                self._due.pop() if self._due else heapq.heappop(self._looping)
            )
            self._at, self._chance, self._floor, count = 0, -chance, -chance * 1e-6, count + 1
            try:
                if count + len(self._due) > MAX_REPLAYS or len(self._looping) > 4 * MAX_REPLAYS:
                    _refuse_count(self._sites[-1])
                result = run()
            except _Interrupt as interrupt:
                if interrupt.args:
                    raise UnlistableError(*interrupt.args) from None
                continue
            except (TypeError, ValueError, AttributeError) as error:
                if UniformDraw.__name__ not in str(error):
                    raise
                raise UnlistableError(
                    f"the random number from {_place(self._last_uniform)} is kept or used as a number, so it "
                    "has endless outcomes; only compare it with numbers, or draw with integers or choice"
                ) from None
            left -= self._chance
            yield result, self._chance

    def draw(self, options: Callable[..., Options], *args: Any) -> Any:
        """One of `options(*args)`, which are worked out only where the script ends."""
        if self._at == len(self._script):
            possible = [option for option in options(*args) if option[1] > 0]
            if not possible:
                raise ValueError("there is nothing to draw from")
            site, script = _caller(), self._script
            again, sites = site in self._sites, (*self._sites, site)
            stop = again and self._chance < self._floor
            for value, chance in possible[not stop :]:
                entry = (-self._chance * chance, next(self._order), (*script, value), sites)
                heapq.heappush(self._looping, entry) if again else self._due.append(entry)
            if stop:
                raise _Interrupt
            self._script, self._sites = (*script, possible[0][0]), sites
            self._chance *= possible[0][1]
        self._at += 1
        return self._script[self._at - 1]

    def integers(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = np.int64, endpoint: bool = False
    ) -> Any:
        low, high = (0, low) if high is None else (low, high)
        drawn = _each(lambda a, b: self.draw(_range, int(a), int(b) + endpoint), size, low, high)
        return np.dtype(dtype).type(drawn)

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        return _each(lambda trials, chance: self.draw(_binomial, int(trials), float(chance)), size, n, p)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        self._last_uniform = _caller()
        return _each(lambda a, b: UniformDraw(self, *sorted((float(a), float(b)))), size, low, high)

    def random(self, size: Any = None, dtype: Any = None) -> Any:
        return self.uniform(size=size)

    def choice(
        self,
        a: Any,
        size: Any = None,
        replace: bool = True,
        p: Any = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Any:
        if self._at < len(self._script) and isinstance(entry := self._script[self._at], np.generic):
            self._at += 1  # a script that holds the entry itself saves making an array at each replay
            return entry
        entries = np.asarray(a)
        if size is None and entries.ndim == 1 and not entries.dtype.hasobject:
            chances = None if p is None else np.asarray(p, np.float64).tobytes()
            return self.draw(_entries, entries.dtype, entries.tobytes(), chances)
        pool = np.moveaxis(entries, axis, 0) if entries.ndim else np.arange(operator.index(a))
        weights = np.ones(len(pool)) if p is None else np.array(p, np.float64)
        if size is not None:
            places = np.array(self._sample(pool, weights, int(np.prod(size)), replace), np.int64)
            return (entries if entries.ndim else pool).take(places.reshape(size), axis)
        place = self.draw(_merged, pool, weights)
        return pool[place] if entries.ndim else place

    def permutation(self, x: Any, axis: int = 0) -> Any:
        entries = np.array(x) if np.ndim(x) else np.arange(x)
        self.shuffle(entries, axis)
        return entries

    def shuffle(self, x: Any, axis: int = 0) -> None:
        view = np.moveaxis(x, axis, 0) if isinstance(x, np.ndarray) else x
        entries = view.copy() if isinstance(x, np.ndarray) else list(x)
        for to, place in enumerate(self._sample(entries, np.ones(len(view)), len(view), replace=False)):
            view[to] = entries[place]

    def _sample(self, pool: Any, weights: Any, count: int, replace: bool) -> list[int]:
        places = []
        for _ in range(count):
            places.append(self.draw(_merged, pool, weights))
            weights[places[-1]] *= replace
        return places

    def _unlistable(self, name: str) -> NoReturn:
        raise _Interrupt(
            f"np_random.{name} at {_place(_caller())} has outcomes that cannot be listed; draw with "
            "integers, choice, permutation, shuffle or binomial, or compare random() with a number"
        )


for _name in set(dir(np.random.Generator)) - set(dir(ListingGenerator)):
    if not _name.startswith("_"):
        setattr(ListingGenerator, _name, property(operator.methodcaller("_unlistable", _name)))


class UniformDraw:
    """A number of which only an interval is known. Comparing it is a draw, which narrows the interval.

    Any other use raises an error that has this class's name in it.
    """

    __array_ufunc__ = __hash__ = None  # type: ignore[assignment]  # an array leaves comparisons to us

    def __init__(self, generator: ListingGenerator, low: float, high: float) -> None:
        self._generator, self._low, self._high = generator, low, high

    def _compare(self, relation: Callable[[Any, Any], Any], other: Any) -> Any:
        if other is self:  # as in searchsorted
            return relation(0, 0)
        cuts = np.asarray(other, np.float64)
        inside = cuts[(cuts > self._low) & (cuts < self._high - _ROUNDING * abs(self._high))]
        if len(inside):
            self._low, self._high = self._generator.draw(_intervals, self._low, inside, self._high)
        result = relation((self._low + self._high) / 2, cuts)
        return result if cuts.ndim else bool(result)

    __lt__ = partialmethod(_compare, operator.lt)
    __le__ = partialmethod(_compare, operator.le)
    __gt__ = partialmethod(_compare, operator.gt)
    __ge__ = partialmethod(_compare, operator.ge)

    def __reduce_ex__(self, protocol: Any = None) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} can only be compared")

    __bool__ = __reduce_ex__


def _each(draw: Callable[[Any, Any], Any], size: Any, first: Any, second: Any) -> Any:
    """One draw, or an array of them, as NumPy's `size` and broadcasting have it."""
    if size is None and np.isscalar(first) and np.isscalar(second):
        return draw(first, second)
    shape = np.broadcast(first, second).shape if size is None else size
    first, second = np.broadcast_to(first, shape), np.broadcast_to(second, shape)
    return np.array(list(map(draw, first.flat, second.flat))).reshape(shape)[()]


def _range(low: int, high: int) -> Options:
    if high - low > MAX_REPLAYS:
        _refuse_count(_caller())
    return [(value, 1 / (high - low)) for value in range(low, high)]


def _binomial(n: int, p: float) -> Options:
    from scipy.stats import binom  # slow to import

    return list(enumerate(binom.pmf([k for k, _ in _range(0, n + 1)], n, p).tolist()))


def _intervals(low: float, cuts: Any, high: float) -> Options:
    bounds = [low, *sorted(set(cuts.tolist())), high]
    return [((a, b), (b - a) / (high - low)) for a, b in itertools.pairwise(bounds)]


@lru_cache(maxsize=64)  # most envs draw from the same few lists again and again
def _entries(dtype: np.dtype[Any], data: bytes, chances: bytes | None) -> Options:
    pool = np.frombuffer(data, dtype)
    weights = np.ones(len(pool)) if chances is None else np.frombuffer(chances)
    return [(pool[place], chance) for place, chance in _merged(pool, weights)]


def _merged(pool: Any, weights: Any) -> Options:
    """Places in `pool`. Equal entries are one outcome."""
    groups: dict[Hashable, list[int]] = {}
    for place in np.flatnonzero(weights).tolist():
        entry = pool[place]
        if isinstance(entry, np.ndarray | np.generic):
            key: Any = entry.tobytes()
        else:
            key = (type(entry), entry) if isinstance(entry, int | float | str) else id(entry)
        groups.setdefault(key, []).append(place)
    chances = weights.tolist()
    total = math.fsum(chances)
    return [(group[0], math.fsum(chances[each] for each in group) / total) for group in groups.values()]


def _caller() -> Site:
    frame: Any = sys._getframe()
    while frame.f_globals is globals() or frame.f_globals.get("__name__", "").startswith("numpy."):
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno


def _place(site: Site) -> str:
    return f"{site[0]}, line {site[1]},"


def _refuse_count(site: Site) -> NoReturn:
    raise _Interrupt(
        f"the draw at {_place(site)} has too many outcomes to list in {MAX_REPLAYS:,} replays; draw less at "
        "once, and in place of a loop that draws again, give choice only the values that it would accept"
    )
