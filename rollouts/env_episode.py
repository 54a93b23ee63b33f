"""One episode in a Gymnasium env, and a log of what really reaches that env."""

import copy
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from pargym.envs.game import Position
from pargym.envs.sources.source import EnvSource
from pargym.envs.sources.wrappers import Env, layers, wrapped
from pargym.errors import UsageError
from pargym.policies.player import Player
from pargym.tabular.actions import Actions
from pargym.types import Array


class MoveLog(gym.Wrapper[Any, Any, Any, Any]):
    """Lies beneath the wrappers. It runs at every step, so it only appends, and arrays are made later.

    Attributes:
        moves: The observation before, the action, the reward, whether it was illegal, the row before, and
            the action's column.
        latest: The observation now, as it is kept.
        row: The position now in the env's table, if it has one.
    """

    def __init__(self, env: Env, source: EnvSource, position: Position | None) -> None:
        super().__init__(env)
        self.game, self._position, self._actions = source.game, position, source.actions
        self._follower = source.follower
        self._cells = vars(env.unwrapped)["_batch"].cells if self.game and self.game.has_glimpses else None
        self.moves: list[tuple[Any, ...]] = []
        self.collected, self.begun, self.row = 0, False, 0
        self.latest: Any = None
        self.info: dict[str, Any] = {}

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        observation, info = self.env.reset(seed=seed, options=options)
        if self._position is not None:
            base: Any = self.unwrapped
            given = {"cells": self._position.cells.tolist(), "scalars": self._position.scalars}
            observation, info = base.set_state(base.get_state() | given, seed)
        if not self.begun:  # a wrapper may reset and step to learn its spaces
            self.moves.clear()
        self._keep(observation, info)
        if self._follower:
            self.row = self._follower.first_row(observation, info.get("action_mask"))
        return observation, info

    def step(self, action: Any) -> Any:
        observation, reward, terminated, truncated, info = result = self.env.step(action)
        if self.game:
            self.moves.append((self.latest, int(action), reward, info["illegal"], 0, 0))
            self.latest, self.info = self._packed(observation), info
        else:
            mask = self.info["action_mask"]
            column = self._actions.column(action) if self._actions else 0
            illegal = mask is not None and not mask[column]
            self.moves.append((self.latest, own_copy(action), float(reward), illegal, self.row, column))
            self._keep(observation, info)
            if self._follower:
                mask, ended = info.get("action_mask"), bool(terminated or truncated)
                self.row = self._follower.next_row(self.row, column, observation, mask, ended)
        return result

    def as_array(self, kept: Sequence[Any]) -> Array:
        """A row for each of these observations. A game's are compact, and in full view."""
        space: Any = self.observation_space
        if self.game and self.game.has_glimpses:
            return np.frombuffer(b"".join(kept), np.uint8).reshape(-1, *self.game.cell_shape).astype(np.int64)
        if self.game:
            return self.game.compact(np.frombuffer(b"".join(kept), space.dtype).reshape(-1, *space.shape))
        return as_rows(space, kept)

    def _packed(self, observation: Array) -> bytes:
        return (observation if self._cells is None else self._cells).tobytes()

    def _keep(self, observation: Any, info: dict[str, Any]) -> None:
        self.latest = self._packed(observation) if self.game else own_copy(observation)
        self.info = {
            "action_mask": self._actions and self._actions.legal(info.get("action_mask")),
            "is_success": info.get("is_success"),
        }


class _StepCounter(gym.Wrapper[Any, Any, Any, Any]):
    """Lies beneath a policy's own wrappers, to see that they change only what it observes."""

    def __init__(self, env: Env) -> None:
        super().__init__(env)
        self.seen: list[Any] = []

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        self.seen.append((action, bool(result[2] or result[3])))
        return result


class EnvEpisode:
    """It takes a new env, so that no wrapper carries anything over from another episode."""

    def __init__(self, env: Env, source: EnvSource, player: Player, seed: int, position: Any) -> None:
        source.reseed(env, seed)
        *outer, base = layers(env)
        if source.game and outer:  # a game's own rewards and actions are those beneath every wrapper
            self.log = outer[-1].env = MoveLog(base, source, position)
        else:
            self.log = env = MoveLog(env, source, position if source.game else None)
        env = wrapped(env, source.wrappers)
        self._counter = _StepCounter(env) if player.wrappers else None
        self.env, self._name = wrapped(self._counter or env, player.wrappers), player.name
        options = None if source.game else copy.deepcopy(position)
        self.observation, self.info = self.env.reset(seed=seed, options=options)
        self.terminated = self.truncated = self.is_over = False
        self._actions = (
            Actions(space) if isinstance(space := self.env.action_space, spaces.Discrete) else source.actions
        )
        self.log.begun = True
        if self._counter and self._counter.seen:
            raise self._meddling()

    def step(self, action: Any) -> None:
        self.observation, _, self.terminated, self.truncated, self.info = self.env.step(action)
        self.is_over = self.terminated or self.truncated
        if self._counter:
            seen, self._counter.seen = self._counter.seen, []
            if len(seen) != 1 or not np.array_equal(seen[0][0], action) or seen[0][1] != bool(self.is_over):
                raise self._meddling()

    def mask(self) -> Array | None:
        """From `info`, or else from the `action_masks` method that sb3-contrib uses."""
        space = self.env.action_space
        if "action_mask" in self.info or not self.env.has_wrapper_attr("action_masks"):
            legal = self._actions.legal(self.info.get("action_mask")) if self._actions else None
            return None if self._actions is None or legal is None else self._actions.mask(legal)
        if self.is_over:  # it only keeps its place in a recurrent policy's batch
            return np.ones(space.n, np.bool_) if isinstance(space, spaces.Discrete) else None
        return np.asarray(self.env.get_wrapper_attr("action_masks")(), np.bool_)

    def _meddling(self) -> UsageError:
        return UsageError(
            f"the wrappers of the policy {self._name!r} change its actions or its episodes, and may change "
            "only what it observes; give them to every policy, as compare(wrappers=)"
        )


def as_rows(space: spaces.Space[Any], items: Sequence[Any]) -> Array:
    """An array with a row for each item. Those that are not arrays, such as dicts, are kept as objects."""
    return np.array(items) if space.shape is not None else np.fromiter(items, object, len(items))


def own_copy(value: Any) -> Any:
    """An env or a policy may go on to change what it returned."""
    if type(value) is int:
        return value
    return value.copy() if isinstance(value, np.ndarray) else copy.deepcopy(value)
