"""All that an env remembers: which of it matters, its key, and snapshots of it.

Every attribute begins as a constant. One that changes is taken not to matter, and one that is then read
becomes part of the state. Each such step begins the listing again, so the last listing is shown to hold.
"""

import enum
import types
from collections import deque
from collections.abc import Hashable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from pargym.listing.plain.chance.continuous import ContinuousDraw
from pargym.listing.plain.chance.generators import StandIn
from pargym.listing.plain.markers.counters import MARKERS, ComparisonMarker, CountMarker, count_of
from pargym.listing.plain.markers.marker import Marker, holds_objects
from pargym.listing.plain.markers.slots import Role, Slot
from pargym.listing.plain.signals import Restart, send
from pargym.listing.plain.state.constants import Comparison, ConstantWatch
from pargym.listing.plain.state.reach import UNWATCHED, Namespace, Reach
from pargym.listing.plain.state.values import (
    ATOMS,
    MISSING,
    Missing,
    Record,
    Walk,
    put_attributes,
    put_some,
    restore,
)

Snapshot = list[Record]

# Code tests these with `is`, which no marker can notice. They have few values, so they stay as they are.
_SINGLETONS = (bool, type(None), enum.Enum)
_DATA = (int, float, complex, str, bytes, np.generic, np.ndarray, tuple, list, set, frozenset, dict, deque)
_DATA += (ContinuousDraw, types.GeneratorType)  # type: ignore[assignment]
_PLAIN = ATOMS - {bool, type(None), Missing, range}
_UNREAD: Any = object()  # the key of a value for which a marker stands
_INTEGERS = (int, np.int64)


class Place(NamedTuple):
    holder: Any
    name: str
    slot: Slot


