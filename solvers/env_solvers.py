"""The solvers of an env that is not one of our games."""

import copy
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from pargym.envs.sources.source import EnvSource
from pargym.envs.sources.wrappers import wrapped
from pargym.errors import UsageError
from pargym.solvers.base import Random, Verdicts
from pargym.solvers.tabular.tabulation import has_usable_rules, tabulate_env
from pargym.types import Array


class EnvSolver(ABC):
    name: str
    samples = False

    @property
    def label(self) -> str:
        return self.name

    @abstractmethod
    def choose(self, states: Array, masks: Array | None, noise: Array) -> Any:
        """An action for each of `StepContext.states`. `noise` has a random word for each."""


class RandomActions(EnvSolver):
    """Uniform over the legal actions, or else whatever the action space samples."""

    name = Random.name
    samples = True

    def __init__(self, space: spaces.Space[Any]) -> None:
        self._space = copy.deepcopy(space)

    def choose(self, states: Array, masks: Array | None, noise: Array) -> Any:
        space = self._space
        if not isinstance(space, spaces.Discrete):
            return [self._sample(word) for word in noise.tolist()]
        if masks is None:
            return (noise % np.uint64(space.n)).astype(np.int64) + space.start
        ranks = (noise % masks.sum(axis=1).astype(np.uint64)).astype(np.int64)
        return (masks.cumsum(axis=1) > ranks[:, None]).argmax(axis=1) + space.start

    def _sample(self, word: int) -> Any:
        self._space.seed(word)
        return self._space.sample()


class ToyTextOptimal(EnvSolver):
    """Plays for the best return with no step limit. Of equally good moves it takes those that end soonest."""

    name = "optimal"

    def __init__(self, source: EnvSource) -> None:
        if (
            source.wrappers
            and wrapped(source.make(), source.wrappers).action_space != source.sample.action_space
        ):
            raise UsageError("the wrappers change the actions")
        if not has_usable_rules(source.sample):
            raise UsageError(f"the P of {source.id} describes it without its wrappers")
        table = tabulate_env(source.make, source.id, may_step=False)
        self._table = replace(table, mdp=replace(table.mdp, max_steps=None))
        self._table.plan.mean()

    def choose(self, states: Array, masks: Array | None, noise: Array) -> Array:
        return self._table.best_actions(self._rows(states), 0)

    def judge(self, states: Array, actions: Array) -> Verdicts:
        return self._table.judge(self._rows(states), 0, actions)

    def _rows(self, states: Array) -> list[int]:
        return [self._table.first_row(state, None) for state in states]
