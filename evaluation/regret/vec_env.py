"""`record_regret` for Stable-Baselines3's interface."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvWrapper

from pargym.evaluation.regret.tracking import best_action, regret_tracker
from pargym.types import Array


class VecRecordRegret(VecEnvWrapper):
    """A step that ends an episode returns the next one's start, so `next_best_action` is for that."""

    def __init__(self, venv: VecEnv, table: Any = None) -> None:
        super().__init__(venv)
        self._tracker = regret_tracker(venv, table, venv.num_envs, restarts_at_once=True)
        self._actions: Any = None

    def reset(self) -> Any:
        observations = self.venv.reset()
        self._tracker.look(observations, self.unwrapped.reset_infos)
        self._mark_resets(np.arange(self.num_envs))
        return observations

    def step_async(self, actions: Array) -> None:
        self._tracker.before_step()
        self._actions = actions
        self.venv.step_async(actions)

    def step_wait(self) -> tuple[Any, Array, Array, list[dict[str, Any]]]:
        observations, rewards, dones, infos = self.venv.step_wait()
        tracker = self._tracker
        ended, latest = np.flatnonzero(dones), list(infos)
        for index in ended.tolist():
            latest[index] = self.unwrapped.reset_infos[index]
        regrets = tracker.after_step(self._actions, observations, latest, dones)
        for info, regret, best in zip(infos, regrets.tolist(), tracker.best_actions.tolist(), strict=True):
            info["regret"], info["next_best_action"] = regret, best
        for index in ended.tolist():
            if not (tracker.truncation_flatters and infos[index].get("TimeLimit.truncated")):
                infos[index]["episode_regret"] = tracker.totals.item(index)
        self._mark_resets(ended)
        return observations, rewards, dones, infos

    def _mark_resets(self, restarted: Array) -> None:
        self.reset_infos = self.unwrapped.reset_infos  # a VecEnvWrapper's own stay empty
        for index in restarted.tolist():
            self.reset_infos[index]["next_best_action"] = best_action(self._tracker.best_actions, index)
