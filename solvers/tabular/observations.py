"""Numbering any env's observations, whatever their space."""

import contextlib
import copy
import hashlib
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from pargym.solvers.tabular.numbering import MISSING
from pargym.types import Array

_LARGE = 64  # entries, beyond which an array is known by its digest


class Observations:
    """Each different observation once. A list or an array with the same numbers finds the same one."""

    def __init__(self) -> None:
        self.values: list[Any] = []
        self.bytes = 0
        self._numbers: dict[Hashable, int] = {}

    def add(self, observation: Any) -> int:
        number = self._numbers.setdefault(_key(observation), len(self.values))
        if number == len(self.values):
            self.values.append(copy.deepcopy(observation))  # the env may go on to change its own
            parts = observation.values() if isinstance(observation, Mapping) else [observation]
            self.bytes += sum(getattr(part, "nbytes", 0) for part in parts)
        return number

    def find(self, observation: Any) -> int:
        """Its number, or MISSING."""
        if isinstance(observation, list) and np.size(example := self._example) > _LARGE:
            observation = np.array(observation, example.dtype)
        return self._numbers.get(_key(observation), MISSING)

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
    """Fractions count as float32, which is how a batch of them may come back."""
    if type(value) is int:
        return value
    if isinstance(value, np.ndarray) and value.size > _LARGE and not value.dtype.hasobject:
        is_small = value.dtype.kind in "biu" and max(-int(value.min()), int(value.max())) < 2**24
        entries = value.astype(np.float32) if is_small or value.dtype.kind == "f" else value
        return value.shape, hashlib.blake2b(entries.tobytes(), digest_size=16).digest()
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, tuple | list):
        return tuple([entry if type(entry) is int else _key(entry) for entry in value])
    if isinstance(value, float):
        return "nan" if value != value else value if value.is_integer() else float(np.float32(value))
    if isinstance(value, Mapping):
        return frozenset((name, _key(part)) for name, part in value.items())
    return frozenset(value) if isinstance(value, set) else value
