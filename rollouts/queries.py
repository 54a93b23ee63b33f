"""Asking a player about positions outside any episode, as a table of the game does."""

from typing import Any

import gymnasium as gym
import numpy as np

from pargym.envs.sources.source import EnvSource
from pargym.envs.sources.wrappers import layers, wrapped
from pargym.errors import UsageError
from pargym.policies.player import Player, StepContext
from pargym.randomness.global_rng import preserved_global_rng
from pargym.rollouts.env_episode import own_copy
from pargym.rollouts.env_rollout import batched
from pargym.tabular.actions import Actions
from pargym.tabular.model import Model
from pargym.types import Array


def action_probabilities(source: EnvSource, player: Player, model: Model, rows: Array) -> Array:
    """The chance of each action in each of the model's rows. A player that does not sample gives one 1."""
    now = Positions(source, player, model, rows)
    with preserved_global_rng(), player.playing(now):
        return now.probabilities()


def overruled_chances(source: EnvSource, player: Player, model: Model, rows: Array) -> Array:
    """The chance in each of the rows that the masks overrule the player's first choice."""
    now = Positions(source, player, model, rows)
    now.overruled = chances = np.zeros(len(rows))
    with preserved_global_rng(), player.playing(now):
        now.probabilities()
    return chances


class Positions(StepContext):
    """Each of a model's rows as the start of an episode."""

    def __init__(self, source: EnvSource, player: Player, model: Model, rows: Array) -> None:
        super().__init__(np.arange(len(rows)))
        self._game, self._player, self._space = source.game, player, model.observation_space
        self._own = model.observations.take(model.rows.shown[rows])
        self._masks, self.action_space = model.actions.mask(model.rows.mdp.legal[rows]), model.actions.space
        self.table_rows, self._legal = rows, model.rows.mdp.legal[rows]
        self._wrappers: list[Any] = []
        if player.wrappers:
            base = _Spaces(source.make(player.encoding))
            self._wrappers = list(layers(wrapped(base, player.wrappers)))[-2::-1]
        if player.has_memory or any(
            type(each).step is not gym.ObservationWrapper.step for each in self._wrappers
        ):
            raise _has_memory(player)

    def probabilities(self) -> Array:
        """The player's, in the live rows."""
        chances = self._player.probabilities(self)
        if self.memory.get("state") is not None:
            raise _has_memory(self._player)
        return chances

    def states(self, rows: Array) -> Array:
        return self._own[rows]

    def observations(self, rows: Array) -> Any:
        if self._game and not self._wrappers:
            return self._game.encode(self._own[rows], self._player.encoding)
        space = self._wrappers[-1].observation_space if self._wrappers else self._space
        return batched(space, list(map(self.observation, rows.tolist())))

    def observation(self, row: int) -> Any:
        if self._game:
            seen = self._game.encode(self._own[[row]], self._player.encoding)[0]
        else:
            seen = own_copy(self._own[row])  # A policy may write to what it is given.
        for wrapper in self._wrappers:
            seen = wrapper.observation(seen)
        return seen

    def masks(self, rows: Array) -> Array:
        return self._masks[rows].astype(np.bool_)

    def legal(self, rows: Array, actions: Actions) -> Array:
        return self._legal[rows]

    def info(self, row: int) -> dict[str, Any]:
        return {"action_mask": self._masks[row].astype(np.int8)}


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
