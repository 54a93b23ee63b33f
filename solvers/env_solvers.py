"""The solvers of an env that is not one of our games."""

import copy
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space, iterate

from pargym.envs.sources.source import EnvSource
from pargym.envs.sources.wrappers import step_limits, wrapped
from pargym.errors import ArgumentError, UsageError
from pargym.randomness.streams import check_seed
from pargym.solvers.base import Random, Verdicts
from pargym.solvers.tabular.tabulation import Tabulation, tabulate_env
from pargym.types import Array


class EnvSolver(ABC):
    name: str
    samples = False

    def __init__(self, source: EnvSource, seed: int | None = None) -> None:
        env = wrapped(source.make(), source.wrappers)
        self._actions, self._observations = copy.deepcopy((env.action_space, source.sample.observation_space))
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
        return actions[0, ...] if is_single else actions, None if self.samples else np.c_[states, actions]

    def _followed(self, observations: list[Any], masks: Array | None, before: Any, starts: Array) -> Array:
        """The states, for `choose`. `before` has the last ones, each with the action taken."""
        return np.empty((len(observations), 0))


class RandomActions(EnvSolver):
    """Uniform over the legal actions, or else whatever the action space samples."""

    name = Random.name
    samples = True

    def choose(self, states: Array, masks: Array | None, noise: Array) -> Any:
        space = self._actions
        if not isinstance(space, spaces.Discrete):
            return [self._sample(word) for word in noise.tolist()]
        if masks is None:
            return (noise % np.uint64(space.n)).astype(np.int64) + space.start
        ranks = (noise % masks.sum(axis=1).astype(np.uint64)).astype(np.int64)
        return (masks.cumsum(axis=1) > ranks[:, None]).argmax(axis=1) + space.start

    def _sample(self, word: int) -> Any:
        self._actions.seed(word)
        return self._actions.sample()


class TableOptimal(EnvSolver):
    """The best play within the step limit, by the env's table. A state is a row and the steps so far."""

    name = "optimal"

    def __init__(self, source: EnvSource, seed: int | None = None) -> None:
        super().__init__(source, seed)
        if self._actions != source.sample.action_space:
            raise UsageError(f"the wrappers change the actions of {source.id}, so that optimal cannot play")
        if source.table is None:
            source.table = tabulate_env(source.make, source.id)
        if self._limit and self._limit < (
            source.table.mdp.max_steps or np.inf
        ):  # one of `wrappers` is shorter
            source.table = replace(source.table, mdp=replace(source.table.mdp, max_steps=self._limit))
        self.table: Tabulation = source.table
        self._first = min(source.action_names())
        self.table.plan.mean()  # refuses now if the best play has no bound

    def choose(self, states: Array, masks: Array | None, noise: Array) -> Array:
        return self.table.best_actions(*states.T) + self._first

    def values_in(self, states: Array) -> Array:
        return self.table.action_values(*states.T)

    def judge(self, states: Array, actions: Array) -> Verdicts:
        found = self.table.judge(states[:, 0], states[:, 1], actions - self._first)
        return found._replace(best_actions=found.best_actions + self._first)

    def _followed(self, observations: list[Any], masks: Array | None, before: Any, starts: Array) -> Array:
        states = np.zeros((len(observations), 2), np.int64)
        for k, seen in enumerate(observations):
            mask = None if masks is None else masks[k]
            try:
                if starts[k]:
                    states[k, 0] = self.table.first_row(seen, mask)
                    continue
            except UsageError as error:
                # evaluate_policy goes on marking a start in an env that has played its share.
                if before is None:
                    raise UsageError(
                        f"{error}; or within an episode, pass on the state that predict gave"
                    ) from None
            row, steps, action = before[k]
            states[k] = self.table.next_row(row, action - self._first, seen, mask, None), steps + 1
        return states


ENV_SOLVERS: dict[str, type[EnvSolver]] = {solver.name: solver for solver in (RandomActions, TableOptimal)}


def make_env_solver(name: str, source: EnvSource, seed: int | None = None, **settings: Any) -> EnvSolver:
    """Naming `optimal` gives the source its table, if it has none."""
    if name not in ENV_SOLVERS:
        raise UsageError(f"{source.id} has no solver {name!r}; choose from {', '.join(ENV_SOLVERS)}")
    for key in settings:
        raise ArgumentError(f"{name} has no setting {key!r}; it takes none")
    return ENV_SOLVERS[name](source, seed)
