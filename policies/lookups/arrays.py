"""An array with an axis for each integer of the observation."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from pargym.errors import UsageError
from pargym.policies.lookups.keys import Domain, has_box, keys_of, observation_axes, shown
from pargym.tabular.actions import Actions, Axis, axes_of
from pargym.types import Array


@dataclass(frozen=True)
class ArrayLookup:
    """`firsts` has the observation at index 0 of each leading axis. The other axes are flattened."""

    array: Array
    firsts: tuple[int, ...]

    def __call__(self, observations: Any) -> Array:
        keys, length = keys_of(observations), len(self.firsts)
        if keys.shape[1] != length:
            raise UsageError(
                f"an observation has {keys.shape[1]} numbers, such as {shown(keys[0])}, and the array is "
                f"indexed by {length}; give greedy a function that looks them up"
            )
        places = keys - self.firsts
        for key in keys[((places < 0) | (places >= self.array.shape[:length])).any(axis=1)]:
            advice = "; give a dict, whose keys may be below 0" if (key < 0).any() else ""
            raise UsageError(f"the observation {shown(key)} is outside the shape {self.array.shape}{advice}")
        return self.array[tuple(places.T)].reshape(len(keys), -1)


def rows_lookup(array: Array, domain: Domain) -> ArrayLookup:
    """For a number for each action. Compound actions have one last axis, or one for each of their parts."""
    actions, length = domain.actions, domain.key_length
    axes = axes_of(actions.space) or []
    if array.ndim != length + len(axes):
        axes = [(actions.first_number, actions.count)]
    sizes = array.shape[length:]
    firsts = list(map(_first, sizes, axes))
    if len(sizes) != len(axes) or None in firsts:
        raise _wrong_shape(array, domain, (actions.count,))
    columns: Any = [
        ...,
        *(slice(start - (first or 0), None) for first, (start, _) in zip(firsts, axes, strict=True)),
    ]
    return ArrayLookup(array[tuple(columns)], _firsts(array, domain, (actions.count,)))


def actions_lookup(array: Array, domain: Domain) -> ArrayLookup:
    """For one action in each place. A compound one has its parts along the last axes, or is a column."""
    space, entry = domain.actions.space, array.shape[domain.key_length :]
    own = space.shape if space.shape is not None else (len(space),)
    if array.ndim < domain.key_length or entry not in ((), own, (math.prod(own),)):
        advice = "; if these are action values, give pargym.greedy(values), or as=values after a path"
        raise _wrong_shape(array, domain, own, advice if entry == (domain.actions.count,) else "")
    return ArrayLookup(array, _firsts(array, domain, own))


def columns_of(entries: Array, actions: Actions) -> Array:
    """The column of each of `actions_lookup`'s entries, or -1 for one that is no action."""
    axes = axes_of(actions.space) or []
    if entries.shape[1] != len(axes):
        axes = [(0, actions.count)]
    firsts, sizes = zip(*axes, strict=True)
    places = entries.astype(np.int64) - firsts
    columns = np.ravel_multi_index(tuple(places.T), sizes, mode="clip")
    return np.where(((places >= 0) & (places < sizes)).all(axis=1), columns, -1)


def _first(size: int, axis: Axis) -> int | None:
    """The value at index 0 of an array's axis of this size. None if the size is not one that fits."""
    start, count = axis
    if size == count:
        return start
    return 0 if start > 0 and size == start + count else None


def _firsts(array: Array, domain: Domain, entry: tuple[int, ...]) -> tuple[int, ...]:
    axes = observation_axes(domain.space)
    if axes is None or has_box(domain.space):  # A Box's bounds are often loose, so they are no guide.
        return (0,) * domain.key_length
    if any(start < 0 for start, _ in axes):
        raise UsageError(
            f"the observations of {domain.space} begin below 0, so an array could be indexed in two ways; "
            "give a dict, with the observations as its keys"
        )
    sizes = array.shape[: len(axes)]
    firsts = list(map(_first, sizes, axes))
    shorter = [k for k, first in enumerate(firsts) if first is None]
    if any(axes[k][0] != 0 or sizes[k] > axes[k][1] for k in shorter):
        raise _wrong_shape(array, domain, entry)
    if shorter:
        try:
            keys = domain.all_keys()
        except UsageError as error:
            doubt = f", and it is not known that a smaller one holds every observation ({error})"
            raise _wrong_shape(array, domain, entry, doubt) from None
        for key in keys[(keys[:, shorter] >= np.array(sizes)[shorter]).any(axis=1)]:
            raise _wrong_shape(array, domain, entry, f": the observation {shown(key)} is outside the shape")
    return tuple(first or 0 for first in firsts)


def _wrong_shape(array: Array, domain: Domain, entry: tuple[int, ...], more: str = "") -> UsageError:
    axes = observation_axes(domain.space)
    sizes = ["any"] * domain.key_length if axes is None else [size for _, size in axes]
    wanted = str((*sizes, *entry)).replace("'", "")
    table = domain.source and domain.source.table
    if table and array.shape[:1] == (table.size or len(table.rows.shown),) != tuple(sizes[:1]):
        more += '; for a copy of what optimal_q or policy_q gives, ask them for by="observation"'
    return UsageError(f"the array has the shape {array.shape}, and this env needs {wanted}{more}")
