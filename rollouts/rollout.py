"""Episodes side by side, a move at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pargym import streams
from pargym.envs.batch import Batch, bytes_for_each_env, checked_action
from pargym.envs.engine import SKIP, TERMINATED, TRUNCATED, Outputs
from pargym.envs.game import Game, Position
from pargym.errors import UsageError
from pargym.hints import Array
from pargym.rollouts.player import Player

_MAX_SIDE_BY_SIDE = 256
_MAX_BYTES_SIDE_BY_SIDE = 2**26


class PolicyError(UsageError):
    """A policy raised, or returned something that is not an action."""


class Rollout:
    """One episode for each seed, side by side. `live` indexes those that have not ended."""

    def __init__(
        self, game: Game, player: Player, seeds: Any, positions: Sequence[Position] | None = None
    ) -> None:
        self.game, self.player = game, player
        self.seeds = np.asarray(seeds, np.uint64)
        self.batch = Batch(game.replace(observation="compact"), len(self.seeds), num_threads=1)
        self.outputs = (
            self.batch.reset(self.seeds) if positions is None else self.batch.reset_to(self.seeds, positions)
        )
        self.live = np.arange(len(self.seeds))
        self.step = 0
        self._memory: Any = None  # a recurrent policy's state

    def decide(self) -> Array:
        """The player's action in each live episode."""
        if solver := self.player.solver:
            # A solver's draws follow from the seed and the step alone, and are not the env's.
            noise = streams.hashed(self.seeds[self.live], self.step + 1) if solver.samples else self.seeds[:0]
            return solver.choose(self.outputs.compact[self.live], noise)
        if not hasattr(self.player.policy, "predict"):
            return np.array(
                list(map(self._ask_function, self.live.tolist(), self._observations(self.live))), np.int64
            )
        # A recurrent state has a row for every episode, so the ended ones stay in its batch.
        rows = self.live if self._memory is None else np.arange(len(self.seeds))
        return self._ask_predictor(rows)[np.searchsorted(rows, self.live)]

    def apply(self, actions: Array) -> Outputs:
        """Take a valid action in each live episode. The next call overwrites their rows of the result."""
        commands = np.full(len(self.seeds), SKIP, np.int64)
        commands[self.live] = actions
        self.batch.run(commands, self.outputs)
        self.step += 1
        if self.batch.ended:
            self.live = np.flatnonzero(~(self.outputs.flags[TERMINATED] | self.outputs.flags[TRUNCATED]))
        return self.outputs

    def _observations(self, rows: Array) -> Array:
        return self.game.encode(self.outputs.compact[rows], self.player.encoding)

    def _ask_function(self, row: int, observation: Array) -> int:
        try:
            action = self.player.policy(observation)
        except Exception as error:
            raise self._failure(row, f"raised {type(error).__name__}: {error}") from error
        return self._checked(row, action)

    def _ask_predictor(self, rows: Array) -> Array:
        try:
            answer = self._predict(rows)
        except Exception as error:
            raise self._failure(self._culprit(rows), f"raised {type(error).__name__}: {error}") from error
        if not isinstance(answer, tuple) or len(answer) != 2:
            raise self._failure(self.live[0], "did not return a pair, (actions, state), from predict()")
        actions, self._memory = answer
        if np.shape(actions := _as_array(actions)) != rows.shape:
            raise self._failure(self.live[0], f"returned actions of shape {actions.shape}, not {rows.shape}")
        if actions.dtype.kind not in "iu" or actions.min() < 0 or actions.max() >= self.game.n_actions:
            for row, action in zip(rows, actions.tolist(), strict=True):
                self._checked(row, action)
        return actions.astype(np.int64)

    def _predict(self, rows: Array) -> Any:
        masks = {"action_masks": self.outputs.masks[rows].astype(np.bool_)} if self.player.takes_masks else {}
        starts = np.full(len(rows), self.step == 0)
        return self.player.policy.predict(
            self._observations(rows), state=self._memory, episode_start=starts, deterministic=True, **masks
        )

    def _culprit(self, rows: Array) -> int:
        """The first episode on which the policy also fails alone."""
        for row in rows if self._memory is None else ():
            try:
                self._predict(np.array([row]))
            except Exception:
                return row
        return self.live[0]

    def _checked(self, row: int, action: Any) -> int:
        try:
            return checked_action(action, self.game)
        except UsageError as error:
            raise self._failure(row, f"returned no action: {error}") from None

    def _failure(self, row: int, what: str) -> PolicyError:
        return PolicyError(
            f"the policy {self.player.name!r}, at seed {self.seeds[row]}, step {self.step}, {what}"
        )


def _as_array(actions: Any) -> Array:
    return np.array(actions, dtype=object) if isinstance(actions, list | tuple) else np.asarray(actions)


def side_by_side(game: Game) -> int:
    """How many episodes one rollout holds."""
    return max(1, min(_MAX_SIDE_BY_SIDE, _MAX_BYTES_SIDE_BY_SIDE // bytes_for_each_env(game)))
