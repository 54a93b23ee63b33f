"""Asking a player about positions outside any episode, as a table of the game does."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from pargym.envs.game import Game
from pargym.envs.sources.source import EnvSource
from pargym.envs.sources.wrappers import layers, wrapped
from pargym.errors import UsageError
from pargym.policies.player import Player, StepContext
from pargym.randomness.global_rng import preserved_global_rng
from pargym.rollouts.env_rollout import batched
from pargym.types import Array


def action_probabilities(where: Game | EnvSource, player: Player, observations: Array, masks: Array) -> Array:
    """The chance of each action at each of the env's own observations, which in a game are compact.

    A player that does not sample gives each row one 1. A function is taken to have no memory.
    """
    now = _Positions(EnvSource.of(where), player, observations, masks)
    with preserved_global_rng(), player.playing(now):
        chances = player.probabilities(now)
    if now.memory.get("state") is not None:
        raise _has_memory(player)
    return chances


class _Positions(StepContext):
    """Each position is the start of an episode."""

    def __init__(self, source: EnvSource, player: Player, own: Array, masks: Array) -> None:
        self._game, self._player, self._own, self._masks = source.game, player, own, masks
        super().__init__(np.arange(len(own)))
        first = 0 if source.game else getattr(source.sample.action_space, "start", 0)
        self.action_space = spaces.Discrete(masks.shape[1], start=first)
        self._space = None if source.game else source.sample.observation_space
        self._lenses: list[Any] = []
        if player.wrappers:
            base = _Spaces(source.make(player.encoding))
            self._lenses = list(layers(wrapped(base, player.wrappers)))[-2::-1]
        if player.has_memory or any(
            type(lens).step is not gym.ObservationWrapper.step for lens in self._lenses
        ):
            raise _has_memory(player)

    def states(self, rows: Array) -> Array:
        return self._own[rows]

    def observations(self, rows: Array) -> Any:
        seen = self._game.encode(self._own[rows], self._player.encoding) if self._game else self._own[rows]
        if not self._lenses:
            return seen if self._space is None else batched(self._space, list(seen))
        return batched(self._lenses[-1].observation_space, list(map(self._through_lenses, seen)))

    def observation(self, row: int) -> Any:
        seen = (
            self._game.encode(self._own[[row]], self._player.encoding)[0]
            if self._game
            else self._own[row : row + 1].tolist()[0]
            if self._own.ndim == 1
            else self._own[row].copy()
        )
        return self._through_lenses(seen)

    def masks(self, rows: Array) -> Array:
        return self._masks[rows].astype(np.bool_)

    def info(self, row: int) -> dict[str, Any]:
        return {"action_mask": self._masks[row].astype(np.int8)}

    def _through_lenses(self, observation: Any) -> Any:
        for lens in self._lenses:
            observation = lens.observation(observation)
        return observation


class _Spaces(gym.Env[Any, Any]):
    """An env's spaces without its state, so that a wrapper that reads the state fails, and is not misled."""

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        self.observation_space, self.action_space, self.spec = (
            env.observation_space,
            env.action_space,
            env.spec,
        )
        self.game = getattr(env.unwrapped, "game", None)


def _has_memory(player: Player) -> UsageError:
    return UsageError(
        f"{player.name} is recurrent or sees earlier frames, so that a position does not decide its action; "
        "use compare for it"
    )
