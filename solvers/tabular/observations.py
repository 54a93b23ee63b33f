"""Numbering any env's observations, whatever their space."""

import copy
import hashlib
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from pargym.solvers.tabular.numbering import MISSING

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
        return self._numbers.get(_key(observation), MISSING)


def _key(value: Any) -> Hashable:
    """Fractions count as float32, which is how a batch of them may come back."""
    if type(value) is int:
        return value
    if isinstance(value, np.ndarray) and value.size > _LARGE and not value.dtype.hasobject:
        entries = value.astype(np.float32) if value.dtype.kind in "biuf" else value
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