class Memory:
    """Call `begin` before each listing, and `put_back` at the end.

    Attributes:
        places: The attributes that change, apart from those of objects that come and go.
        state_places: Those that make up a key, in its order. One more entry has all else.
        first_episode: The snapshot of the env as it was made.
    """

    def __init__(self, reach: Reach, base: Any) -> None:
        self._reach, self._base = reach, base
        self._as_made = {
            each: {name: each.holder.get(name, MISSING) for name in each.names} for each in reach.namespaces
        }
        self._slots: dict[tuple[Any, str], Slot] = {}  # by a namespace, or by a class
        self._markers: dict[Slot, Marker] = {}
        self._watch: ConstantWatch | None = None
        self._may_lock = True
        for namespace, values in self._as_made.items():
            for name in values:
                if name not in namespace.inner and reach.contents(namespace, name).is_running:
                    self._start_changing(namespace, name)

    @property
    def slots(self) -> list[Slot]:
        return list(self._slots.values())

    def begin(self) -> None:
        self.put_back()
        self.places, self._constants = list[Place](), dict[int, Any]()
        values: dict[Namespace, dict[str, Any]] = {}
        contents = []
        for namespace, is_in_wrapper in self._namespaces_in_use():
            values[namespace] = {}
            if namespace.is_object:
                self._constants[id(namespace.owner)] = None
            for name, value in self._as_made[namespace].items():
                if slot := self._slots.get((namespace, name)):
                    slot.is_in_wrapper = is_in_wrapper
                    self.places.append(Place(namespace.holder, name, slot))
                    continue
                values[namespace][name] = value
                if name not in namespace.inner:
                    held = self._reach.contents(namespace, name)
                    contents.append(held.records)
                    self._constants |= held.seen
        self.state_places = [place for place in self.places if place.slot.role is Role.STATE]
        self._unread = [place for place in self.places if place.slot.role is not Role.STATE]
        self._by_holder = [
            (holder, [place for place in self.places if place.holder is holder])
            for holder in {id(place.holder): place.holder for place in self.places}.values()
        ]
        self.first_episode = self._record_as_made()
        self._watch = ConstantWatch(values, contents, may_lock=self._may_lock)
        self.constants_hold = self._watch.holds

    def put_back(self) -> None:
        """Leave everything as it was made. What has not changed is not written to."""
        if self._watch:
            self._watch.unlock()
        for namespace, values in self._as_made.items():
            for name in self._changed_names(namespace):
                put_some(namespace.holder, {name: values.get(name, MISSING)})
                if name in values and name not in namespace.inner:
                    restore(self._reach.contents(namespace, name).records)

    def require_constants(self) -> None:
        """Compare them all, which a replay's own check may not."""
        if self._watch and not self._watch.all_hold():
            self.learn_what_changed()

    def learn_what_changed(self) -> None:
        for namespace, _ in list(self._namespaces_in_use()):
            for name in self._changed_names(namespace):
                if (namespace, name) not in self._slots:
                    self._start_changing(namespace, name)
        self._may_lock = True
        send(Restart())

    def on_locked_array(self) -> None:
        """Code has tried to write to an array that was made read-only. Let it, to see which one."""
        if self._watch and self._watch.locked:
            self._may_lock = False
            send(Restart())

    def key(self, is_start: bool) -> tuple[Any, ...]:
        """Equal for two states that differ only in what is never read."""
        values = []
        for holder, name, _ in self.state_places:
            if type(value := holder.get(name, MISSING)) not in ATOMS:
                return _StateWalk(self, is_start, None).of_env()
            values.append(value)
        for holder, name, slot in self._unread:
            value = holder.get(name)
            is_usual = value is slot.usual and not is_start
            if not is_usual and (slot.role is Role.COUNTER or type(value) not in _PLAIN):
                return _StateWalk(self, is_start, None).of_env()
        return (*values, ())

    def save(self, is_start: bool) -> Snapshot:
        """The state now, with a marker for each value that is never read."""
        records: list[Record] = []
        _StateWalk(self, is_start, records).of_env()
        return records

    def leftovers(self) -> tuple[Any, ...]:
        """A key for all that a `reset` now could notice of this episode."""
        key = []
        for holder, name, slot in self.places:
            value = holder.get(name, MISSING)
            if slot.is_carried:
                key.append(_StateWalk(self, None, None).key(value))
            else:
                key.append(value if issubclass(type(value), _SINGLETONS) else "")
        return tuple(key)

    def save_leftovers(self) -> Snapshot:
        """For a later `reset`. Whatever that has not been seen to read becomes a marker."""
        records: list[Record] = []
        walk = _StateWalk(self, None, records)
        for holder, name, slot in self.places:
            value = holder.get(name, MISSING)
            position = len(records)
            if slot.is_carried:
                walk.key(value, holder, name)
            elif not issubclass(type(value), (*_SINGLETONS, StandIn)):
                can_overwrite = slot.role is Role.STATE and type(value) in (
                    list,
                    dict,
                    set,
                    deque,
                    np.ndarray,
                )
                value = Marker(slot.origins, in_place=value if can_overwrite else None)
            records.insert(position, (put_some, holder, {name: value}))
        return records

    def position(self, variables: list[dict[str, Any]]) -> Hashable | None:
        """A key for how things stand in the middle of a call, with these local variables."""
        walk = PositionWalk(self._constants)
        values = [holder.get(name, MISSING) for holder, name, _ in self.places]
        key = walk.key((*values, *(tuple(each.items()) for each in variables)))
        return key if walk.is_complete else None

    def _namespaces_in_use(self) -> Iterator[tuple[Namespace, bool]]:
        """Those that constants lead to, and whether each is only a wrapper's. Others come and go."""
        roots = self._reach.roots
        own = [each for each in roots if each.owner is self._base]
        waiting = [(each, each in roots and each not in own) for each in (*own, *self._reach.shared, *roots)][
            ::-1
        ]
        seen = set()
        while waiting:
            namespace, is_in_wrapper = waiting.pop()
            if namespace not in seen:
                seen.add(namespace)
                yield namespace, is_in_wrapper
                for name in namespace.names:
                    if (namespace, name) not in self._slots:
                        inner = self._reach.within(namespace, name)
                        waiting += [(each, is_in_wrapper) for each in inner if each not in roots]

    def _changed_names(self, namespace: Namespace) -> list[str]:
        values, holder = self._as_made[namespace], namespace.holder
        new = sorted(holder.keys() - values.keys() - UNWATCHED) if namespace.is_object else []
        return new + [
            name
            for name, value in values.items()
            if holder.get(name, MISSING) is not value
            or (name not in namespace.inner and not Comparison(self._contents(namespace, name)).holds())
        ]

    def _contents(self, namespace: Namespace, name: str) -> list[Record]:
        return self._reach.contents(namespace, name).records

    def _start_changing(self, namespace: Namespace, name: str) -> None:
        if name not in namespace.names:
            value = namespace.holder[name]
            del namespace.holder[name]
            self._reach.contents(namespace, name)
            namespace.names.append(name)
            self._as_made[namespace][name], namespace.holder[name] = MISSING, value
        role = Role.STATE if name.endswith("defaults__") else _first_role(namespace.holder.get(name))
        self._slots[namespace, name] = Slot(namespace.label(name), role, namespace.holder, name)

    def _record_as_made(self) -> Snapshot:
        records: list[Record] = []
        walk = PositionWalk(self._constants, records)
        for holder, name, _ in self.places:
            records.append((put_some, holder, {name: holder.get(name, MISSING)}))
            walk.key(holder.get(name, MISSING), holder, name)
        return records

    def _slot_in_class(self, kind: type, name: str, value: Any) -> Slot:
        if (kind, name) not in self._slots:
            self._slots[kind, name] = Slot(f"{kind.__name__}.{name}", _first_role(value))
        return self._slots[kind, name]


