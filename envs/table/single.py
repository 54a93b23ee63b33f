"""A model as a Gymnasium env. It steps states, and not beliefs, so what is hidden stays hidden."""

import copy
from typing import Any

import gymnasium as gym
import numpy as np

from pargym.tabular.model import Model


class TableEnv(gym.Env[Any, Any]):
    def __init__(self, model: Model) -> None:
        self._model, self._state, self._steps = model, 0, 0
        self.observation_space, self.action_space = copy.deepcopy(
            (model.observation_space, model.actions.space)
        )

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        super().reset(seed=seed)
        starts = self._model.states.starts
        self._state, self._steps = self.np_random.choice(len(starts), p=starts), 0
        return self._shown()

    def step(self, action: Any) -> Any:
        model, outcomes = self._model, self._model.outcomes
        assert outcomes is not None
        move = self._state * model.actions.count + model.actions.column(action)
        first, last = outcomes.bounds[move : move + 2]
        if first == last:
            raise model.unlisted_move()
        outcome = first + self.np_random.choice(last - first, p=outcomes.chances[first:last])
        self._state, self._steps = outcomes.following[outcome], self._steps + 1
        is_cut, is_final = bool(outcomes.truncated[self._state]), bool(model.states.terminal[self._state])
        terminated = (is_final and not is_cut) or self._steps == model.final_step
        truncated = is_cut or (self._steps == model.max_steps and self._steps != model.final_step)
        observation, info = self._shown()
        return observation, float(outcomes.rewards[outcome]), terminated, truncated, info

    def _shown(self) -> tuple[Any, dict[str, Any]]:
        model = self._model
        mask = model.actions.mask(model.states.legal[self._state]).astype(np.int8)
        return copy.deepcopy(model.observations[model.shown[self._state]]), {"action_mask": mask}
