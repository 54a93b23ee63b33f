"""An env's finite actions as the columns of a table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from pargym.errors import invalid
from pargym.types import Array

Axis = tuple[int, int]  # the first value of one integer in a space, and how many values it has


def axes_of(space: spaces.Space[Any]) -> list[Axis] | None:
    """An axis for each integer in the space's members. None unless they are made of integers alone."""
    if isinstance(space, spaces.Discrete):
        return [(int(space.start), int(space.n))]
    if isinstance(space, spaces.MultiDiscrete):
        return list(zip(space.start.ravel().tolist(), space.nvec.ravel().tolist(), strict=True))
    if isinstance(space, spaces.MultiBinary):
        return [(0, 2)] * math.prod(space.shape)
    if isinstance(space, spaces.Tuple) and all(isinstance(part, spaces.Discrete) for part in space):
        return [(int(part.start), int(part.n)) for part in space]
    return None


@dataclass(frozen=True)
class Actions:
    """A column for each action. Compound actions, which have several parts, are in `np.ndindex`'s order.

    Reports give an action as one *number*: a `Discrete` action itself, or a compound action's column.
    """

    space: Any
    given_names: tuple[str, ...] | None = None

    @classmethod
    def of(cls, space: spaces.Space[Any], names: Sequence[str] | None = None) -> "Actions | None":
        """None where the actions cannot be listed."""
        return None if axes_of(space) is None else cls(space, tuple(names) if names else None)

    @cached_property
    def count(self) -> int:
        return math.prod(size for _, size in self._axes)

    @cached_property
    def is_compound(self) -> bool:
        return not isinstance(self.space, spaces.Discrete)

    @cached_property
    def first_number(self) -> int:
        """That of column 0."""
        return 0 if self.is_compound else int(self.space.start)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """An action with no name of its own goes by its value."""
        return self.given_names or tuple(str(np.array(self[column]).tolist()) for column in range(self.count))

    def __getitem__(self, column: int) -> Any:
        """The action, in the env's own form."""
        if not self.is_compound:
            return self.first_number + column
        parts = self.batch(np.array([column]))
        return tuple(part.item() for part in parts) if isinstance(parts, tuple) else parts[0]

    def each(self, columns: Array) -> Any:
        """The actions, one after another."""
        return [self[column] for column in columns] if self.is_compound else columns + self.first_number

    def batch(self, columns: Array) -> Any:
        """The actions, as a vector env takes them."""
        if not self.is_compound:
            return columns + self.first_number
        firsts, sizes = zip(*self._axes, strict=True)
        parts = np.stack(np.unravel_index(columns, sizes), axis=1) + firsts
        if isinstance(self.space, spaces.Tuple):
            return tuple(parts.T)
        return parts.reshape(len(columns), *self.space.shape).astype(self.space.dtype)

    def column(self, action: Any) -> int:
        return self.columns([action]).item() if self.is_compound else int(action) - self.first_number

    def columns(self, actions: Any) -> Array:
        """Those of a list or an array of actions. A tuple is taken for a vector env's batch."""
        firsts, sizes = zip(*self._axes, strict=True)
        given = np.stack(actions, axis=-1) if isinstance(actions, tuple) else np.asarray(actions)
        try:
            return np.ravel_multi_index(
                tuple((given.reshape(-1, len(sizes)).astype(np.int64) - firsts).T), sizes
            )
        except ValueError:
            raise invalid("an action", actions, f"in {self.space}") from None

    def legal(self, mask: Any) -> Array | None:
        """`info["action_mask"]` as a boolean for each column, or None if there is none of that form.

        Compound actions have a mask for each part: in a tuple, or end to end as sb3-contrib has them.
        """
        if mask is None:
            return None
        if not self.is_compound:
            legal = np.asarray(mask)
            return legal != 0 if legal.shape == (self.count,) else None
        sizes = [size for _, size in self._axes]
        given = np.hstack(mask) != 0 if isinstance(mask, tuple | list) else np.asarray(mask) != 0
        if given.shape != (sum(sizes),):
            return given if given.shape == (self.count,) else None
        legal = np.ones(1, np.bool_)
        for part in np.split(given, np.cumsum(sizes)[:-1]):
            legal = np.logical_and.outer(legal, part).ravel()
        return legal

    def mask(self, legal: Array) -> Array:
        """The reverse of `legal`, along the last axis."""
        if not self.is_compound:
            return legal
        sizes = [size for _, size in self._axes]
        grid, axes = legal.reshape(*legal.shape[:-1], *sizes), range(-len(sizes), 0)
        return np.concatenate([grid.any(axis=tuple(set(axes) - {axis})) for axis in axes], axis=-1)

    def as_masked(self, legal: Array) -> Array:
        """What the masks of these rows allow. One for each part cannot forbid only some combinations."""
        if not self.is_compound:
            return legal
        kinds, places = np.unique(legal, axis=0, return_inverse=True)
        return np.array([self.legal(mask) for mask in self.mask(kinds)])[places.ravel()]

    @cached_property
    def _axes(self) -> list[Axis]:
        return axes_of(self.space) or []
