"""What the solvers of an env that is not one of our games share, and the one that every such env has."""

import copy
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space, iterate

from pargym.envs.sources.source import EnvSource
from pargym.envs.sources.wrappers import step_limits, wrapped
from pargym.randomness.streams import check_seed
from pargym.solvers.base import Random
from pargym.tabular.actions import Actions
from pargym.types import Array


class EnvSolver(ABC):
    name: str
    samples = False

    def __init__(self, source: EnvSource, seed: int | None = None) -> None:
        env = wrapped(source.make(), source.wrappers)
        self._action_space, self._observations = copy.deepcopy(
            (env.action_space, source.sample.observation_space)
        )
        self._actions = (
            Actions(env.action_space) if isinstance(env.action_space, spaces.Discrete) else source.actions
        )
        self._limit = min(step_limits(env), default=None)
        self._random = np.random.default_rng(None if seed is None else check_seed(seed))

    @property
    def label(self) -> str:
        return self.name

    @abstractmethod
    def choose(self, states: Array, masks: Array | None, noise: Array) -> Any:
        """An action for each of `StepContext.states`. `noise` has a random word for each."""

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[Array, Any]:
        """Stable-Baselines3's `predict`, for one observation or a batch. Pass its `state` on."""
        space = self._observations
        is_single = observation in space if space.shape is None else np.ndim(observation) == len(space.shape)
        seen = [observation] if is_single else list(iterate(batch_space(space), observation))
        masks = None if action_masks is None else np.reshape(action_masks, (len(seen), -1)) != 0
        starts = np.broadcast_to(state is None or (episode_start is not None and episode_start), len(seen))
        states = self._followed(seen, masks, state, starts)
        actions = np.asarray(self.choose(states, masks, self._random.bit_generator.random_raw(len(seen))))
        return actions[0, ...] if is_single else actions, None if self.samples else states

    def _followed(self, observations: list[Any], masks: Array | None, before: Any, starts: Array) -> Array:
        """The states, for `choose`. `before` has the last ones."""
        return np.empty((len(observations), 0))


class RandomActions(EnvSolver):
    """Uniform over the legal actions, or else whatever the action space samples."""

    name = Random.name
    samples = True

    def choose(self, states: Array, masks: Array | None, noise: Array) -> Any:
        actions = self._actions
        if actions is None or (actions.is_compound and masks is None) or actions.space != self._action_space:
            return [self._sample(word) for word in noise.tolist()]
        if masks is None:
            return actions.each((noise % np.uint64(actions.count)).astype(np.int64))
        legal = np.array(list(map(actions.legal, masks))) if actions.is_compound else masks
        ranks = (noise % legal.sum(axis=1).astype(np.uint64)).astype(np.int64)
        return actions.each((legal.cumsum(axis=1) > ranks[:, None]).argmax(axis=1))

    def _sample(self, word: int) -> Any:
        self._action_space.seed(word)
        return self._action_space.sample()
