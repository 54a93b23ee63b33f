"""Markers for an attribute that counts the steps. Comparing one with a number has a known answer."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from pargym.listing.plain.markers.marker import Marker, questions
from pargym.listing.plain.markers.shims import DECLINED
from pargym.listing.plain.markers.slots import Slot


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

    def turns(self) -> list[int]:
        """The numbers of the steps at which the answer changes. An equality turns twice."""
        slot = self.count.slot
        if not slot.stride or not math.isfinite(self.number):
            return []
        meeting = math.floor((self.count.sign * (self.number - self.count.offset) - slot.first) / slot.stride)
        found = [
            step + 1 for step in (meeting, meeting + 1) if step > 0 and self.at(step) != self.at(step - 1)
        ]
        slot.was_compared |= bool(found)
        return found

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
            return args[0]._failing() if name in ("min", "max", "int") else args[0].derived()
        if name.startswith("float") and hasattr(type(args[0]), "as_reward"):
            return args[0]
    return DECLINED
