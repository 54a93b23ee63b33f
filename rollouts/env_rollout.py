"""Episodes in Gymnasium envs: for wrappers, and for other people's envs."""

import time
from collections.abc import Callable, Sequence
from itertools import islice, repeat
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import concatenate, create_empty_array

from pargym.envs.game import Snapshot
from pargym.envs.sources.copies import discard
from pargym.envs.sources.source import EnvSource
from pargym.envs.sources.wrappers import Env
from pargym.errors import UsageError
from pargym.policies.player import Player
from pargym.rollouts.env_episode import EnvEpisode, as_rows
from pargym.rollouts.rollout import Endings, Moves, Rollout, with_true_illegal
from pargym.types import Array

MAX_FOREIGN_STEPS = 1_000_000


class EnvRollout(Rollout):
    """Each episode has an env from `make`. A position is one of `parse_positions`."""

    def __init__(
        self,
        source: EnvSource,
        player: Player,
        seeds: Any,
        positions: Sequence[Any] | None,
        make: Callable[[str], Env],
        at_once: int | None = None,
    ) -> None:
        super().__init__(player, seeds)
        starts = islice(zip(self.seeds.tolist(), positions or repeat(None), strict=False), at_once)
        self._most_steps = None if source.game else MAX_FOREIGN_STEPS
        self.episodes = [EnvEpisode(make(player.encoding), source, player, *start) for start in starts]
        self._log, self.action_space = self.episodes[0].log, self.episodes[0].env.action_space
        self._has_table = source.table is not None
        self._is_compound = source.table is not None and source.table.actions.is_compound
        self._had_masks = self._log.info["action_mask"] is not None

    def _advance(self, seconds: float) -> Moves:
        if self._most_steps and self.step >= self._most_steps:
            raise UsageError(
                f"the episode of {self.player.name!r} on seed {self.seeds[self.live[0]]} has not ended after "
                f"{self._most_steps:,} steps; wrap the env in gymnasium.wrappers.TimeLimit, "
                "or give an id the option max_episode_steps"
            )
        rows = self._move(time.monotonic() + seconds)
        return with_true_illegal(self._log.game, self._collected(rows))

    def _move(self, deadline: float) -> list[int]:
        """Make a step or more, and give the rows that moved."""
        rows, actions = self.live.tolist(), self.player.act(self)
        actions = actions.tolist() if isinstance(actions, np.ndarray) and actions.ndim == 1 else actions
        for row, action in zip(rows, actions, strict=True):
            self.episodes[row].step(action)
        self.step += 1
        self.live = np.array([row for row in rows if not self.episodes[row].is_over], np.int64)
        return rows

    def _collected(self, rows: list[int]) -> Moves:
        owners, steps, made = list[int](), list[int](), list[Any]()
        for row in rows:
            log = self.episodes[row].log
            owners += [row] * len(log.moves)
            steps += range(log.collected, log.collected + len(log.moves))
            made += log.moves
            log.collected, log.moves = log.collected + len(log.moves), []
        seen, taken, rewards, illegal, table_rows, columns = zip(*made, strict=True) if made else [()] * 6
        return Moves(
            np.array(owners, np.int64),
            np.array(steps, np.int64),
            self._log.as_array(seen),
            as_rows(self._log.action_space, taken),
            np.array(rewards, np.float64),
            np.array(illegal, np.bool_),
            states=np.array([table_rows, steps], np.int64).T if self._has_table else None,
            columns=np.array(columns, np.int64) if self._is_compound else None,
        )

    def endings(self) -> Endings:
        """It closes the envs."""
        episodes, said = self.episodes, []
        for each in episodes:
            own = each.log.info["is_success"]
            said.append(each.info.get("is_success") if own is None else own)
            discard(each.env)
        return Endings(
            self._log.as_array([each.log.latest for each in episodes]),
            np.array([each.log.collected for each in episodes]),
            np.array([each.terminated for each in episodes], np.bool_),
            np.array([each.truncated for each in episodes], np.bool_),
            None if all(each is None for each in said) else np.array([bool(each) for each in said]),
            self._had_masks,
        )

    def snapshot(self, row: int) -> Snapshot:
        return vars(self.episodes[row].env.unwrapped)["_batch"].snapshot(0)

    def states(self, rows: Array) -> Array:
        logs = [self.episodes[row].log for row in rows]
        if self._has_table:
            return np.array([(log.row, log.collected) for log in logs], np.int64)
        return self._log.as_array([log.latest for log in logs])

    def observations(self, rows: Array) -> Any:
        return batched(
            self.episodes[0].env.observation_space, [self.episodes[row].observation for row in rows]
        )

    def observation(self, row: int) -> Any:
        return self.episodes[row].observation

    def masks(self, rows: Array) -> Array | None:
        masks = [self.episodes[row].mask() for row in rows]
        if (known := next((mask for mask in masks if mask is not None), None)) is None:
            return None
        return np.array([np.ones_like(known) if mask is None or not mask.any() else mask for mask in masks])

    def info(self, row: int) -> dict[str, Any]:
        return self.episodes[row].info


def batched(space: spaces.Space[Any], items: Sequence[Any]) -> Any:
    """Observations or actions as one batch, as a vector env gives them."""
    if space.shape is not None:
        return np.array(items)
    empty: Any = create_empty_array(space, len(items))
    return concatenate(space, items, empty)
