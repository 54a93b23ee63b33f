"""Stand-ins for random generators. In the thread that lists, their draws go to an adapter."""

import copy
import random
from collections.abc import Callable
from threading import get_ident
from typing import Any, NamedTuple

import numpy as np

from pargym.listing.plain.chance.core import Chance
from pargym.listing.plain.chance.numpy_draws import GeneratorDraws, RandomStateDraws
from pargym.listing.plain.chance.python_draws import RandomDraws
from pargym.listing.plain.markers.counters import MARKERS
from pargym.listing.plain.signals import refuse, users_frame, users_line

# As they are before any shim takes their names.
Generator, RandomState, Random = np.random.Generator, np.random.RandomState, random.Random
default_rng = np.random.default_rng
GENERATORS = (Generator, RandomState, Random)

_ENTROPY = 2**80  # NumPy takes 128 bits from the system, and nobody types a seed that long.


class Desk:
    """What all the stand-ins of one listing share.

    Attributes:
        thread: The one whose draws are taken over, or None once the work is done.
        chance: Where draws are listed. With none, they are real, but come from private generators.
        is_step: Whether the call is one that must not go on drawing from an earlier call's constant seed.
        has_real_seed: Whether `reset` was given a number, so that a number need not be a constant seed.
        was_used: Whether any stand-in has served a call that is listed.
        constant_sites: The places in the code that have been seen to seed with a constant.
        others_drew: The real generators that other threads have drawn from, by their ids.
    """

    def __init__(self) -> None:
        self.thread: int | None = get_ident()
        self.chance: Chance | None = None
        self.is_step = self.has_real_seed = self.was_used = False
        self.constant_sites: set[Any] = set()
        self.others_drew: set[int] = set()

    @property
    def is_listing(self) -> bool:
        return self.chance is not None and get_ident() == self.thread


class EpisodeSeed(int):
    """A seed for a `reset` that needs a true number. Seeding with it still counts as chance."""


class _Seeded(NamedTuple):
    """A real generator that was seeded with a number, in one replay. Its draws there are no chance."""

    generator: Any
    replay: int
    constant_line: str | None  # None if the seed was that of `reset`


class _SavedState(NamedTuple):
    seeded: _Seeded | None
    picks: int


class StandIn:
    """Mixed into a subclass of each kind of generator, so that `isinstance` finds what it expects."""

    _make_real: Callable[[Any], Any]
    _adapter_type: type

    def _take_over(self, desk: Desk, original: Any) -> None:
        self._desk, self._original, self._adapter = desk, original, None
        self._seeded: _Seeded | None = None
        self._private: Any = None

    def seed_with(self, seed: Any) -> None:
        desk, self._seeded = self._desk, None
        assert desk.chance is not None
        if _is_entropy(seed):
            return
        frame = users_frame()
        site = frame and (frame.f_code, frame.f_lineno)
        if desk.is_step or not desk.has_real_seed:
            desk.constant_sites.add(site)
        line = users_line() if site in desk.constant_sites else None
        self._seeded = _Seeded(type(self)._make_real(seed), desk.chance.replays, line)

    def _method(self, name: str) -> Any:
        """The method that serves this call."""
        desk = self._desk
        if get_ident() != desk.thread:
            desk.others_drew.add(id(self._original))
            return getattr(self._original, name)
        if (chance := desk.chance) is None:
            if self._private is None:
                self._private = (
                    self._original
                    if isinstance(self._original, random.SystemRandom)
                    else copy.deepcopy(self._original)
                )
            return getattr(self._private, name)
        desk.was_used = True
        if name in _STATE_METHODS:
            return getattr(self, _STATE_METHODS[name])
        if (seeded := self._seeded) is not None:
            if seeded.replay == chance.replays:
                chance.may_join = False
                return getattr(seeded.generator, name)
            if desk.is_step and seeded.constant_line:
                refuse(
                    f"step draws {users_line()} from a generator that was seeded with a constant "
                    f"{seeded.constant_line}, or with one of few numbers, so episodes repeat their luck; "
                    "seed it with reset's seed"
                )
        if self._adapter is None:
            self._adapter = self._adapter_type(chance)
        if (method := getattr(self._adapter, name, None)) is not None:
            return method
        if not (chance.sampler and chance.sampler.is_concrete):
            listed = ", ".join(each for each in dir(self._adapter) if not each.startswith("_"))
            refuse(f"the outcomes of {name}, {users_line()}, cannot be listed; those that can are {listed}")
        return getattr(type(self)._make_real(int(chance.sampler.fraction() * 2**32)), name)

    def _reseed(self, seed: Any = None, *_: Any, a: Any = None, version: int = 2) -> None:
        self.seed_with(seed if a is None else a)

    def _save_state(self, *_: Any, **__: Any) -> _SavedState:
        assert self._desk.chance is not None
        return _SavedState(copy.deepcopy(self._seeded), self._desk.chance.picks)

    def _restore_state(self, state: Any) -> None:
        """It may undo a constant seed, as after drawing a fixed map. It may not undo chance."""
        assert self._desk.chance is not None
        if not isinstance(state, _SavedState) or state.picks != self._desk.chance.picks:
            refuse(f"it sets a generator's state {users_line()}, so that its draws are not independent")
        self._seeded = state.seeded

    def __reduce_ex__(self, protocol: Any) -> Any:
        if self._desk.is_listing:
            refuse(f"it copies a generator {users_line()}, so that its draws are not independent")
        return copy.deepcopy, (self._original,)

    def __deepcopy__(self, memo: Any) -> Any:
        return copy.deepcopy(self.__reduce_ex__(None)[1][0], memo)