class _StateWalk(Walk):
    """It leaves out what is never read. `is_start` is None between episodes, when nothing counts."""

    def __init__(self, memory: Memory, is_start: bool | None, records: list[Record] | None) -> None:
        super().__init__(memory._constants, records)
        self._memory, self._is_start = memory, is_start
        self._replaced: list[tuple[Slot, Any]] = []  # mutable values for which markers will stand

    def of_env(self) -> tuple[Any, ...]:
        keys, rest = {}, []
        for holder, places in self._memory._by_holder:
            content: dict[str, Any] = {}
            first = len(self.records or ())
            for _, name, slot in places:
                content[name], key = self._attribute(slot, holder, name)
                if slot.role is Role.STATE:
                    keys[slot] = key
                elif key is not _UNREAD:
                    rest.append((slot, key))
            if self.records is not None:  # It comes before any record that puts a copy in a value's place.
                is_plain = type(holder) is dict and Missing not in map(type, content.values())
                self.records.insert(first, (dict.update if is_plain else put_some, holder, content))
        for slot, value in self._replaced:
            self._note_sharing(slot, value)
        return (*(keys[place.slot] for place in self._memory.state_places), tuple(rest))

    def attributes(self, owner: Any, holder: Any) -> Hashable:
        content: dict[str, Any] = {}
        self._record(put_attributes, holder, content)
        keys = []
        for name, value in dict(holder).items():
            if name in UNWATCHED:
                content[name] = value
            else:
                content[name], key = self._attribute(
                    self._memory._slot_in_class(type(owner), name, value), holder, name
                )
                keys.append((name, key))
        return tuple(keys)

    def _attribute(self, slot: Slot, holder: Any, name: str) -> tuple[Any, Hashable]:
        """What a snapshot holds for it, and its key."""
        value = holder.get(name, MISSING)
        if type(value) is ComparisonMarker:
            value = holder[name] = bool(value)
        kind = type(value)
        if slot.role is Role.COUNTER and self._is_start is not None:
            return self._counted(slot, value), _UNREAD
        if slot.role is Role.STATE or issubclass(kind, _SINGLETONS):
            return value, self.key(value, holder, name)
        if kind in MARKERS:
            if value.is_mutable_beyond(slot.origins):
                slot.on_sharing(inside=False)
                slot.on_holding_objects()
        elif issubclass(kind, StandIn):
            slot.usual = value
            return value, _UNREAD
        elif not issubclass(kind, _DATA):
            return value, self.key(value, holder, name)
        elif kind not in ATOMS and not isinstance(value, ContinuousDraw):
            slot.is_mutable = True
            self._replaced.append((slot, value))
        if slot not in self._memory._markers:
            self._memory._markers[slot] = Marker(slot.origins)
        if slot.role is Role.IGNORED:
            slot.usual = self._memory._markers[slot]
        slot.was_ignored = True
        return self._memory._markers[slot], _UNREAD

    def _counted(self, slot: Slot, value: Any) -> CountMarker:
        if self._is_start:
            if type(value) not in _INTEGERS or slot.first not in (None, value):
                slot.stop_counting()
            slot.first = int(value)
        elif type(value) is not CountMarker or value.origins != slot.origins or value.sign != 1:
            slot.stop_counting()
        elif slot.stride is None:
            slot.stride, slot.usual = value.offset, value
            send(Restart())  # Comparisons so far were judged without it.
        elif value.offset != slot.stride:
            slot.stop_counting()
        slot.was_ignored = True
        return count_of(slot, 1, 0)

    def _note_sharing(self, slot: Slot, value: Any) -> None:
        if not slot.holds_objects and holds_objects(value):
            slot.on_holding_objects()
        parts = PositionWalk(self._constants)
        parts.key(value)
        shared = (parts.seen.keys() | parts.buffers.keys()) & (self.seen.keys() | self.buffers.keys())
        if id(value) in self._constants or id(value) in shared:
            slot.on_sharing(inside=False)
        elif shared or parts.has_objects:
            slot.on_sharing(inside=not isinstance(value, np.ndarray))


class PositionWalk(Walk):
    """It takes everything as it is, markers and continuous draws too.

    Attributes:
        is_complete: Whether the key leaves nothing out.
        has_objects: Whether it met code, or an object that is not plain data.
    """

    def __init__(self, constants: Mapping[int, Any], records: list[Record] | None = None) -> None:
        super().__init__(constants, records)
        self.is_complete, self.has_objects = True, False

    def on_constant(self, value: Any) -> None:
        self.has_objects = True

    def on_reference(self, value: Any) -> None:
        self.has_objects = self.has_objects or not isinstance(value, enum.Enum)

    def on_running(self, value: Any) -> Hashable:
        self.is_complete = False
        return None

    def on_unknown(self, value: Any) -> Hashable:
        if type(value) is ContinuousDraw:
            numbers = [self.seen.setdefault(id(variable), len(self.seen)) for variable, _ in value.terms]
            terms = [(each.is_normal, each.low, each.high, scale) for each, scale in value.terms]
            return value.shift, *numbers, *terms
        return (value.origins, value.is_inside) if type(value) is Marker else id(value)


def _first_role(value: Any) -> Role:
    return Role.COUNTER if type(value) in _INTEGERS else Role.IGNORED
