"""A task's envs and callback for Stable-Baselines3. Importing this loads torch."""

from collections.abc import Callable
from typing import Any

from pargym.evaluation.benchmarking.budget import Budget
from pargym.evaluation.tracking.callback import TrackerCallback


def separate_envs(make: Callable[[], Any], n_envs: int) -> Any:
    """A VecEnv of an env that the compiled batch cannot play."""
    from stable_baselines3.common.monitor import Monitor
    from stable_baselines3.common.vec_env import DummyVecEnv

    return DummyVecEnv([lambda: Monitor(make())] * n_envs)


class TaskCallback(TrackerCallback):
    """Records the curve, and ends the learning just before a step would pass the budget's allowance."""

    def __init__(self, record: Callable[[Any], Any], every: int, budget: Budget, notes: list[str]) -> None:
        super().__init__(lambda policy, _step: record(policy), every)
        self._budget, self._notes = budget, notes

    def _on_step(self) -> bool:
        model, now = self.model, self.locals
        # At the end of its last rollout the model stops by itself, after an update that it should not lose.
        ends_rollout = now.get("n_steps", 0) + 1 == now.get("n_rollout_steps")
        if ends_rollout and model.num_timesteps >= now["total_timesteps"]:
            return True
        if self._budget.spent + model.n_envs <= self._budget.limit:
            return True
        if not model._n_updates:
            self._notes.append(
                "The budget ended before the model's first update, so it is scored untrained; lower "
                "n_steps (or learning_starts), or use fewer envs."
            )
        return False
