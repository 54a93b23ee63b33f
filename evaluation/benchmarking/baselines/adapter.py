"""Stable-Baselines3 on any task. It needs actions that count from 0, and frames to stack must be arrays."""

from contextlib import closing
from typing import Any

from gymnasium.spaces import Box, Discrete
from gymnasium.wrappers import FlattenObservation, TransformAction
from sb3_contrib import MaskablePPO

from pargym.envs.sources.wrappers import Env, Wrapper, wrapped
from pargym.evaluation.benchmarking.task import Task
from pargym.evaluation.benchmarking.vec_env import separate_envs
from pargym.policies.settings import Policy


class Adapter:
    """Flattens observations that are not arrays, and shifts actions. Our own games need neither."""

    def __init__(self, task: Task) -> None:
        with closing(task.make()) as env:
            seen, actions = env.observation_space, env.action_space
        self._task = task
        self._first_action = int(actions.start) if isinstance(actions, Discrete) else 0
        self._wrappers: list[Wrapper] = [] if isinstance(seen, Box) and seen.shape else [FlattenObservation]

    def make_vec_env(self, n_envs: int) -> Any:
        if self._wrappers or self._first_action:
            return separate_envs(self._make, n_envs)
        return self._task.make_vec_env(n_envs)

    def policy(self, model: Any, frames: int | None) -> Any:
        """The model as it plays the task's own env."""
        policy = _Shifted(model, self._first_action) if self._first_action else model
        return (
            Policy(policy, frame_stack=frames, wrappers=self._wrappers)
            if frames or self._wrappers
            else policy
        )

    def _make(self) -> Env:
        env: Any = wrapped(self._task.make(), self._wrappers)
        if first := self._first_action:
            return TransformAction(env, lambda action: first + action, Discrete(env.action_space.n))
        return env


class _Shifted:
    def __init__(self, model: Any, first_action: int) -> None:
        self._predict, self._first_action = model.policy.predict, first_action
        self._takes_masks = isinstance(model, MaskablePPO)

    def predict(self, observation: Any, action_masks: Any = None, **settings: Any) -> tuple[Any, None]:
        if self._takes_masks:
            settings["action_masks"] = action_masks
        return self._first_action + self._predict(observation, **settings)[0], None
