"""A task's Gymnasium envs: the usual ones, but counted, seeded apart, and kept to the env's own starts.

Each has the attribute `in_benchmark`, by which `tabulate` and `compare` know to refuse it.
"""

from typing import Any, NoReturn, TypeVar

import gymnasium as gym
import numpy as np

from pargym.envs.base_batch import BaseBatch, Options
from pargym.envs.batch import Batch
from pargym.envs.engine import Outputs
from pargym.envs.game import Game
from pargym.envs.single import GameEnv
from pargym.envs.table.batch import TableBatch
from pargym.errors import UsageError
from pargym.evaluation.benchmarking.budget import Budget
from pargym.randomness.seeds import TRAINING_SEED
from pargym.randomness.streams import check_seed, hashed
from pargym.tabular.actions import Actions
from pargym.types import Array

E = TypeVar("E")


def _refuse(*_args: Any, **_kwargs: Any) -> NoReturn:
    """Choosing where an episode starts would make the task an easier one."""
    raise UsageError("a task's episodes begin at the env's own starts: no position, state or starts")


def _training_seeds(words: Array, salt: int) -> Array:
    """No evaluation uses these, and they differ from run to run."""
    return hashed(words, salt) | np.uint64(TRAINING_SEED)


class _TasksOwn(BaseBatch):
    """Takes the place of a new env's batch. Every way to seed, place or step a batch passes through here."""

    def __init__(self, batch: BaseBatch, budget: Budget, salt: int) -> None:
        vars(self).update(vars(batch))
        self._budget, self._salt = budget, salt

    def step(self, actions: Any) -> Outputs:
        moving = self.size - self.ended  # the others spend this step on their reset
        outputs = super().step(actions)
        self._budget.spend(moving)
        return outputs

    def _given_position(self, options: Options) -> None:
        if super()._given_position(options) is not None:
            _refuse()

    def _streams(self, seeds: Any) -> tuple[Any, Array]:
        seeded, words = super()._streams(seeds)
        return seeded, hashed(_training_seeds(words, self._salt))


class _GameBatch(_TasksOwn, Batch):
    restore = set_states = set_starts = _refuse


class _TableBatch(_TasksOwn, TableBatch):
    pass


def as_tasks_own(envs: E, budget: Budget, salt: int) -> E:
    """Make a new compiled env, or a batch in either interface, a task's."""
    held = vars(envs)
    kind = _GameBatch if isinstance(held["_batch"], Batch) else _TableBatch
    held.update(_batch=kind(held["_batch"], budget, salt), in_benchmark=True)
    slots = held.get("envs")  # which only a VecEnv has
    held["_batch"].reseed([env.np_random_seed for env in slots] if slots else held["_np_random_seed"])
    return envs


class TaskEnv(GameEnv):
    """What `Task.make` gives."""

    def __init__(self, game: Game, budget: Budget, salt: int) -> None:
        super().__init__(game.id, **game.options())
        self._budget = budget
        as_tasks_own(self, budget, salt)
        self._bind()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        result = super().step(action)
        self._budget.spend(1)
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
