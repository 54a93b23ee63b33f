"""What all the envs of one table share. Each part is made when it is first needed."""

import copy
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from gymnasium import spaces

from pargym.envs.table.engine import Dynamics
from pargym.errors import UsageError
from pargym.tabular.model import Model
from pargym.types import Array

_SIMULATORS: WeakKeyDictionary[Model, "Simulator"] = WeakKeyDictionary()


class Simulator:
    """It does not hold its model, so that both can be freed.

    Attributes:
        unlisted: (S * A,): the moves in play that were not listed. It is None if there are none.
    """

    def __init__(self, model: Model) -> None:
        assert model.outcomes is not None
        self.dynamics = Dynamics.of(model)
        self.has_unknown_noise = bool(np.isnan(self.dynamics.rewards).any())
        unlisted = np.isnan(model.states.rewards).ravel()
        self.unlisted = unlisted if unlisted.any() else None
        self._name, self._space = model.name, model.observation_space
        self._observations = [model.observations[number] for number in range(len(model.observations))]

    @classmethod
    def of(cls, model: Model) -> "Simulator":
        if model not in _SIMULATORS:
            _SIMULATORS[model] = cls(model)
        return _SIMULATORS[model]

    def require_known_noise(self) -> None:
        if self.has_unknown_noise:
            raise UsageError(
                f"the rewards of {self._name} have noise that is neither normal nor uniform, and its table "
                "keeps only their means, so it cannot be played as an env; play the env itself"
            )

    def observation(self, number: int) -> Any:
        """In the env's own form, and the caller's to change."""
        observation = self._observations[number]
        return observation if self._are_frozen else copy.deepcopy(observation)

    def observations(self, numbers: Array) -> Any:
        """As a vector env gives them."""
        return _rows(self._stacked, numbers)

    @cached_property
    def _are_frozen(self) -> bool:
        try:
            hash(tuple(self._observations))
        except TypeError:
            return False
        return True

    @cached_property
    def _stacked(self) -> Any:
        try:
            return _stacked(self._space, self._observations)
        except (TypeError, ValueError, LookupError, OverflowError) as error:
            raise UsageError(
                f"the observations of {self._name} do not fit its observation_space, {self._space}, so they "
                f"make no batch ({error}); mend the space"
            ) from None

    def __deepcopy__(self, _memo: Any) -> Self:
        return self


def _stacked(space: spaces.Space[Any], observations: Sequence[Any]) -> Any:
    """Arrays with a row for each observation, nested as the space is."""
    if isinstance(space, spaces.Dict):
        return {key: _stacked(part, [each[key] for each in observations]) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(_stacked(part, [each[k] for each in observations]) for k, part in enumerate(space))
    if space.shape is None:  # such as a text
        return np.fromiter(observations, object, len(observations))
    return np.array(observations, space.dtype).reshape(len(observations), *space.shape)


def _rows(stacked: Any, numbers: Array) -> Any:
    if isinstance(stacked, dict):
        return {key: _rows(part, numbers) for key, part in stacked.items()}
    if isinstance(stacked, tuple):
        return tuple(_rows(part, numbers) for part in stacked)
    rows = stacked.take(numbers, axis=0)
    return tuple(map(copy.deepcopy, rows)) if rows.dtype.hasobject else rows
