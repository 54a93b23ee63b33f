"""The policy that takes the best action by a table or a network of action values."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from gymnasium import spaces

from pargym.envs.game import Game
from pargym.errors import UsageError, invalid
from pargym.policies.player import Player, StepContext
from pargym.types import Array


def greedy(values: Any) -> "Greedy":
    """Make the policy that takes the legal action with the highest value, and the first of equals.

    The values are read when it plays, so it follows a table or a network that goes on learning.

    Args:
        values: An array or a dict of action values, indexed by the observation, which is an integer or a
            tuple of them. An observation that a dict lacks has equal values. Or a function or a torch
            module, which gets a batch of observations and gives a row of values for each.

    Returns:
        A policy for `compare`, `watch`, `Tracker` and a table. It has Stable-Baselines3's `predict`.

    Raises:
        UsageError: `values` is none of those.

    Example:
        >>> q = np.zeros((16, 4))
        >>> pargym.tabulate("FrozenLake-v1").evaluate(pargym.greedy(q)).mean
        0.0
    """
    if isinstance(values, list | tuple):
        values = np.array(values, float)
    if not (callable(values) or isinstance(values, Mapping) or len(getattr(values, "shape", ())) > 1):
        raise invalid("values", values, "an array or a dict with a row of action values, or a function")
    return Greedy(values)


class Greedy:
    """What `greedy` gives."""

    name = "greedy"

    def __init__(self, values: Any) -> None:
        self.values = values

    @property
    def key_length(self) -> int | None:
        """How many numbers index the values. None for a function, and for a dict that is still empty."""
        if isinstance(self.values, Mapping):
            return next((len(key) if isinstance(key, tuple) else 1 for key in self.values), None)
        return None if callable(self.values) else len(self.values.shape) - 1

    def encoding_in(self, game: Game) -> str:
        """A table is indexed by the compact observation, unless its keys have the length of a one-hot one."""
        if callable(self.values):
            return game.observation
        return "onehot" if self.key_length == game.levels.sum() else "compact"

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
        action_masks: Any = None,
    ) -> tuple[Array, None]:
        """Stable-Baselines3's `predict`, for one observation or a batch."""
        if callable(self.values):
            return np.asarray(_best(_called(self.values, observation), action_masks)), None
        given = np.stack(observation, axis=-1) if isinstance(observation, tuple) else np.asarray(observation)
        is_single = given.ndim == (0 if self.key_length == 1 else min(given.ndim, 1))
        actions = _best(self.action_values(given[None] if is_single else given), action_masks)
        return actions[0, ...] if is_single else actions, None

    def action_values(self, observations: Any, width: int | None = None) -> Array:
        """A row for each observation of a batch. `width` is the number of actions."""
        if callable(self.values):
            return _called(self.values, observations)
        keys = _keys(observations)
        if self.key_length not in (None, keys.shape[1]):
            raise UsageError(
                f"an observation has {keys.shape[1]} numbers, such as {keys[0].tolist()}, and the action "
                f"values are indexed by {self.key_length}; give greedy a function that looks them up"
            )
        if isinstance(self.values, Mapping):
            return self._looked_up(keys.tolist(), width)
        table = _as_array(self.values)
        if (outside := ((keys < 0) | (keys >= table.shape[:-1])).any(axis=1)).any():
            raise UsageError(
                f"the observation {keys[outside][0].tolist()} is outside the shape {table.shape}"
            )
        return table[tuple(keys.T)].astype(float)

    def _looked_up(self, keys: list[list[int]], width: int | None) -> Array:
        some_key, some_row = next(iter(self.values.items()), ((), np.zeros(width or 1)))
        if not all(isinstance(part, Real | np.bool_) for part in np.array(some_key, object).reshape(-1)):
            raise invalid("a key of the action values", some_key, "an integer, or a tuple of them")
        if not isinstance(some_row, Mapping) and not np.ndim(some_row):
            raise invalid("an entry of the dict", some_row, "a list with a value for each action")
        width = width or len(some_row)
        # Not by indexing, which would add to a defaultdict.
        found = (self.values.get(tuple(key) if isinstance(some_key, tuple) else key[0]) for key in keys)
        rows = [np.zeros(width) if row is None else row for row in found]
        if any(len(row) != width for row in rows):
            raise UsageError(f"each entry of the dict must have {width} values, one for each action")
        return np.array([[row[action] for action in range(width)] for row in rows], float)


class GreedyPlayer(Player):
    @property
    def samples(self) -> bool:
        return False

    @property
    def is_users_own(self) -> bool:
        return callable(self.policy.values)

    def act(self, now: StepContext) -> Array:
        space, observations = now.action_space, self.observed(now, now.live)
        if not isinstance(space, spaces.Discrete):
            raise UsageError(f"greedy needs Discrete actions, and these are {space}")
        try:
            values = self.policy.action_values(observations, space.n)
        except Exception as error:
            raise self.failure(now, now.live[0], error) from error
        if values.shape != (shape := (len(now.live), int(space.n))):
            raise self.failure(now, now.live[0], f"gave action values of shape {values.shape}, not {shape}")
        if (unknown := np.isnan(values).any(axis=1)).any():
            raise self.failure(now, now.live[unknown.argmax()], "gave an action value that is not a number")
        return _best(values, now.masks(now.live) if self.masks else None) + space.start

    def preferences(self, observations: Any, masks: Array) -> Any:
        return "values", self.policy.action_values(self.normalized(observations), masks.shape[1])[0]


def _best(values: Array, masks: Any) -> Array:
    """A legal action wins even if its value is minus infinity."""
    return np.where(True if masks is None else masks, np.nan_to_num(values), -np.inf).argmax(axis=-1)


def _keys(observations: Any) -> Array:
    """A row of integers for each observation."""
    parts = [
        np.atleast_1d(part) for part in (observations if isinstance(observations, tuple) else [observations])
    ]
    keys = np.concatenate([part.reshape(len(part), -1) for part in parts], axis=1)
    if keys.dtype.kind not in "biuf" or (keys % 1).any():
        raise UsageError(
            "an array or a dict needs observations that are integers, or tuples of them; give greedy a "
            "function from a batch of observations to their action values"
        )
    return keys.astype(np.int64)


def _called(function: Any, observations: Any) -> Array:
    if not hasattr(function, "forward"):
        return _as_array(function(observations)).astype(float)
    import torch

    layers = list(function.modules())
    first = next((layer for layer in layers if list(layer.parameters(recurse=False))), None)
    weights = next(function.parameters(), torch.zeros(0))
    dtype = torch.int64 if isinstance(first, torch.nn.Embedding) else weights.dtype

    def tensors(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: tensors(each) for key, each in part.items()}
        return torch.tensor(np.stack(part, -1) if isinstance(part, tuple) else part).to(weights.device, dtype)

    modes = [layer.training for layer in layers]
    try:  # dropout and batch statistics are for training
        with torch.no_grad():
            return _as_array(function.eval()(tensors(observations))).astype(float)
    finally:
        for layer, mode in zip(layers, modes, strict=True):
            layer.training = mode


def _as_array(values: Any) -> Array:
    return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)
