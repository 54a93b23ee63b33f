"""Putting a stand-in in the place of each generator and clock that some code can reach, for a while."""

import datetime
import functools
import os
import random
import secrets
import threading
import time
import types
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import seeding

from pargym.listing.plain.chance import generators
from pargym.listing.plain.chance.generators import GENERATORS, Desk, StandIn, stand_in
from pargym.listing.plain.chance.numpy_draws import sample_box
from pargym.listing.plain.markers.counters import through_builtin
from pargym.listing.plain.markers.marker import Marker, Unlisted, questions
from pargym.listing.plain.markers.shims import DECLINED, BuiltinShims, in_use, like_module, shim
from pargym.listing.plain.signals import raised, users_line
from pargym.listing.plain.state.reach import Reach
from pargym.listing.plain.state.values import ATOMS, MISSING, ByAttribute, put_some

_CLOCKS = ["time", "monotonic", "perf_counter", "process_time"]
# Functions whose results cannot be listed, by their modules or classes.
_UNLISTED: dict[Any, list[str]] = {
    time: [*_CLOCKS, *(f"{name}_ns" for name in _CLOCKS), "localtime"],
    os: ["urandom"],
    uuid: ["uuid1", "uuid4"],
    secrets: ["choice", "randbelow", "randbits", "token_bytes", "token_hex"],
    datetime.datetime: ["now", "today", "utcnow"],
    datetime.date: ["today"],
}

_lock = threading.RLock()  # The modules `random` and `np.random` can serve one thread's work at a time.


