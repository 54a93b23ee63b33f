"""Gymnasium envs side by side, for what the compiled batch cannot play: wrappers, and other people's envs."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import concatenate, create_empty_array

from pargym.envs.game import Position
from pargym.errors import UsageError
from pargym.policies.player import Player
from pargym.rollouts.arena import Arena, Env, layers, wrapped
from pargym.types import Array


class Move(NamedTuple):
    step: int
    observation: Any  # before it
    action: Any
    reward: float
    illegal: bool


class Recorder(gym.Wrapper[Any, Any, Any, Any]):
    """Lies beneath the wrappers, and notes what really reaches the env. A game's observations are compact."""

    def __init__(self, env: Env, arena: Arena, position: Position | None) -> None:
        super().__init__(env)
        self._game, self._position = arena.game, position
        self.moves: list[Move] = []  # not yet collected
        self.steps, self.begun = 0, False
        self.observation: Any = None
        self.info: dict[str, Any] = {}

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        observation, info = self.env.reset(seed=seed, options=options)
        if self._position is not None:
            base: Any = self.unwrapped
            given = {"cells": self._position.cells.tolist(), "scalars": self._position.scalars}
            observation, info = base.set_state(base.get_state() | given, seed)
        if not self.begun:  # a wrapper may reset and step to learn its spaces
            self.moves, self.steps = [], 0
        self._keep(observation, info)
        return observation, info

    def step(self, action: Any) -> Any:
        observation, reward, terminated, truncated, info = self.env.step(action)
        mask = mask_in(self.info, self.action_space)
        illegal = mask is not None and not mask[int(action) - getattr(self.action_space, "start", 0)]
        self.moves.append(Move(self.steps, self.observation, np.array(action), float(reward), illegal))
        self.steps += 1
        self._keep(observation, info)
        return observation, reward, terminated, truncated, info

    def _keep(self, observation: Any, info: dict[str, Any]) -> None:
        self.observation = self._game.compact(observation)[0] if self._game else copy.deepcopy(observation)
        self.info = {key: copy.copy(info[key]) for key in ("action_mask", "is_success") if key in info}


class _Witness(gym.Wrapper[Any, Any, Any, Any]):
    """Lies beneath a policy's own wrappers, to see that they change only what it observes."""

    def __init__(self, env: Env) -> None:
        super().__init__(env)
        self.seen: list[Any] = []

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        self.seen.append((action, bool(result[2] or result[3])))
        return result


class GymEpisode:
    """One episode in an env of its own, so that no wrapper carries anything over from another."""

    def __init__(self, arena: Arena, player: Player, seed: int, position: Any) -> None:
        env, ours = arena.make(player.encoding), isinstance(position, Position)
        *outer, base = layers(env)
        if arena.game and outer:  # a game's own rewards and actions are those beneath every wrapper
            self.recorder = outer[-1].env = Recorder(base, arena, position)  # type: ignore[attr-defined]
        else:
            self.recorder = env = Recorder(env, arena, position if ours else None)
        env = wrapped(env, arena.wrappers)
        self._witness = _Witness(env) if player.wrappers else None
        self.env, self._name = wrapped(self._witness or env, player.wrappers), player.name
        self.observation, self.info = self.env.reset(
            seed=seed, options=None if ours else copy.deepcopy(position)
        )
        self.terminated = self.truncated = False
        self.recorder.begun = True
        if self._witness and self._witness.seen:
            raise self._meddling()

    def step(self, action: Any) -> None:
        self.observation, _, self.terminated, self.truncated, self.info = self.env.step(action)
        if self._witness:
            seen, self._witness.seen = self._witness.seen, []
            if len(seen) != 1 or not np.array_equal(seen[0][0], action) or seen[0][1] != self.is_over:
                raise self._meddling()
        if self.is_over:
            self.env.close()

    @property
    def is_over(self) -> bool:
        return bool(self.terminated or self.truncated)

    def mask(self) -> Array | None:
        """From `info`, or else from the `action_masks` method that sb3-contrib uses."""
        space = self.env.action_space
        if "action_mask" in self.info or not self.env.has_wrapper_attr("action_masks"):
            return mask_in(self.info, space)
        if self.is_over:  # it is closed, and only keeps its place in a recurrent policy's batch
            return np.ones(space.n, np.bool_) if isinstance(space, spaces.Discrete) else None
        return np.asarray(self.env.get_wrapper_attr("action_masks")(), np.bool_)

    def _meddling(self) -> UsageError:
        return UsageError(
            f"the wrappers of the policy {self._name!r} change its actions or its episodes, and may change "
            "only what it observes; give them to every policy, as compare(wrappers=)"
        )


def mask_in(info: dict[str, Any], space: spaces.Space[Any]) -> Array | None:
    """`info["action_mask"]` as booleans, if it has one entry for each action."""
    mask = info.get("action_mask")
    if mask is None or not isinstance(space, spaces.Discrete) or np.shape(mask) != (space.n,):
        return None
    return np.asarray(mask) != 0


def batched(space: spaces.Space[Any], items: Sequence[Any]) -> Any:
    """Observations or actions as one batch, as a vector env gives them."""
    if space.shape is not None:
        return np.array(items)
    empty: Any = create_empty_array(space, len(items))
    return concatenate(space, items, empty)


def as_rows(space: spaces.Space[Any], items: Sequence[Any]) -> Array:
    """An array with a row for each item. Those that are not arrays, such as dicts, are kept as objects."""
    return np.array(items) if space.shape is not None else np.fromiter(items, object, len(items))
