"""Numbering any env's observations, whatever their space."""

import contextlib
import copy
import hashlib
import math
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from pargym.tabular.numbering import MISSING, Numbering
from pargym.types import Array

_INTEGERS = frozenset({int, np.int64})
_OWN_KEYS = (int, tuple)  # Most observations of these types are their own keys, which saves time.
_LARGE = 64  # entries, beyond which an array is known by its digest


class Observations:
    """Each different observation once. A list or an array with the same numbers finds the same one."""

    def __init__(self) -> None:
        self.values: list[Any] = []
        self._numbers: dict[Hashable, int] = {}
        self._rounded: tuple[int, dict[Hashable, int]] = 0, {}  # how many of them, and their keys in float32

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, number: Any) -> Any:
        return self.values[number]

    def take(self, numbers: Array) -> Array:
        """An array of objects: each in the env's own form."""
        return np.fromiter(map(self.values.__getitem__, numbers.tolist()), object, len(numbers))

    def add(self, observation: Any) -> int:
        if type(observation) in _OWN_KEYS:
            try:
                return self._numbers[observation]
            except (KeyError, TypeError):
                pass
        number = self._numbers.setdefault(_key(observation), len(self.values))
        if number == len(self.values):
            # The env may go on to change its own.
            is_frozen = type(observation) is tuple and _INTEGERS.issuperset(map(type, observation))
            self.values.append(observation if is_frozen else copy.deepcopy(observation))
        return number

    def find(self, observation: Any) -> int:
        """Its number, or MISSING. A batch may have rounded it to float32, if no other rounds alike."""
        if isinstance(observation, list) and np.size(example := self._example) > _LARGE:
            observation = np.array(observation, example.dtype)
        if (number := self._numbers.get(_key(observation))) is not None:
            return number
        if self._rounded[0] < len(self.values):
            rounded: dict[Hashable, int] = {}
            for number, value in enumerate(self.values):
                key = _key(_in_float32(value))
                rounded[key] = MISSING if key in rounded else number
            self._rounded = len(self.values), rounded
        return self._rounded[1].get(_key(_in_float32(observation)), MISSING)

    def stacked(self) -> Array:
        """All of them, as an array of numbers if they make one, and otherwise of objects."""
        with contextlib.suppress(ValueError):
            if (array := np.array(self.values)).dtype.kind in "biuf":
                return array
        return np.fromiter(self.values, object, len(self.values))

    def unbatched(self, given: Any) -> list[Any] | None:
        """The members of a list or of a vector env's batch, and None for what may be one observation."""
        if _depth(given) <= _depth(self.values[0]) and not (isinstance(given, list) and not given):
            return None
        return _members(given, self.values[0])

    @property
    def _example(self) -> Array:
        return self.values[0] if isinstance(self.values[0], np.ndarray) else np.empty(0)


class CompactObservations:
    """A game's compact observations, of which there may be millions."""

    def __init__(self, numbering: Numbering) -> None:
        self.numbering = numbering

    def __len__(self) -> int:
        return len(self.numbering)

    def __getitem__(self, number: Any) -> Array:
        return self.numbering.rows[number].astype(np.int64)

    take = __getitem__

    def find(self, observation: Any) -> int:
        return self.numbering.find(np.asarray(observation)[None]).item()

    def stacked(self) -> Array:
        return self[:]


def _depth(value: Any) -> int:
    if isinstance(value, Mapping):
        return 1 + max(map(_depth, value.values()), default=0)
    if isinstance(value, np.ndarray):
        return value.ndim + (_depth(value.flat[0]) if value.dtype.hasobject and value.size else 0)
    return 1 + max(map(_depth, value), default=0) if isinstance(value, tuple | list) else 0


def _members(batch: Any, example: Any) -> list[Any]:
    if isinstance(batch, Mapping) and isinstance(example, Mapping):
        parts = [_members(part, example.get(name)) for name, part in batch.items()]
        return [dict(zip(batch, each, strict=True)) for each in zip(*parts, strict=True)]
    if isinstance(batch, tuple) and isinstance(example, tuple) and isinstance(batch[0], np.ndarray):
        return list(zip(*map(_members, batch, example), strict=True))
    return list(batch)


def _key(value: Any) -> Hashable:
    if type(value) is int or (type(value) is tuple and _INTEGERS.issuperset(map(type, value))):
        return value
    if isinstance(value, np.ndarray) and value.size > _LARGE and value.dtype.kind in "biuf":
        # The narrowest type that loses nothing, so that equal numbers have equal bytes.
        with np.errstate(all="ignore"):
            exact = (each for kind in (np.uint8, np.int64) if ((each := value.astype(kind)) == value).all())
            entries = next(exact, None)
        entries = value.astype(np.float64) + 0.0 if entries is None else entries
        return value.shape, entries.dtype.str, hashlib.blake2b(entries.tobytes(), digest_size=16).digest()
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, tuple | list):
        return tuple([entry if type(entry) is int else _key(entry) for entry in value])
    if isinstance(value, Mapping):
        return frozenset((name, _key(part)) for name, part in value.items())
    if isinstance(value, float) and math.isnan(value):
        return "nan"
    return frozenset(value) if isinstance(value, set) else value


def _in_float32(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _in_float32(part) for name, part in value.items()}
    if isinstance(value, tuple | list):
        return list(map(_in_float32, value))
    is_fraction = isinstance(value, float) or getattr(value, "dtype", np.dtype(int)).kind == "f"
    return np.float32(value) if is_fraction else value
