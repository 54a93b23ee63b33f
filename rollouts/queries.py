"""Asking a player about positions outside any episode, as a table of the game does."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from pargym.envs.game import Game
from pargym.errors import UsageError
from pargym.policies.deciders import LonePredictDecider, SamplingDecider, decider_class
from pargym.policies.player import Player, StochasticPolicy
from pargym.policies.sb3 import introspection
from pargym.policies.sb3.preprocessing import Preprocessor
from pargym.randomness.global_rng import preserved_global_rng
from pargym.rollouts.arena import Arena, layers, wrapped
from pargym.rollouts.gym_envs import batched
from pargym.solvers.base import Random
from pargym.types import Array


def action_probabilities(where: Game | Arena, player: Player, observations: Array, masks: Array) -> Array:
    """The chance of each action at each of the env's own observations, which in a game are compact.

    A player that does not sample gives each row one 1. A function is taken to have no memory.
    """
    now, kind = _Positions(Arena.of(where), player, observations, masks), decider_class(player)
    if player.solver and player.solver.name == Random.name:
        return masks / masks.sum(axis=1, keepdims=True)
    if player.talks:
        raise UsageError(
            f"{player.name} would be asked about every position; use compare for a language model"
        )
    if kind is LonePredictDecider or (player.solver and player.samples):
        raise UsageError(f"{player.name} samples, and does not tell its probabilities; use compare for it")
    decider = kind(player, len(observations))
    with preserved_global_rng():
        if isinstance(decider, SamplingDecider):
            chances, memory = decider.chances(now, now.live, now.preprocessed())
        else:
            chances, memory = np.eye(masks.shape[1])[decider.decide(now)], getattr(decider, "memory", None)
    if memory is not None:
        raise _has_memory(player)
    return chances


def preferences(game: Game, player: Player, compact: Array) -> tuple[str, Array] | None:
    """What a policy thinks of each action at one position: "probabilities" or "values", where it can say."""
    policy = player.policy
    tells = hasattr(policy, "preferences")
    model = getattr(policy, "model", None) if isinstance(policy, StochasticPolicy) and not tells else policy
    if not (tells or introspection.is_stock_model(model)):
        return None
    masks = game.masks(compact)
    try:
        seen = _Positions(Arena.of(game), player, compact[None], masks).preprocessed()
    except (UsageError, AttributeError):  # it has memory, or its wrappers read more than the observation
        return None
    if tells:
        return policy.preferences(seen[0]) or ("", np.empty(0))  # None would pass for no such method
    scores, _ = introspection.action_scores(model, seen)
    legal = masks | (not player.masks or "action_masks" not in player.parameters)
    if introspection.learnt_values(model):
        return "values", np.where(legal, scores, -np.inf)[0]
    return "probabilities", introspection.sampling_chances(model, scores, legal)[0]


class _Positions:
    """A `StepContext` in which each position is the start of an episode."""

    step = 0

    def __init__(self, arena: Arena, player: Player, own: Array, masks: Array) -> None:
        self._game, self._player, self._own, self._masks = arena.game, player, own, masks
        self.live = np.arange(len(own))
        self.seeds = self.live.astype(np.uint64)
        self.action_space: spaces.Space[Any] = spaces.Discrete(masks.shape[1])
        self._lenses: list[Any] = []
        if player.wrappers:
            base = _Spaces(arena.make(player.encoding))
            self._lenses = list(layers(wrapped(base, player.wrappers)))[-2::-1]
        if player.has_memory or any(
            type(lens).step is not gym.ObservationWrapper.step for lens in self._lenses
        ):
            raise _has_memory(player)

    def own_observations(self, rows: Array) -> Array:
        return self._own[rows]

    def observations(self, rows: Array) -> Any:
        seen = self._game.encode(self._own[rows], self._player.encoding) if self._game else self._own[rows]
        if not self._lenses:
            return seen
        return batched(self._lenses[-1].observation_space, list(map(self._through_lenses, seen)))

    def observation(self, row: int) -> Any:
        seen = (
            self._game.encode(self._own[[row]], self._player.encoding)[0]
            if self._game
            else self._own.item(row)
        )
        return self._through_lenses(seen)

    def preprocessed(self) -> Any:
        return Preprocessor(self._player, len(self.live))(self.live, self.observations(self.live))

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
