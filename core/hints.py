"""Type names that all layers share."""

from typing import Any, Protocol, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

# One element of a structured array. Compiled code reads and writes its fields as attributes.
Record: TypeAlias = Any

# A np.uint64, which compiled code must never mix with a signed integer.
Word: TypeAlias = Any


class Policy(Protocol):
    """Anything with Stable-Baselines3's `predict`."""

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = False
    ) -> tuple[Array, Any]: ...
