"""What `VecNormalize` and `VecFrameStack` do to observations, for episodes side by side."""

from typing import Any

import numpy as np
from gymnasium import spaces

from pargym.errors import UsageError
from pargym.types import Array


class Preprocessor:
    """Call it once at each step of `count` episodes."""

    def __init__(self, statistics: Any, frames: int, count: int) -> None:
        self._statistics, self._frames, self._count = statistics, frames, count
        self._stacks: Array | None = None

    def __call__(self, rows: Array, observations: Any) -> Any:
        # Statistics of whole stacks come from a VecNormalize outside the VecFrameStack.
        stack_first = self._frames > 1 and _shape_of(self._statistics) != observations.shape[1:]
        if stack_first:
            observations = self._stacked(rows, observations)
        if self._statistics is not None:
            observations = self._statistics.normalize_obs(observations)
        return self._stacked(rows, observations) if self._frames > 1 and not stack_first else observations

    def _stacked(self, rows: Array, observations: Array) -> Array:
        """The oldest frame comes first, and before the episode began all was 0."""
        if self._stacks is None:
            self._stacks = np.zeros((self._frames, self._count, *observations.shape[1:]), observations.dtype)
        frames = self._stacks[:, rows] = np.concatenate([self._stacks[1:, rows], observations[None]])
        return np.concatenate(frames, axis=1 if _is_channels_first(observations[0]) else -1)


def stacked_space(space: spaces.Space[Any], frames: int | None) -> spaces.Space[Any] | None:
    """None where `VecFrameStack` would refuse, or this cannot follow it."""
    if frames is None or frames == 1:
        return space
    if not isinstance(space, spaces.Box):
        return None
    low, high = (
        np.repeat(each, frames, 0 if _is_channels_first(space) else -1) for each in (space.low, space.high)
    )
    return spaces.Box(low, high, dtype=space.dtype.type)


def check_statistics(statistics: Any, *allowed: spaces.Space[Any] | None) -> None:
    shapes = [space.shape for space in allowed if space is not None]
    if statistics is not None and statistics.norm_obs and _shape_of(statistics) not in shapes:
        raise UsageError(
            f"the statistics in normalize= are for observations of shape {_shape_of(statistics)}, and this "
            f"env's have shape {shapes[0]}; give those that the model trained with"
        )


def _shape_of(statistics: Any) -> tuple[int, ...] | None:
    return None if statistics is None else statistics.observation_space.shape


def _is_channels_first(image: Any) -> bool:
    return len(image.shape) == 3 and image.dtype == np.uint8 and np.argmin(image.shape) == 0
