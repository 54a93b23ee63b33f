"""`record_regret`, and its wrappers for Gymnasium's two interfaces."""

from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper

from pargym.errors import ArgumentError
from pargym.evaluation.regret.tracking import best_action, regret_tracker
from pargym.types import Array


def record_regret(env: Any, *, table: Any = None) -> Any:
    """Wrap an env so that its `info` says what each action lost, and which action is best next.

    An action's regret is the best return that could be had before it, less its reward and the best
    expected return after it, with no discount. It is 0 for a best move. `info` gains:

    - `regret`, after each step, for the action just taken;
    - `next_best_action`, after each step and reset, for the position just returned;
    - `episode_regret`, on an episode's last step: the sum of its regrets. It is withheld where 2048 is cut
      short, since the illegal moves that do that have no regret.

    Args:
        env: A Gymnasium Env or VectorEnv, or a Stable-Baselines3 VecEnv, of a game that has an exact
            solver. It may have wrappers, but those that change or repeat actions go outside this one.
        table: For any other env, what `tabulate` gave for it.

    Returns:
        A wrapper with the same interface as `env`.

    Raises:
        UsageError: There is no exact solver or table, the step limit stops a game's solver from finishing,
            or a wrapper inside changes the actions.
    """
    if isinstance(env, gym.Env):
        return RecordRegret(env, table)
    if isinstance(env, VectorEnv):
        return VectorRecordRegret(env, table)
    if hasattr(env, "step_wait"):
        from pargym.evaluation.regret.vec_env import VecRecordRegret  # it loads torch

        return VecRecordRegret(env, table)
    raise ArgumentError(
        f"record_regret wraps an env from gym.make, gym.make_vec or pargym.make_vec_env, got {env!r}"
    )


class RecordRegret(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """`record_regret` for a single env."""

    def __init__(self, env: gym.Env[Any, Any], table: Any = None) -> None:
        gym.utils.RecordConstructorArgs.__init__(
            self, _disable_deepcopy=True, **({} if table is None else {"table": table})
        )
        gym.Wrapper.__init__(self, env)
        self._tracker = regret_tracker(env, table, 1, restarts_at_once=False)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._tracker.look(observation, info)
        return observation, info | {"next_best_action": best_action(self._tracker.best_actions, 0)}

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        tracker = self._tracker
        tracker.before_step()
        observation, reward, terminated, truncated, info = self.env.step(action)
        info["regret"] = tracker.after_step(action, observation, info, terminated or truncated).item()
        info["next_best_action"] = best_action(tracker.best_actions, 0)
        if terminated or (truncated and not tracker.truncation_flatters):
            info["episode_regret"] = tracker.totals.item()
        return observation, reward, terminated, truncated, info


class VectorRecordRegret(VectorWrapper):
    """`record_regret` for a Gymnasium VectorEnv, in any autoreset mode."""

    def __init__(self, env: VectorEnv, table: Any = None) -> None:
        super().__init__(env)
        # Gymnasium's own batches share their metadata with their envs' class, so the attribute comes first.
        mode = getattr(env.unwrapped, "autoreset_mode", None) or env.metadata.get("autoreset_mode")
        self._tracker = regret_tracker(
            env, table, env.num_envs, restarts_at_once=mode is AutoresetMode.SAME_STEP
        )
        self._everyone = np.ones(env.num_envs, np.bool_)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        chosen = (options or {}).get("reset_mask", True)  # which the env may take out
        observations, infos = self.env.reset(seed=seed, options=options)
        self._tracker.look(observations, infos, chosen)
        _put(infos, "next_best_action", self._tracker.best_actions, self._everyone)
        return observations, infos

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Any]:
        tracker = self._tracker
        tracker.before_step()
        observations, rewards, terminated, truncated, infos = self.env.step(actions)
        regrets = tracker.after_step(actions, observations, infos, ended := terminated | truncated)
        _put(infos, "regret", regrets, self._everyone)
        _put(infos, "next_best_action", tracker.best_actions, self._everyone)
        if ended.any():
            summed = terminated if tracker.truncation_flatters else ended
            totals = np.where(summed, tracker.totals, 0.0)
            _put(infos, "episode_regret", totals, summed)
            if "final_info" in infos:
                _put(infos["final_info"], "regret", regrets.copy(), ended)
                _put(infos["final_info"], "episode_regret", totals.copy(), summed)
        return observations, rewards, terminated, truncated, infos


def _put(infos: Any, key: str, values: Array, present: Array) -> None:
    if isinstance(infos, list):  # after DictInfoToList
        for index in np.flatnonzero(present):
            infos[index][key] = values[index]
    else:
        infos[key], infos[f"_{key}"] = values, present.copy()
