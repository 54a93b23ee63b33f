"""Making sure, after each replay, that what is taken for a constant has not changed."""

from collections.abc import Callable, Iterable
from operator import itemgetter, methodcaller
from typing import Any

import numpy as np

from pargym.listing.plain.markers.marker import questions
from pargym.listing.plain.state.reach import UNWATCHED, Namespace
from pargym.listing.plain.state.values import MISSING, ByAttribute, Record, content_of, put_array, put_foreign

Binding = tuple[
    Callable[[Any], Any], Any, Any
]  # a way to read a holder, that holder, and what it should give

_LOCKED = 2**15  # bytes, from which an array is made read-only rather than compared
# Costs, in units of about the time that it takes to compare one short list.
_CHEAP = 200  # for one replay
_LAVISH = 20_000_000  # for the whole listing, before dear constants are compared only now and then


class Comparison:
    """Compares the objects in some records with their recorded content, in few calls."""

    def __init__(self, records: Iterable[Record]) -> None:
        self._containers: list[Any] = []
        self._copies: list[Any] = []
        self._arrays: list[tuple[Any, bytes]] = []
        self._by_attribute: list[tuple[Any, Any]] = []
        self._foreign: list[tuple[Any, Any]] = []
        for put, target, content in records:
            if put is put_array:
                self._arrays.append((target, content.tobytes()))
            elif put is put_foreign:
                self._foreign.append((content[1], content[3]))
            elif type(target) is ByAttribute:
                self._by_attribute.append((target, content))
            else:
                self._containers.append(target)
                self._copies.append(content)
        self.cost = sum(1 + len(copy) / 10 for copy in self._copies)
        self.cost += sum(5 + len(data) / 300 for _, data in self._arrays)
        self.cost += 100 * len(self._by_attribute) + 1000 * len(self._foreign)

    def holds(self) -> bool:
        questions.is_open = False
        try:
            # Each copy has the very same entries as its container had, which makes this quick.
            if self._containers != self._copies or any(
                dict(each) != copy for each, copy in self._by_attribute
            ):
                return False
        except Exception:  # An array or a marker has taken an entry's place.
            return False
        finally:
            questions.is_open = True
        for array, data in self._arrays:
            if array.tobytes() != data:
                return False
        return not self._foreign or all(content_of(value) == key for value, key in self._foreign)


class ConstantWatch:
    """A large array is made read-only. Very large containers are compared only every so many replays."""

    def __init__(
        self, values: dict[Namespace, dict[str, Any]], contents: list[list[Record]], *, may_lock: bool
    ) -> None:
        """`values` has the constants of each namespace, and `contents` the records of what each holds."""
        self._bindings, self._code_bindings = list[Binding](), list[Binding]()
        self._objects: list[list[Any]] = []  # a holder, its names, and how many it last had
        for namespace, own in values.items():
            present = {name: value for name, value in own.items() if value is not MISSING}
            # A module's imports, classes and functions are checked only at the end.
            code = {name: value for name, value in present.items() if namespace.is_fixed_code(name, value)}
            self._bindings += _bindings(
                namespace.holder, {name: present[name] for name in present.keys() - code}
            )
            self._code_bindings += _bindings(namespace.holder, code)
            if namespace.is_object and type(namespace.holder) is dict:
                known = {*namespace.names, *UNWATCHED} - (own.keys() - present.keys())
                self._objects.append([namespace.holder, known, -1])
            elif missing := own.keys() - present.keys():
                self._bindings += [
                    (methodcaller("get", name, MISSING), namespace.holder, MISSING) for name in missing
                ]

        self.locked: list[Any] = []
        often, seldom, cost = list[Record](), list[Record](), 0.0
        for records in sorted(contents, key=len):
            large = [
                record
                for record in records
                if may_lock and record[0] is put_array and record[1].nbytes > _LOCKED
            ]
            self.locked += [array for _, array, _ in large]
            rest = [record for record in records if not any(record is each for each in large)]
            cost += Comparison(rest).cost
            (often if cost <= _CHEAP or not may_lock else seldom).extend(rest)
        self._locks = Comparison((put_array, array, array) for array in self.locked)
        for array in self.locked:
            array.flags.writeable = False
        self._often, self._seldom = Comparison(often), Comparison(seldom)
        self._credit = float(_LAVISH)

    def holds(self) -> bool:
        try:
            for read, view, values in self._bindings:
                if read(view) != values:  # Tuples of the very same objects are equal at once.
                    return False
        except Exception:  # A name is gone, or has an array in its place.
            return False
        for watched in self._objects:
            if len(watched[0]) != watched[2]:
                if not watched[0].keys() <= watched[1]:
                    return False
                watched[2] = len(watched[0])
        if self._often.cost and not self._often.holds():
            return False
        if cost := self._seldom.cost:
            self._credit += _CHEAP
            if self._credit >= cost:
                self._credit -= cost
                return self._seldom.holds()
        return True

    def all_hold(self) -> bool:
        """A view from before an array was locked can still write to it."""
        is_bound = all(read(view) == values for read, view, values in self._code_bindings)
        return is_bound and self.holds() and self._seldom.holds() and self._locks.holds()

    def unlock(self) -> None:
        for array in self.locked:
            np.ndarray.setflags(array, write=True)
        self.locked = []


def _bindings(holder: Any, values: dict[str, Any]) -> list[Binding]:
    if not values:
        return []
    names = [*values, next(iter(values))]  # With two or more, `itemgetter` gives a tuple.
    view = holder.view if type(holder) is ByAttribute else holder
    return [(itemgetter(*names), view, tuple(values[name] for name in names))]
