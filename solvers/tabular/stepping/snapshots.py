"""Saving, restoring and telling apart the states of an env that knows nothing of us."""

import hashlib
import io
import pickle
import random
import sys
import threading
import types
from collections.abc import Collection, Hashable
from typing import Any

import gymnasium as gym
import numpy as np

from pargym.errors import UsageError
from pargym.solvers.tabular.stepping.draws import ListingGenerator, UniformDraw

Attribute = tuple[int, str]  # the place of a layer, outermost first, and a name
# Each layer's attributes, a pickle of those that can change in place, and what that could not copy.
Snapshot = tuple[list[dict[str, Any]], bytes, dict[int, Any]]

_ATOMS = frozenset({int, float, bool, str, bytes, type(None), np.int64, np.float64, np.bool_, np.str_})
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random, gym.Space)
_BY_REFERENCE = (type, types.FunctionType, types.ModuleType, ListingGenerator, *_GENERATORS)
_GYMNASIUMS_OWN = frozenset(
    {"spec", "metadata", "_cached_spec", "_saved_kwargs", "_metadata"}
    | {"_np_random", "_np_random_seed", "_ezpickle_args", "_ezpickle_kwargs"}
)
_LARGE = 2048  # bytes of pickle
_WATCHED = 100  # generators, of an env that keeps making new ones

_restoring = threading.local()


class ConstantChanged(Exception):
    """Attributes that were taken for constants are none, so the work must begin again."""


