"""A task's Gymnasium envs: the usual ones, but counted, seeded apart, and kept to the env's own starts.

Each has the attribute `in_benchmark`, by which `tabulate` and `compare` know to refuse it.
"""

from typing import Any, NoReturn

import gymnasium as gym
import numpy as np

from pargym.envs.batch import Batch, Options
from pargym.envs.game import Game
from pargym.envs.single import GameEnv
from pargym.envs.vector import GameVectorEnv
from pargym.errors import UsageError
from pargym.evaluation.benchmarking.budget import Budget
from pargym.randomness.seeds import TRAINING_SEED
from pargym.randomness.streams import check_seed, hashed
from pargym.tabular.actions import Actions
from pargym.types import Array


def _refuse(*_args: Any, **_kwargs: Any) -> NoReturn:
    """Choosing where an episode starts would make the task an easier one."""
    raise UsageError("a task's episodes begin at the env's own starts: no position, state or starts")


def _training_seeds(words: Array, salt: int) -> Array:
    """No evaluation uses these, and they differ from run to run."""
    return hashed(words, salt) | np.uint64(TRAINING_SEED)


class TaskBatch(Batch):
    """Takes the place of a new env's batch. Every way to seed an env or to place it passes through here."""

    def __init__(self, batch: Batch, salt: int) -> None:
        vars(self).update(vars(batch))
        self._salt = salt

    restore = set_states = set_starts = _refuse

    def _given_position(self, options: Options) -> None:
        if super()._given_position(options) is not None:
            _refuse()

    def _streams(self, seeds: Any) -> tuple[Any, Array]:
        seeded, words = super()._streams(seeds)
        return seeded, hashed(_training_seeds(words, self._salt))


class TaskEnv(GameEnv):
    """What `Task.make` gives."""

    def __init__(self, game: Game, budget: Budget, salt: int) -> None:
        super().__init__(game.id, **game.options())
        self._budget, self._batch = budget, TaskBatch(self._batch, salt)
        self.in_benchmark = True
        self._seed_afresh()
        self._bind()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        result = super().step(action)
        self._budget.spend(1)
        return result


class TaskVectorEnv(GameVectorEnv):
    """What `Task.make_vec` gives."""

    def __init__(self, game: Game, num_envs: int, budget: Budget, salt: int, **settings: Any) -> None:
        super().__init__(game.id, num_envs, **settings, **game.options())
        self._budget, self._batch = budget, TaskBatch(self._batch, salt)
        self.in_benchmark = True
        self._seed_afresh()

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        moving = self.num_envs - self._batch.ended  # the others spend this step on their reset
        result = super().step(actions)
        self._budget.spend(moving)
        return result


class TaskWrapper(gym.Wrapper[Any, Any, Any, Any]):
    """Makes any other env a task's. `number` is its place among the run's envs."""

    def __init__(self, env: gym.Env[Any, Any], budget: Budget, salt: int, number: int) -> None:
        super().__init__(env)
        self._budget, self._salt, self._info = budget, salt, dict[str, Any]()
        self._first_seed: int | None = TRAINING_SEED + number  # if the method gives none
        vars(env.unwrapped)["in_benchmark"] = True

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        if options:
            _refuse()
        seed, self._first_seed = self._first_seed if seed is None else check_seed(seed), None
        mixed = None if seed is None else _training_seeds(hashed(seed), self._salt).item()
        observation, self._info = self.env.reset(seed=mixed)
        return observation, self._info

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        self._info = result[-1]
        self._budget.spend(1)
        return result

    def action_masks(self) -> Array:
        """What `MaskablePPO` asks for. In an env that tells of no masks, every action is legal."""
        if self.env.has_wrapper_attr("action_masks"):
            return self.env.get_wrapper_attr("action_masks")()
        is_discrete = isinstance(self.action_space, gym.spaces.Discrete)
        mask = Actions(self.action_space).legal(self._info.get("action_mask")) if is_discrete else None
        return np.ones(gym.spaces.flatdim(self.action_space), np.bool_) if mask is None else mask