_STATE_METHODS = {"seed": "_reseed", "getstate": "_save_state", "get_state": "_save_state"}
_STATE_METHODS |= {"setstate": "_restore_state", "set_state": "_restore_state"}


def _stand_in_class(real: type, adapter: type, make_real: Callable[[Any], Any]) -> Any:
    def delegating(name: str) -> Any:
        listed = getattr(adapter, name, None)

        def method(self: StandIn, *args: Any, **options: Any) -> Any:
            desk = self._desk  # The usual case comes first, since it runs at every draw.
            if listed and self._adapter and not self._seeded and desk.chance and get_ident() == desk.thread:
                return listed(self._adapter, *args, **options) if args or options else listed(self._adapter)
            return self._method(name)(*args, **options)

        method.__name__ = name
        return method if callable(getattr(real, name)) else property(lambda self: self._method(name))

    methods = {name: delegating(name) for name in dir(real) if name[0].islower()}
    members = {"_adapter_type": adapter, "_make_real": make_real, "__module__": __name__}
    return type(real.__name__, (StandIn, real), methods | members)


_CLASSES = {
    Generator: _stand_in_class(Generator, GeneratorDraws, default_rng),
    RandomState: _stand_in_class(RandomState, RandomStateDraws, RandomState),
    Random: _stand_in_class(Random, RandomDraws, Random),
}
_UNUSED_BITS = np.random.PCG64(0)


def stand_in(desk: Desk, kind: type, original: Any = None) -> Any:
    """`kind` is one of `GENERATORS`. Other threads, and later calls, draw from `original`."""
    made = _CLASSES[kind].__new__(_CLASSES[kind])
    if kind is not Random:
        kind.__init__(made, _UNUSED_BITS)  # type: ignore[misc]
    made._take_over(desk, original)
    return made


def _is_entropy(seed: Any) -> bool:
    """Whether a seed differs from episode to episode: none, that of `reset`, a clock's, or a wide draw."""
    if type(seed) in MARKERS:
        seed.require_entropy()
        return True
    if isinstance(seed, EpisodeSeed):
        return True
    if isinstance(seed, list | tuple):
        return any([_is_entropy(part) for part in seed])  # noqa: C419  (each marker must be looked at)
    entropy = getattr(getattr(seed, "seed_seq", seed), "entropy", None)
    return seed is None or (isinstance(entropy, int) and entropy > _ENTROPY)
