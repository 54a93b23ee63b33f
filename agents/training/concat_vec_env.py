"""Two VecEnvs as one."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper


class ConcatVecEnv(VecEnvWrapper):
    """Two batches with equal spaces as one, as far as DQN needs."""

    def __init__(self, first: VecEnv, second: VecEnv) -> None:
        super().__init__(first)
        self._second = second
        self.num_envs += second.num_envs

    def seed(self, seed: Any = None) -> list[int | None]:
        """`seed` has an entry for each env."""
        return [*self.venv.seed(seed[: self.venv.num_envs]), *self._second.seed(seed[self.venv.num_envs :])]

    def reset(self) -> Any:
        return np.concatenate([self.venv.reset(), self._second.reset()])

    def step_async(self, actions: Any) -> None:
        self.venv.step_async(actions[: self.venv.num_envs])
        self._second.step_async(actions[self.venv.num_envs :])

    def step_wait(self) -> Any:
        steps: list[Any] = [self.venv.step_wait(), self._second.step_wait()]
        *arrays, (infos, more_infos) = zip(*steps, strict=True)
        return *(np.concatenate(pair) for pair in arrays), infos + more_infos
