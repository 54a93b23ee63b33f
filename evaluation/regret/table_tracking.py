"""Judging the moves of any other running env, by following its episodes through its table."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import batch_space, iterate

from pargym.envs.sources.source import EnvSource
from pargym.envs.sources.wrappers import changes_to
from pargym.errors import UsageError
from pargym.solvers.env_solvers import TableOptimal
from pargym.types import Array


class TableRegretTracker:
    """As `GameRegretTracker`. It cannot look inside the env, so it is told what the env returns."""

    truncation_flatters = False  # the table knows of the step limit

    def __init__(self, env: Any, source: EnvSource, size: int, *, restarts_at_once: bool) -> None:
        own, listed = changes_to(env, source.step_limit), changes_to(source.sample, source.step_limit)
        if extra := [name for name in own if name not in listed]:
            raise UsageError(
                f"the table of {source.id} is without the env's {', '.join(extra)}; "
                "tabulate the env with that, or put record_regret beneath it"
            )
        self._solver, self._restarts_at_once = TableOptimal(source), restarts_at_once
        self._space = None if isinstance(env, gym.Env) else batch_space(source.sample.observation_space)
        self._first, self._limit = min(source.action_names()), source.table.mdp.max_steps
        self._states, self._ended = np.zeros((size, 2), np.int64), np.zeros(size, np.bool_)
        self.best_actions, self.totals = np.zeros(size, np.int64), np.zeros(size)

    def look(self, observations: Any, infos: Any, chosen: Any = True) -> None:
        """Follow a reset of the `chosen` envs."""
        self._follow(observations, infos, np.broadcast_to(chosen, len(self._ended)), None, None)

    def before_step(self) -> None:
        if self._limit and (self._states[~self._ended, 1] >= self._limit).any():
            raise UsageError(
                f"an episode has passed its table's limit of {self._limit} steps; use the same limit"
            )

    def after_step(self, actions: Any, observations: Any, infos: Any, ended: Any) -> Array:
        actions, ended = np.reshape(actions, -1).astype(np.int64), np.reshape(ended, -1)
        regrets, moved = np.zeros(len(actions)), ~self._ended  # the others spent this step on their reset
        regrets[moved] = self._solver.judge(self._states[moved], actions[moved]).regrets
        self.totals = regrets + np.where(moved & (self._states[:, 1] > 0), self.totals, 0)
        self._follow(observations, infos, ended if self._restarts_at_once else ~moved, actions, ended)
        return regrets

    def _follow(self, observations: Any, infos: Any, restarted: Array, actions: Any, ended: Any) -> None:
        table = self._solver.table
        for k, seen in enumerate(
            [observations] if self._space is None else iterate(self._space, observations)
        ):
            mask = (infos[k] if isinstance(infos, list | tuple) else infos).get("action_mask")
            mask = mask[k] if np.ndim(mask) == 2 else mask
            if restarted[k]:
                self._states[k], self._ended[k] = (table.first_row(seen, mask), 0), False
            elif actions is not None and ended[k]:
                self._ended[k] = True
            elif actions is not None:
                row, steps = self._states[k]
                self._states[k] = table.next_row(row, actions[k] - self._first, seen, mask, None), steps + 1
        # Where the episode is over, or the table's limit is reached, no action is best.
        playing = ~self._ended & (self._states[:, 1] < (self._limit or np.inf))
        self.best_actions = np.full(len(playing), self._first)
        self.best_actions[playing] = self._solver.choose(self._states[playing], None, self.totals)