class Snapshots:
    """The states of a stack of layers: some wrappers, and the env inside them.

    What cannot be pickled, such as a surface or a file, is taken to be no part of the state. A large
    attribute, such as toy-text's `P`, is taken for a constant until `require_steady` finds that it is none.
    """

    def __init__(self, layers: list[Any], varying: Collection[Attribute]) -> None:
        self._layers, self._held = layers, [vars(layer) for layer in layers]
        self._shared: dict[int, Any] = {id(layer): layer for layer in layers}
        self._generators: list[tuple[Any, bytes]] = []
        self._constants: dict[Attribute, tuple[Any, bytes]] = {}
        self._uncopied: dict[int, Any] = {}  # a snapshot takes these over, so that they are freed with it
        self._copyable: set[type] = set()
        self._has_cycles = False
        self.opaque: set[str] = set()  # the types that cannot be pickled
        for attribute, value in self.attributes().items():
            if attribute not in varying and len(data := self._by_value(value)) > _LARGE:
                self._constants[attribute], self._shared[id(value)] = (value, data), value
        self.constant_bytes = sum(len(data) for _, data in self._constants.values())
        self._global_generators = _global_generators()

    def attributes(self) -> dict[Attribute, Any]:
        return {
            (layer, name): value
            for layer, held in enumerate(self._held)
            if type(self._layers[layer]) is not gym.wrappers.TimeLimit
            for name, value in held.items()
            if name not in _GYMNASIUMS_OWN
        }

    def name(self, attribute: Attribute) -> str:
        layer, name = attribute
        return name if layer == len(self._layers) - 1 else f"{type(self._layers[layer]).__name__}.{name}"

    def save(self) -> Snapshot:
        changing = {
            attribute: value
            for attribute, value in self.attributes().items()
            if type(value) not in _ATOMS and id(value) not in self._shared
        }
        rest = [
            {name: None if (layer, name) in changing else value for name, value in held.items()}
            for layer, held in enumerate(self._held)
        ]
        data = self._pickled(changing, self._to_restore, fast=False)
        uncopied, self._uncopied = self._uncopied, {}
        return rest, data, uncopied

    def restore(self, snapshot: Snapshot) -> None:
        for held, rest in zip(self._held, snapshot[0], strict=True):
            held.clear()
            held.update(rest)
        _restoring.sources = self._shared, snapshot[2]
        for (layer, name), value in pickle.loads(snapshot[1]).items():
            self._held[layer][name] = value

    def key(self, attributes: dict[Attribute, Any]) -> Hashable:
        """The same for equal values, and almost surely for no others."""
        plain = [
            (attribute, value if type(value) in (int, float, bool, str) else self._plain(value))
            for attribute, value in sorted(attributes.items())
        ]
        return hashlib.blake2b(self._by_value(plain), digest_size=16).digest()

    def key_of(self, value: Any) -> Hashable:
        if type(value) in _ATOMS:
            return value
        plain = self._plain(value)
        return plain if type(plain) is int else hash(self._by_value(plain))

    def forgive_draws(self) -> None:
        """What has been drawn so far from other generators does not count."""
        self._generators = [(each, _state_of(each)) for each, _ in self._generators]
        self._global_generators = _global_generators()

    def require_steady(self) -> None:
        """Raise if something has changed that a snapshot does not hold."""
        used = [
            name for name, state in _global_generators().items() if state != self._global_generators[name]
        ]
        for generator in (each for each, state in self._generators if _state_of(each) != state):
            names = [self.name(each) for each, value in self.attributes().items() if value is generator]
            use = "a space's sample()" if isinstance(generator, gym.Space) else "a generator of its own"
            used.append(f"{use} ({names[0]})" if names else use)
        if used:
            raise UsageError(
                f"it uses {used[0]}, whose chance cannot be listed; draw from self.np_random, which "
                "super().reset(seed=seed) seeds"
            )
        if changed := [each for each, (value, data) in self._constants.items() if self._differs(value, data)]:
            raise ConstantChanged(*changed)

    def _differs(self, constant: Any, data: bytes) -> bool:
        del self._shared[id(constant)]
        try:
            return self._by_value(constant) != data
        finally:
            self._shared[id(constant)] = constant

    def _plain(self, value: Any) -> Any:
        if id(value) in self._shared:
            return 0 if isinstance(value, _GENERATORS) else id(value)
        if isinstance(value, set | frozenset):  # whose order depends on their past
            return sorted(map(self._by_value, value))
        return int(value) if type(value) is np.int64 else value

    def _by_value(self, value: Any) -> bytes:
        """A fast pickle does not tell one object that is held twice from two equal ones."""
        try:
            return self._pickled(value, self._to_compare, fast=not self._has_cycles)
        except (ValueError, RecursionError):
            if self._has_cycles:
                raise
            self._has_cycles = True
            return self._by_value(value)

    def _pickled(self, value: Any, reducer: Any, *, fast: bool) -> bytes:
        pickler = _OverridablePickler(file := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
        pickler.reducer_override, pickler.fast = reducer, fast  # type: ignore[method-assign]
        pickler.dump(value)
        return file.getvalue()

    def _to_compare(self, value: Any) -> Any:
        if type(value) is np.int64:
            return _fetch, (int(value), None)
        if type(value) is np.ndarray and not value.dtype.hasobject:  # NumPy's own way is far slower
            return _fetch, (value.dtype.str, value.shape, value.tobytes())
        reduced = self._to_restore(value)
        if id(value) in self._uncopied or isinstance(value, _GENERATORS):
            self._uncopied.pop(id(value), None)
            return _fetch, (type(value).__name__,)  # a new surface or generator is no new state
        return reduced

    def _to_restore(self, value: Any) -> Any:
        if value is _fetch:
            return NotImplemented
        if id(value) not in self._shared:
            if isinstance(value, _BY_REFERENCE):
                self._shared[id(value)] = value
                if isinstance(value, _GENERATORS) and len(self._generators) < _WATCHED:
                    self._generators.append((value, _state_of(value)))
            elif self._can_copy(value):
                return NotImplemented
            else:
                self._uncopied[id(value)] = value
        return _fetch, (id(value),)

    def _can_copy(self, value: Any) -> bool:
        if type(value) not in self._copyable and not isinstance(value, UniformDraw):
            try:
                value.__reduce_ex__(pickle.HIGHEST_PROTOCOL)
            except Exception:
                self.opaque.add(type(value).__name__)
                return False
            self._copyable.add(type(value))
        return True


class _OverridablePickler(pickle.Pickler):
    """Unlike its base, it can be given a `reducer_override` of its own."""


def _fetch(identity: int) -> Any:
    shared, uncopied = _restoring.sources
    return shared[identity] if identity in shared else uncopied[identity]


def _state_of(generator: Any) -> bytes:
    if isinstance(generator, random.SystemRandom):  # it has none
        return b""
    return pickle.dumps(generator._np_random if isinstance(generator, gym.Space) else generator)


def _global_generators() -> dict[str, Any]:
    torch = sys.modules.get("torch")
    return {
        "the module random": random.getstate(),
        "NumPy's global generator, np.random": pickle.dumps(np.random.get_state(legacy=False)),  # noqa: NPY002
        "torch's global generator": torch and torch.get_rng_state().numpy().tobytes(),
    }
