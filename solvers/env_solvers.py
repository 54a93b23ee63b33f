"""The solvers of an env that is not one of our games."""

import contextlib
import copy
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from gymnasium import spaces

from pargym.envs.sources.source import EnvSource
from pargym.envs.sources.wrappers import changes_to, wrapped
from pargym.errors import UsageError
from pargym.solvers.base import Random, Verdicts, verdicts
from pargym.solvers.tabular.optimum import optimal_values, quickest_best_actions
from pargym.solvers.tabular.toy_text import ToyText, has_rules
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


def read_toy_text(source: EnvSource, *, from_anywhere: bool = False) -> ToyText:
    if not has_rules(source.sample):
        raise UsageError(
            "tabulate takes a pargym game, or an env with Discrete spaces from 0 and a table P as "
            f"Gymnasium's toy-text envs have; {source.id} is neither"
        )
    if changes := [change for change in changes_to(source.sample) if "max_episode_steps" not in change]:
        raise UsageError(f"the P of {source.id} describes it without its {', '.join(changes)}")
    with contextlib.closing(source.make()) as env:
        return ToyText(env.unwrapped, source.id, source.step_limit, from_anywhere=from_anywhere)


class ToyTextOptimal(EnvSolver):
    """Plays for the best return with no step limit. Of equally good moves it takes those that end soonest."""

    name = "optimal"

    def __init__(self, source: EnvSource) -> None:
        if (
            source.wrappers
            and wrapped(source.make(), source.wrappers).action_space != source.sample.action_space
        ):
            raise UsageError("the wrappers change the actions")
        self._table = read_toy_text(source, from_anywhere=True)
        mdp = self._table.mdp
        self._values = mdp.action_values(optimal_values(mdp, 1), 1)
        self._best_actions = quickest_best_actions(mdp, self._values)

    def choose(self, states: Array, masks: Array | None, noise: Array) -> Array:
        return self._best_actions[self._table.find(states)]

    def judge(self, states: Array, actions: Array) -> Verdicts:
        rows = self._table.find(states)
        found = verdicts(self._values[rows], self._table.mdp.legal[rows], actions)
        return found._replace(best_actions=self._best_actions[rows])
