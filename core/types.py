"""Type names and casts that all layers share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

# One element of a structured array. Compiled code reads and writes its fields as attributes.
Record: TypeAlias = Any

# A np.uint64, which compiled code must never mix with a signed integer.
Word: TypeAlias = Any

# Casts for compiled code, where `int()` would keep an unsigned number unsigned. Arithmetic is done
# signed. An unsigned index spares the test for a negative one.
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]
unsigned: Callable[[Any], int] = np.uint64  # type: ignore[assignment]


class Predictor(Protocol):
    """Anything with Stable-Baselines3's `predict`."""

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = False
    ) -> tuple[Array, Any]: ...


class StochasticPolicy(ABC):
    """A trained policy that can say how likely it is to sample each action. It also has `predict`."""

    @abstractmethod
    def action_probabilities(
        self, observation: Any, state: Any = None, episode_start: Any = None, action_masks: Any = None
    ) -> tuple[Array, Any]:
        """The chances with which `predict` samples, for a batch, and the next recurrent state."""
