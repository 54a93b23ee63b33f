"""A task's envs for Stable-Baselines3. Importing this loads torch."""

from typing import Any

from pargym.agents.vec_env import GameVecEnv
from pargym.envs.game import Game
from pargym.evaluation.benchmarking.budget import Budget
from pargym.evaluation.benchmarking.envs import TaskBatch
from pargym.types import Array


class TaskVecEnv(GameVecEnv):
    """What `Task.make_vec_env` gives."""

    def __init__(self, game: Game, n_envs: int, budget: Budget, salt: int) -> None:
        super().__init__(game, n_envs)
        self._budget, self._batch = budget, TaskBatch(self._batch, salt)
        self._batch.reseed([env.np_random_seed for env in self.envs])

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        result = super().step_wait()
        self._budget.spend(self.num_envs)
        return result
