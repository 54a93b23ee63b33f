"""What a user's policy keeps from one call to the next, so that a replay can start from the same."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from pargym.listing.plain.state.memory import Memory, PositionWalk
from pargym.listing.plain.state.reach import Namespace, Reach
from pargym.listing.plain.state.values import MISSING, Record, put_some, restore

_SMALL = 16  # entries. A larger container, such as a cache, is put back only at the end.
_FAR_AHEAD = 10**6


class PolicyMemory:
    def __init__(self, reach: Reach) -> None:
        self._reach, self._namespaces = reach, reach.namespaces
        self._as_given, self._first_values = Memory(reach, None), self._values()

    def put_back(self) -> None:
        self._as_given.put_back()

    def save(self) -> list[Record]:
        records: list[Record] = []
        walk = PositionWalk(self._reach.objects, records)
        for namespace, values in self._values().items():
            records.append((_put_values, namespace, values))
            for value in values.values():
                if (
                    type(value) in (list, dict, set, deque, np.ndarray)
                    and getattr(value, "size", len(value)) <= _SMALL
                ):
                    walk.key(value)
        return records

    @contextmanager
    def far_ahead(self) -> Iterator[bool]:
        """Move each number that has changed much further the same way, as a count of calls would go.

        It gives whether there are any.
        """
        saved, has_moved = self.save(), False
        for namespace, values in self._values().items():
            for name, now in values.items():
                first = self._first_values[namespace].get(name)
                if type(now) is type(first) is int and now != first:
                    namespace.holder[name], has_moved = now + (now - first) * _FAR_AHEAD, True
        try:
            yield has_moved
        finally:
            restore(saved)

    def _values(self) -> dict[Namespace, dict[str, Any]]:
        found = {}
        for namespace in self._namespaces:
            names = namespace.holder.keys() if namespace.is_object else namespace.names
            values = {name: namespace.holder.get(name, MISSING) for name in names}
            if own := {
                name: value for name, value in values.items() if not namespace.is_fixed_code(name, value)
            }:
                found[namespace] = own
            elif namespace.is_object:
                found[namespace] = {}
        return found


def _put_values(namespace: Namespace, values: dict[str, Any]) -> None:
    """Only what has changed is written to, since other threads may be reading."""
    holder = namespace.holder
    changed = {name: value for name, value in values.items() if holder.get(name, MISSING) is not value}
    if namespace.is_object:
        changed |= dict.fromkeys(holder.keys() - values.keys(), MISSING)
    put_some(holder, changed)
