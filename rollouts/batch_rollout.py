"""Episodes of one of our games, in the compiled batch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from pargym.envs.batch import Batch, bytes_for_each_env
from pargym.envs.engine import ILLEGAL, SKIP, SUCCESS, TERMINATED, TRUNCATED
from pargym.envs.game import Game, Position, Snapshot
from pargym.policies.player import UNREADABLE, Player
from pargym.rollouts.rollout import Endings, Moves, Rollout, with_true_illegal
from pargym.types import Array

_MAX_SIDE_BY_SIDE = 256
_MAX_BYTES_SIDE_BY_SIDE = 2**26


class BatchRollout(Rollout):
    """From the game's own starts, or from `positions`. The player may have no wrappers of its own."""

    def __init__(
        self, game: Game, player: Player, seeds: Any, positions: Sequence[Position] | None = None
    ) -> None:
        super().__init__(player, seeds)
        self.game, self.action_space = game, spaces.Discrete(game.n_actions)
        compact = game if game.observation == "compact" else game.replace(observation="compact")
        self.batch = batch = Batch(compact, len(self.seeds), num_threads=1)
        self.outputs = batch.reset(self.seeds) if positions is None else batch.reset_to(self.seeds, positions)
        self._gave_up = np.zeros(len(self.seeds), np.bool_)

    def _advance(self, seconds: float) -> Moves:
        rows, outputs, flags = self.live, self.outputs, self.outputs.flags
        steps, before, actions = np.full(len(rows), self.step), self.states(rows), self.player.act(self)
        commands = np.full(len(self.seeds), SKIP, np.int64)
        commands[rows] = actions
        if self.voided is None or self.out_of_moves is None:
            self.batch.run(commands, outputs)
        else:
            self._run_as_told(commands, self.voided, self.out_of_moves)
        self.step += 1
        if self.batch.ended:
            self.live = np.flatnonzero(~(flags[TERMINATED] | flags[TRUNCATED]))
        moves = Moves(rows, steps, before, actions, outputs.rewards[rows], flags[ILLEGAL][rows])
        if self.replies is not None and self.voided is not None:
            moves = moves._replace(replies=self.replies[rows], voided=self.voided[rows])
        return with_true_illegal(self.game, moves)

    def _run_as_told(self, commands: Array, voided: Array, out_of_moves: Array) -> None:
        """A voided move is illegal, and a plan that runs out cuts its episode short."""
        flags = self.outputs.flags
        self.batch.forbid_all(voided)
        self.batch.run(np.where(commands == UNREADABLE, 0, commands), self.outputs)
        stopped = out_of_moves & ~(flags[TERMINATED] | flags[TRUNCATED])
        self._gave_up |= stopped
        flags[TRUNCATED, stopped] = self.batch.slots["truncated"][stopped] = True
        self.batch.ended += int(stopped.sum())

    def endings(self) -> Endings:
        terminated, truncated, successes = self.outputs.flags[[TERMINATED, TRUNCATED, SUCCESS]]
        last, lengths = self.states(np.arange(len(self.seeds))), self.batch.slots["steps"].copy()
        return Endings(
            last, lengths, terminated, truncated, successes, True, self._gave_up, self.cached_replies
        )

    def snapshot(self, row: int) -> Snapshot:
        return self.batch.snapshot(row)

    def states(self, rows: Array) -> Array:
        return (
            self.batch.cells[rows].astype(np.int64) if self.game.has_glimpses else self.outputs.compact[rows]
        )

    def observations(self, rows: Array) -> Any:
        return self.game.encode(self.outputs.compact[rows], self.player.encoding)

    def masks(self, rows: Array) -> Array:
        return self.outputs.masks[rows].astype(np.bool_)

    def info(self, row: int) -> dict[str, Any]:
        return self.batch.info(self.outputs, row)


def side_by_side(game: Game) -> int:
    """How many episodes one rollout holds."""
    return max(1, min(_MAX_SIDE_BY_SIDE, _MAX_BYTES_SIDE_BY_SIDE // bytes_for_each_env(game)))
