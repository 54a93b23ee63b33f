"""Observations as rows of integers, which is how arrays and dicts are indexed."""

import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from pargym.envs.sources.source import EnvSource
from pargym.errors import UsageError
from pargym.listing.tabulating import tabulated
from pargym.tabular.actions import Actions, Axis, axes_of
from pargym.tabular.model import Model
from pargym.tabular.observations import Observations
from pargym.types import Array

Lookup = Callable[[Any], Array]  # from a batch of observations to an entry for each

_NOT_INTEGERS = (
    "an array or a dict needs observations that are integers, or tuples of them; give greedy a function from "
    "a batch of observations to their action values, or give a function from an observation to its action"
)

_keys_by_source: "weakref.WeakKeyDictionary[EnvSource, Array]" = weakref.WeakKeyDictionary()


@dataclass(frozen=True)
class Domain:
    """The observations that a policy will be shown, and the actions that it chooses among.

    Attributes:
        source: The env, unless wrappers or an encoding stand between its own observations and the policy.
    """

    space: spaces.Space[Any]
    actions: Actions
    source: EnvSource | None = None

    @property
    def key_length(self) -> int:
        """How many integers an observation has."""
        return sum(int(np.prod(_shape_of(part))) for part in _parts(self.space))

    def all_keys(self) -> Array:
        """Those of every observation, final ones too. An env that has no table is tabulated for this."""
        if (source := self.source) is None:
            raise UsageError("its wrappers hide which observations it has")
        if source not in _keys_by_source:
            model = source.table or tabulated(source).table
            assert model is not None
            _keys_by_source[source] = _keys_in(model)
        return _keys_by_source[source]

    def has_any(self, keys: Any) -> bool:
        """Whether one of a set of keys is an observation in the env's table, or failing that its space."""
        if self.source and self.source.table and not self.source.game:
            return any(tuple(key) in keys for key in self.all_keys().tolist())
        if (axes := observation_axes(self.space)) is None:
            return bool(keys)
        return any(
            all(0 <= part - first < size for part, (first, size) in zip(key, axes, strict=True))
            for key in keys
        )


def observation_axes(space: spaces.Space[Any]) -> list[Axis] | None:
    """Those of a learner's Q-table. A `Box` of integers has no `start`, so its axes count from 0."""
    axes: list[Axis] = []
    for part in _parts(space):
        if isinstance(part, spaces.Box) and part.dtype.kind in "iu" and (part.low >= 0).all():
            axes += [(0, high + 1) for high in part.high.ravel().tolist()]
        elif (own := axes_of(part)) is None:
            return None
        else:
            axes += own
    return axes


def has_box(space: spaces.Space[Any]) -> bool:
    return any(isinstance(part, spaces.Box) for part in _parts(space))


def keys_of(observations: Any) -> Array:
    """A row of integers for each observation of a batch."""
    if isinstance(observations, tuple):
        return np.concatenate(list(map(keys_of, observations)), axis=1)
    keys = np.atleast_1d(observations)
    if keys.dtype.kind not in "biuf" or (keys.dtype.kind == "f" and (keys % 1).any()):
        raise UsageError(_NOT_INTEGERS)
    return keys.reshape(len(keys), -1).astype(np.int64)


def flattened(value: Any) -> list[Any]:
    """The numbers in one observation or action, however they are nested."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, tuple | list):
        return [number for part in value for number in flattened(part)]
    return [value]


def shown(key: Any) -> str:
    """A key, for a message."""
    parts = flattened(key)
    return str(parts[0] if len(parts) == 1 else tuple(parts))


def as_array(values: Any) -> Array:
    """It shares the memory of an array, and of a tensor on the CPU."""
    return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)


def _keys_in(model: Model) -> Array:
    observations = model.observations
    if isinstance(observations, Observations) and isinstance(model.observation_space, spaces.Tuple):
        return keys_of(np.array(list(map(flattened, observations.values))))
    return keys_of(observations.stacked())


def _parts(space: spaces.Space[Any]) -> list[spaces.Space[Any]]:
    return [each for part in space for each in _parts(part)] if isinstance(space, spaces.Tuple) else [space]


def _shape_of(space: spaces.Space[Any]) -> tuple[int, ...]:
    if space.shape is None:
        raise UsageError(_NOT_INTEGERS)
    return space.shape
