"""Markers, which show that an attribute does not matter.

Before each replay, such an attribute holds a marker in place of its value. A marker can be added to and
appended to, but it cannot be read. So a replay that ends without reading it would have gone the same way
with any value. Where code asks whether it is true, the replay is made with each answer.
"""

import dis
import linecache
import math
import operator
import re
import threading
from collections.abc import Callable, Iterable
from functools import cache
from types import CodeType
from typing import Any, NoReturn

import numpy as np

from pargym.listing.plain.markers.shims import DECLINED, try_shims
from pargym.listing.plain.markers.slots import Origin, Slot, promote
from pargym.listing.plain.signals import callers, refuse

_MOST_QUESTIONS = 5  # in one replay
_IMMUTABLE = (int, float, str, bytes, type(None), np.generic)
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
        self.compared: list[ComparisonMarker] = []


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

    def _note_held(self, values: Iterable[Any]) -> None:
        if not all(map(_is_immutable, values)):
            for origin in self.origins:
                origin.on_sharing(inside=True)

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
    __getitem__ = __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = _failing
    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ifloordiv__ = __imod__ = __ipow__ = _updated
    __ior__ = __iand__ = __ixor__ = _updated


class CountMarker(Marker):
    """`sign` times a counter's value before this step, plus `offset`."""

    __slots__ = ("offset", "sign", "slot")

    def __init__(self, slot: Slot, sign: int = 1, offset: int = 0) -> None:
        super().__init__(slot.origins)
        self.slot, self.sign, self.offset = slot, sign, offset

    def __add__(self, other: Any) -> Marker:
        if type(other) not in (int, np.int64):
            return self.derived(other)
        return count_of(self.slot, self.sign, self.offset + int(other))

    def __sub__(self, other: Any) -> Marker:
        return self + -other if type(other) in (int, np.int64) else self.derived(other)

    def __rsub__(self, other: Any) -> Marker:
        return count_of(self.slot, -self.sign, -self.offset) + other

    __radd__ = __iadd__ = __add__  # type: ignore[assignment]
    __isub__ = __sub__  # type: ignore[assignment]

    def __bool__(self) -> bool:
        return bool(self != 0)

    __hash__ = Marker.on_read


class ComparisonMarker(Marker):
    """Whether a count stands in some relation to a number. That is known for each step."""

    __slots__ = ("count", "number", "relation")

    def __init__(self, count: CountMarker, relation: Callable[[Any, Any], Any], number: float) -> None:
        super().__init__(count.origins, True)
        self.count, self.relation, self.number = count, relation, number

    def at(self, step: int) -> bool:
        slot, count = self.count.slot, self.count
        return self.relation(
            count.sign * (slot.first + (slot.stride or 0) * step) + count.offset, self.number
        )

    def first_change(self) -> int | None:
        """The number of the first step in which the answer is not that of an episode's first step."""
        slot = self.count.slot
        if not slot.stride or not math.isfinite(self.number):
            return None
        meeting = math.floor((self.count.sign * (self.number - self.count.offset) - slot.first) / slot.stride)
        steps = (max(step, 1) for step in (meeting, meeting + 1))
        return next((step + 1 for step in steps if self.at(step) != self.at(0)), None)

    def __bool__(self) -> bool:
        if not questions.is_open or questions.step is None:
            return super().__bool__()
        questions.compared.append(self)
        return self.at(questions.step)

    __hash__ = Marker.on_read


def count_of(slot: Slot, sign: int, offset: int) -> CountMarker:
    """Counts and their comparisons never change, so each is made once."""
    if (sign, offset) not in slot.made:
        slot.made[sign, offset] = CountMarker(slot, sign, offset)
    return slot.made[sign, offset]


def _relating(relation: Callable[[Any, Any], Any]) -> Any:
    def compare(count: CountMarker, other: Any) -> Any:
        if type(other) not in (int, float, np.int64, np.float64):
            return count._compared(other)
        made, key = count.slot.made, (count.sign, count.offset, relation, other)
        if key not in made:
            made[key] = ComparisonMarker(count, relation, float(other))
        return bool(made[key]) if questions.needs_real_booleans else made[key]

    return compare


for _name in ("lt", "le", "gt", "ge", "eq", "ne"):
    setattr(CountMarker, f"__{_name}__", _relating(getattr(operator, _name)))

MARKERS = frozenset({Marker, CountMarker, ComparisonMarker})


def through_builtin(name: str, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """What a shim of a built-in function gives for a marker or a continuous draw."""
    if len(args) == 1 and not options:
        if type(args[0]) in MARKERS:
            if name == "int" and (
                type(args[0]) is CountMarker or (not args[0].is_inside and args[0].origins[0].is_entropy)
            ):
                return args[0]
            return args[0]._failing() if name in ("min", "max", "int", "float") else args[0].derived()
        if name == "float" and hasattr(type(args[0]), "as_reward"):
            return args[0]
    return DECLINED


def _is_immutable(value: Any) -> bool:
    """A marker's own origins answer for it, unless it is a part of theirs that is now held elsewhere."""
    if type(value) in MARKERS or hasattr(type(value), "as_reward"):
        return True
    return all(map(_is_immutable, value)) if type(value) is tuple else isinstance(value, _IMMUTABLE)


@cache
def _is_in_try(code: CodeType, offset: int) -> bool:
    entries = dis.Bytecode(code).exception_entries  # type: ignore[attr-defined]
    return any(entry.start <= offset < entry.end for entry in entries)
