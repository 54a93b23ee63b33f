"""Recording a learning curve from inside Stable-Baselines3's `learn`. Importing this loads torch."""

from collections.abc import Callable
from typing import Any

from pargym.errors import integer, require
from pargym.policies.settings import Policy

require("train", "stable_baselines3")

from stable_baselines3.common.callbacks import BaseCallback  # noqa: E402
from stable_baselines3.common.vec_env import VecFrameStack, unwrap_vec_wrapper  # noqa: E402

_POINTS = 20


class TrackerCallback(BaseCallback):
    """Calls `record(policy, step)` at the start, at the end, and after an update once `every` steps pass."""

    def __init__(self, record: Callable[[Any, int], Any], every: int | None) -> None:
        super().__init__()
        self._record = record
        self._every = None if every is None else integer("every", every, 1)
        self._last: int | None = None

    def _on_rollout_start(self) -> None:
        every = self._every or max(1, self.locals["total_timesteps"] // _POINTS)
        if self._last is None or self.model.num_timesteps // every != self._last // every:
            self._measure()

    def _on_step(self) -> bool:
        return True

    def _on_training_end(self) -> None:
        if self.model.num_timesteps != self._last:
            self._measure()

    def _measure(self) -> None:
        """The model is shown its observations as in training: normalised and stacked, if they were."""
        self._last, seen = self.model.num_timesteps, dict[str, Any](normalize=None)
        if (normalizer := self.model.get_vec_normalize_env()) and normalizer.norm_obs:
            seen["normalize"] = normalizer
        if stacker := unwrap_vec_wrapper(self.training_env, VecFrameStack):
            seen["frame_stack"] = stacker.stacked_obs.n_stack
        self._record(Policy(self.model, **seen), self._last)