class StandIns:
    """Use it through `standing_in`. Other threads go on drawing from the real generators."""

    def __init__(self) -> None:
        self.desk, self.shims = Desk(), BuiltinShims(through_builtin)
        self._outer = in_use.shims, dict(vars(questions))  # A policy or an env may itself call `tabulate`.
        self._replaced: list[tuple[Any, Any, Any]] = []  # a holder, a place in it, and what was there
        self._substitutes: dict[int, tuple[Any, Any]] = {}  # by the original's id, with that original
        self.unseeded = stand_in(self.desk, generators.Generator, generators.default_rng())

    def take_over_modules(self) -> None:
        for module, owner in ((random, random.random.__self__), (np.random, np.random.rand.__self__)):  # type: ignore[attr-defined]
            substitute = self._substitute(owner)
            names = {name: name for name in dir(module) if name[0].islower() and hasattr(substitute, name)}
            if module is np.random:
                names |= {"ranf": "random_sample", "sample": "random_sample"}
            for name, method in names.items():
                self._replace_everywhere(module, name, getattr(substitute, method))

    def take_over_all(self, reach: Reach) -> None:
        """Get ready to list the code's chance, which begins once the desk has a `chance`."""
        self._take_over_constructors()
        self.take_over(reach)
        in_use.shims, self.shims.compared = self.shims, reach.beside_type
        questions.needs_real_booleans = reach.compares_to_booleans
        real_sample = gym.spaces.Box.sample

        def sample(space: Any, *args: Any, **options: Any) -> Any:
            is_listed = self.desk.is_listing and space.is_bounded() and space.dtype.kind in "iu"
            return sample_box(space) if is_listed else real_sample(space, *args, **options)

        self.replace(ByAttribute(gym.spaces.Box, ["sample"]), "sample", sample)

    def _take_over_constructors(self) -> None:
        """So that generators which are made later are stand-ins too."""
        for module, name, kind in [
            (np.random, "default_rng", generators.Generator),
            (np.random, "Generator", generators.Generator),
            (np.random, "RandomState", generators.RandomState),
            (random, "Random", generators.Random),
            (random, "SystemRandom", generators.Random),
        ]:
            self._replace_everywhere(
                module, name, shim(getattr(module, name), functools.partial(self._new, kind))
            )
        self._replace_everywhere(seeding, "np_random", shim(seeding.np_random, self._seed_as_gymnasium))
        for owner, names in _UNLISTED.items():
            shims = {
                name: shim(getattr(owner, name), functools.partial(self._unlisted, name)) for name in names
            }
            if isinstance(owner, type):
                substitute = shim(owner, lambda *_, **__: DECLINED)
                for name, function in shims.items():
                    setattr(substitute, name, staticmethod(function))
            else:
                substitute = like_module(owner, shims)
                self._substitutes |= {id(getattr(owner, name)): (each, owner) for name, each in shims.items()}
            self._substitutes[id(owner)] = substitute, owner
        classes = {name: self._substitutes[id(getattr(datetime, name))][0] for name in ("datetime", "date")}
        self._substitutes[id(datetime)] = like_module(datetime, classes), datetime

    def take_over(self, reach: Reach) -> None:
        for namespace in reach.namespaces:
            for name in namespace.names:
                if name in namespace.inner or not (contents := reach.contents(namespace, name)).references:
                    continue
                count = len(self._replaced)
                self._replace_in(namespace.holder, name)
                for _, target, _ in contents.records:
                    if isinstance(target, dict | list):
                        for place in list(target) if isinstance(target, dict) else range(len(target)):
                            self._replace_in(target, place)
                if len(self._replaced) > count:
                    reach.contents(namespace, name, anew=True)

    def replace(self, holder: Any, place: Any, value: Any) -> None:
        self._replaced.append(
            (holder, place, holder[place] if isinstance(holder, list) else holder.get(place, MISSING))
        )
        holder[place] = value

    def leave(self) -> None:
        self.desk.thread, in_use.shims, raised.signal = None, self._outer[0], None
        vars(questions).update(self._outer[1])
        self.shims.remove()
        for holder, place, value in reversed(self._replaced):
            put_some(holder, {place: value})

    def _replace_everywhere(self, module: Any, name: str, substitute: Any) -> None:
        """In the module, and later wherever it was imported by its name."""
        self._substitutes[id(getattr(module, name))] = substitute, getattr(module, name)
        self.replace(vars(module), name, substitute)

    def _replace_in(self, holder: Any, place: Any) -> None:
        if (substitute := self._substitute(value := holder[place])) is not value:
            self.replace(holder, place, substitute)

    def _substitute(self, value: Any) -> Any:
        """The value itself, unless it needs one."""
        if type(value) in ATOMS or (isinstance(value, StandIn) and value._desk is self.desk):
            return value
        if id(value) in self._substitutes:
            return self._substitutes[id(value)][0]
        if isinstance(value, StandIn) and value._desk.thread is None:  # It was kept from earlier work.
            return self._substitute(value._original)
        if kind := next((kind for kind in GENERATORS if isinstance(value, kind)), None):
            self._substitutes[id(value)] = stand_in(self.desk, kind, value), value
            return self._substitutes[id(value)][0]
        if isinstance(value, types.MethodType | types.BuiltinFunctionType) and isinstance(
            value.__self__, GENERATORS
        ):
            owner = self._substitute(value.__self__)
            return value if owner is value.__self__ else getattr(owner, value.__name__)
        if isinstance(value, gym.Space) and not isinstance(vars(value).get("_np_random"), StandIn):
            own = vars(value).get("_np_random") or generators.default_rng()
            self.replace(vars(value), "_np_random", self._substitute(own))
            parts = getattr(value, "spaces", ())
            for part in parts.values() if isinstance(parts, dict) else parts:
                self._substitute(part)
        if type(value) is tuple:
            parts = tuple(map(self._substitute, value))
            return value if all(new is old for new, old in zip(parts, value, strict=True)) else parts
        if type(value) is functools.partial:
            before: Any = value.func, *value.args
            if (after := self._substitute(before)) is not before:
                return functools.partial(*after, **value.keywords)
        return value

    def _new(self, kind: type, *args: Any, **options: Any) -> Any:
        if not self.desk.is_listing:
            return DECLINED
        seed = next(iter([*args, *options.values()]), None)
        if issubclass(type(seed), StandIn):
            return seed
        made = stand_in(self.desk, kind, self.unseeded if kind is generators.Generator else kind())
        made.seed_with(seed)
        # A `Generator` cannot be seeded again, so one serves for all, and its attribute stays constant.
        return self.unseeded if kind is generators.Generator and made._seeded is None else made

    def _seed_as_gymnasium(self, seed: Any = None) -> Any:
        return (self._new(generators.Generator, seed), seed) if self.desk.is_listing else DECLINED

    def _unlisted(self, name: str, *_: Any, **__: Any) -> Any:
        if not self.desk.is_listing:
            return DECLINED
        self.desk.was_used = True
        source = (
            "the clock"
            if name.startswith((*_CLOCKS, "now", "today", "utc", "local"))
            else "the system's entropy"
        )
        cause = f"play depends on {source}, through {name}() {users_line()}, which cannot be listed"
        return Marker((Unlisted(f"{cause}; count steps, or draw from self.np_random"),))


@contextmanager
def standing_in() -> Iterator[StandIns]:
    """In the block, this thread's draws from the global generators leave those as they were."""
    with _lock:
        stand_ins = StandIns()
        try:
            stand_ins.take_over_modules()
            yield stand_ins
        finally:
            stand_ins.leave()


@contextmanager
def sparing_generators(maker: Any) -> Iterator[None]:
    """Let the block make envs, which draw from private copies of the user's generators."""
    with standing_in() as stand_ins:
        if not isinstance(maker, gym.Env):
            stand_ins.take_over(Reach([("", maker)]))
        yield
