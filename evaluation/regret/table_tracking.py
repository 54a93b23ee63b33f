"""Judging the moves of any other running env, by following its episodes through its table."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import batch_space, iterate

from pargym.envs.sources.source import EnvSource
from pargym.errors import UsageError
from pargym.listing.plain.recognising import require_same_env
from pargym.solvers.from_table import TableOptimal
from pargym.types import Array


class TableRegretTracker:
    """As `GameRegretTracker`. It cannot look inside the env, so it is told what the env returns."""

    truncation_flatters = False  # the table knows of the step limit

    def __init__(self, env: Any, source: EnvSource, size: int, *, restarts_at_once: bool) -> None:
        assert source.table is not None
        assert source.follower is not None
        require_same_env(env, source)
        self._solver, self._follower, self._restarts_at_once = (
            TableOptimal(source),
            source.follower,
            restarts_at_once,
        )
        self._space = None if isinstance(env, gym.Env) else batch_space(source.table.observation_space)
        self._actions, self._limit = source.table.actions, source.table.max_steps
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
        columns, ended = self._actions.columns(actions), np.reshape(ended, -1)
        regrets, moved = np.zeros(len(columns)), ~self._ended  # the others spent this step on their reset
        regrets[moved] = self._solver.judge(
            self._states[moved], columns[moved] + self._actions.first_number
        ).regrets
        self.totals = regrets + np.where(moved & (self._states[:, 1] > 0), self.totals, 0)
        self._follow(observations, infos, ended if self._restarts_at_once else ~moved, columns, ended)
        return regrets

    def _follow(self, observations: Any, infos: Any, restarted: Array, columns: Any, ended: Any) -> None:
        each = [observations] if self._space is None else iterate(self._space, observations)
        for k, seen in enumerate(each):
            mask = (infos[k] if isinstance(infos, list | tuple) else infos).get("action_mask")
            if self._space is not None and not isinstance(infos, list | tuple) and mask is not None:
                mask = mask[k]
            if restarted[k]:
                self._states[k], self._ended[k] = (self._follower.first_row(seen, mask), 0), False
            elif columns is not None and ended[k]:
                self._ended[k] = True
            elif columns is not None:
                row, steps = self._states[k]
                self._states[k] = self._follower.next_row(row, columns[k], seen, mask), steps + 1
        # Where the episode is over, or the table's limit is reached, no action is best.
        playing = ~self._ended & (self._states[:, 1] < (self._limit or np.inf))
        best = np.zeros(len(playing), np.int64)
        best[playing] = self._solver.optimum.at(*self._states[playing].T)[1]
        self.best_actions = np.array(self._actions.each(best))
