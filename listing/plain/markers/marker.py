"""Markers, which show that an attribute does not matter.

Before each replay, such an attribute holds a marker in place of its value. A marker can be added to and
appended to, but it cannot be read. So a replay that ends without reading it would have gone the same way
with any value. Where code asks whether it is true, the replay is made with each answer.
"""

import dis
import linecache
import re
import threading
from collections import Counter, deque
from collections.abc import Sequence
from enum import Enum
from functools import cache
from types import CodeType
from typing import Any, NoReturn

import numpy as np

from pargym.listing.plain.markers.shims import try_shims
from pargym.listing.plain.markers.slots import Origin, Slot, promote
from pargym.listing.plain.signals import callers, refuse

_MOST_QUESTIONS = 5  # in one replay
_SCALARS = (int, float, str, bytes, np.generic)
_CHANGING = "add append appendleft clear discard extend fill insert reverse setdefault sort update"
_CHANGING_OR_FAILING = "pop popitem popleft remove"
_READING = "all any astype copy count flatten get item items join keys mean sum tolist union values"
_READING_OR_FAILING = "index max min"
# Each method that a marker takes: whether it changes its object, and whether it may raise an error.
_METHODS = {
    name: (changes, may_fail)
    for names, changes, may_fail in [
        (_CHANGING, True, False),
        (_CHANGING_OR_FAILING, True, True),
        (_READING, False, False),
        (_READING_OR_FAILING, False, True),
    ]
    for name in names.split()
}
_GIVING_ENTRIES = {"get", "item", "pop", "popitem", "popleft", "setdefault"}
_READ_ONLY_NUMPY = {"append", "concatenate", "copy", "count_nonzero", "mean", "std", "sum", "vstack", "round"}
_LOGGING_LINE = re.compile(r"\s*(print|[\w.]+\.(debug|info|warning|write))\(")


class Questions(threading.local):
    """What one replay has asked of markers, and how it is answered.

    Attributes:
        answers: For the first so many questions. Any later one gets False.
        asked: The origins of each marker that was asked about.
        step: The number of steps so far, by which a counter is compared. It is None in `reset`.
        compared: The comparisons of counters that decided which way the code went.
        needs_real_booleans: Whether the code has `is True` or `is False`, which no marker can notice.
    """

    is_open = needs_real_booleans = False
    answers: tuple[bool, ...] = ()
    step: int | None = None

    def __init__(self) -> None:
        self.asked: list[tuple[Origin, ...]] = []
        self.compared: list[Any] = []


questions = Questions()


class Unlisted(Origin):
    """A source of numbers that cannot be listed, such as a clock. It is harmless until it is read."""

    is_entropy = True

    def __init__(self, cause: str) -> None:
        self.cause = cause

    def on_read(self) -> NoReturn:
        refuse(self.cause)


