"""VecEnv wrappers for the Stable-Baselines3 learners."""

from typing import Any

import numpy as np
import torch
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper


class Joined(VecEnvWrapper):
    """Two batches with equal spaces as one, as far as training needs."""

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

    def env_method(self, method_name: str, *args: Any, **kwargs: Any) -> list[Any]:
        return self.venv.env_method(method_name) + self._second.env_method(method_name)


class Bootstrapped(VecEnvWrapper):
    """Adds the value of what follows a time limit to the last reward, for all envs in one call.

    PPO does the same with a call for each env, which costs more than a whole short episode.
    """

    def __init__(self, envs: VecEnv, model: Any) -> None:
        super().__init__(envs)
        self._policy, self._gamma = model.policy, model.gamma

    def reset(self) -> Any:
        return self.venv.reset()

    def step_wait(self) -> Any:
        observations, rewards, dones, infos = self.venv.step_wait()
        if cut := [index for index in np.flatnonzero(dones) if infos[index].pop("TimeLimit.truncated")]:
            finals, _ = self._policy.obs_to_tensor(np.stack([infos[i]["terminal_observation"] for i in cut]))
            with torch.no_grad():
                rewards[cut] += self._gamma * self._policy.predict_values(finals).cpu().numpy().ravel()
        return observations, rewards, dones, infos