class Marker:
    """A value that comes from `origins`. An error that it causes has this class's name in it.

    `is_inside` says that it may be a part of the origin's value, and `in_place` is that value itself, for
    a `reset` that overwrites it in place.
    """

    __slots__ = ("in_place", "is_inside", "origins")

    def __init__(self, origins: tuple[Origin, ...], is_inside: bool = False, in_place: Any = None) -> None:
        self.origins, self.is_inside, self.in_place = origins, is_inside, in_place

    def on_read(self, *_: Any, **__: Any) -> NoReturn:
        promote(self.origins)

    def require_entropy(self) -> None:
        """As a seed, a marker counts as chance only if no attribute's value is in it."""
        if not all(origin.is_entropy for origin in self.origins):
            self.on_read()

    def is_mutable_beyond(self, own: tuple[Origin, ...] = ()) -> bool:
        """Whether it may be a container, or a part of one, from any origin but these."""
        return any(origin.is_mutable and origin not in own for origin in self.origins)

    def derived(self, *others: Any) -> "Marker":
        origins = self.origins
        for other in others:
            if isinstance(other, Marker) and other.origins != origins:
                origins = tuple(dict.fromkeys(origins + other.origins))
        return Marker(origins, True)

    def _combined(self, *others: Any) -> "Marker":
        """A sum of two lists, for one, holds the entries of both."""
        self._note_held(others)
        return self.derived(*others)

    def _failing(self, *others: Any) -> "Marker":
        """The real value might raise an error here, which is a way to read it if the code catches that."""
        if any(_is_in_try(frame.f_code, frame.f_lasti) for frame in callers()):
            self.derived(*others).on_read()
        return self.derived(*others)

    def _changed(self, *stored: Any) -> "Marker":
        self._note_held(stored)
        for origin in self.origins:
            origin.on_change(self.is_inside)
        return self.derived(*stored)

    def _updated(self, other: Any) -> "Marker":
        result = self._changed(other)
        result.is_inside = self.is_inside
        return result

    def _note_held(self, values: Sequence[Any]) -> None:
        values = [each for each in values if not is_marker(each) or each.is_mutable_beyond(self.origins)]
        for origin in self.origins:
            if not all(map(_is_immutable, values)):
                origin.on_sharing(inside=True)
            if any(map(holds_objects, values)):
                origin.on_holding_objects()

    def _entry(self) -> None:
        for origin in self.origins:
            origin.on_entry_taken()

    def _compared(self, other: Any) -> Any:
        result = self.derived(other)
        return result.on_read() if questions.needs_real_booleans else result

    def _converted(self, *_: Any, **__: Any) -> NoReturn:
        try_shims(self.origins)
        self.on_read()

    def _overwritten(self) -> Any:
        """The real value, back in its attribute, since nothing of it will be left."""
        (slot,) = self.origins
        assert isinstance(slot, Slot)
        slot.put(self.in_place)
        return self.in_place

    def __bool__(self) -> bool:
        if not questions.is_open:
            raise ValueError("a marker was left in a constant")
        if all(origin.is_entropy and origin.is_true for origin in self.origins) and not self.is_inside:
            return True
        count = len(questions.asked)
        if count == _MOST_QUESTIONS:
            promote([origin for origins in questions.asked for origin in origins])
        questions.asked.append(self.origins)
        return count < len(questions.answers) and questions.answers[count]

    def __contains__(self, entry: Any) -> bool:
        return bool(self.derived(entry))

    def __getitem__(self, index: Any) -> "Marker":
        if type(index) is not slice:
            self._entry()
        return self._failing(index)

    def __setitem__(self, index: Any, value: Any) -> None:
        if self.in_place is not None and (
            index is Ellipsis or (type(index) is slice and index == slice(None))
        ):
            self._overwritten()[index] = value
        else:
            self._failing(index)
            self._changed(value)

    def __delitem__(self, index: Any) -> None:
        self._failing(index)
        self._changed()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name.endswith("__"):
            raise AttributeError(f"a Marker has no {name}")
        if self.in_place is not None and name in ("clear", "fill"):
            return getattr(self._overwritten(), name)
        if all(origin.is_entropy for origin in self.origins):  # a part or a method of a time
            return self.derived()
        if name not in _METHODS:
            self.on_read()
        changes, may_fail = _METHODS[name]

        def method(*args: Any, **options: Any) -> Marker:
            given = (*args, *options.values())
            if "out" in options or "key" in options:
                self.on_read()
            if may_fail:
                self._failing()
            if name in _GIVING_ENTRIES:
                self._note_held((None,) if name in ("get", "setdefault") and len(given) == 1 else given[1:])
                self._entry()
            # A part may be an object whose method of this name does anything.
            return self._changed(*given) if changes or self.is_inside else self._combined(*given)

        return method

    def __call__(self, *args: Any, **options: Any) -> "Marker":
        self.require_entropy()
        return self.derived(*args)

    def __format__(self, specification: str = "") -> str:
        """A line that only prints or logs may show it."""
        frame = next(iter(callers()), None)
        line = "" if frame is None else linecache.getline(frame.f_code.co_filename, frame.f_lineno)
        is_logged = frame is not None and frame.f_globals.get("__name__") == "logging"
        if questions.is_open and not is_logged and not _LOGGING_LINE.match(line):
            self._converted()
        return "<unknown>"

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> "Marker":
        if "out" in options or method == "at":
            self.derived(*inputs).on_read()
        return (
            self._compared(self.derived(*inputs)) if ufunc.types[0].endswith("?") else self.derived(*inputs)
        )

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> "Marker":
        if function.__name__ not in _READ_ONLY_NUMPY or "out" in options:
            self.on_read()
        parts = [part for each in args for part in (each if type(each) in (list, tuple) else [each])]
        return self.derived(*parts, *options.values())

    def __deepcopy__(self, memo: Any) -> "Marker":
        return self.derived()

    __class__ = property(on_read)  # `isinstance` asks for it
    __str__ = __repr__ = __format__
    __hash__ = __index__ = __array__ = __next__ = __reduce_ex__ = on_read
    __len__ = __iter__ = __reversed__ = __int__ = __float__ = _converted
    __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __ne__ = _compared
    __add__ = __radd__ = __or__ = __ror__ = _combined
    __sub__ = __rsub__ = __mul__ = __rmul__ = __pow__ = __rpow__ = __and__ = __rand__ = derived
    __xor__ = __rxor__ = __lshift__ = __rlshift__ = __rshift__ = __neg__ = __abs__ = __invert__ = derived
    __round__ = __floor__ = __ceil__ = __copy__ = derived
    __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = _failing
    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ifloordiv__ = __imod__ = __ipow__ = _updated
    __ior__ = __iand__ = __ixor__ = _updated


def is_marker(value: Any) -> bool:
    """`isinstance` with any other class would count as reading it."""
    return issubclass(type(value), Marker)


def holds_objects(value: Any) -> bool:
    """Whether it is, or holds, anything that code may test with `is`, such as None or an enum's member."""
    if is_marker(value):
        return value.is_mutable_beyond()
    if type(value) is bool:
        return questions.needs_real_booleans
    if isinstance(value, dict):
        makes_objects = getattr(value, "default_factory", None) not in (
            None,
            int,
            float,
            list,
            set,
            dict,
            Counter,
        )
        return makes_objects or any(map(holds_objects, value.values()))
    if isinstance(value, tuple | list | set | frozenset | deque):
        return any(map(holds_objects, value))
    if isinstance(value, np.ndarray):
        return value.dtype.hasobject
    return isinstance(value, Enum) or not (isinstance(value, _SCALARS))


def _is_immutable(value: Any) -> bool:
    if is_marker(value):
        return not value.is_mutable_beyond()
    return (
        all(map(_is_immutable, value))
        if type(value) is tuple
        else value is None or isinstance(value, _SCALARS)
    )


@cache
def _is_in_try(code: CodeType, offset: int) -> bool:
    entries = dis.Bytecode(code).exception_entries  # type: ignore[attr-defined]
    return any(entry.start <= offset < entry.end for entry in entries)
