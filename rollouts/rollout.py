"""Episodes side by side, and the moves and endings that they give."""

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np

from pargym.envs.game import Game, Snapshot
from pargym.errors import UsageError
from pargym.policies.player import Player, StepContext
from pargym.types import Array


class Moves(NamedTuple):
    """Moves that reached the env, each episode's in order. `observations` are its own, before each move."""

    rows: Array
    steps: Array
    observations: Array
    actions: Array
    rewards: Array
    illegal: Array
    replies: Array | None = None  # a language model's
    states: Array | None = None  # what solvers read, where that is not the observations
    voided: Array | None = None  # a language model's moves that were illegal whatever their action
    columns: Array | None = None  # in the env's table, where its actions are compound

    @property
    def numbers(self) -> Array:
        """The actions as a judge takes them."""
        return self.actions if self.columns is None else self.columns


def with_true_illegal(game: Game | None, moves: Moves) -> Moves:
    """Between glimpses the env does not tell of an illegal move. The moves hold the true positions."""
    if game is None or not game.has_glimpses or not len(moves.rows):
        return moves
    legal = game.in_full_view.masks(moves.observations)[np.arange(len(moves.rows)), moves.actions]
    return moves._replace(illegal=~legal if moves.voided is None else ~legal | moves.voided)


class Endings(NamedTuple):
    """How each episode ended. `successes` is None where the env does not say."""

    observations: Array
    lengths: Array
    terminated: Array
    truncated: Array
    successes: Array | None
    had_masks: bool
    gave_up: Array | bool = False  # truncated, since a plan ran out
    cached_replies: Array | int = 0


class Rollout(StepContext):
    """One episode of a player for each seed."""

    def __init__(self, player: Player, seeds: Any) -> None:
        super().__init__(seeds)
        self.player = player

    @property
    def waiting(self) -> int:
        """How many of the live episodes have yet to begin."""
        return 0

    def advance(self, seconds: float = 0) -> Moves:
        """Let the player move in each live episode. It may go on for these `seconds`, if that is quicker."""
        with self.player.playing(self):
            moves = self._advance(seconds)
        if not (finite := np.isfinite(moves.rewards)).all():
            k = finite.argmin()
            raise UsageError(
                f"the env gave {self.player.name!r} a reward of {moves.rewards[k]} at seed "
                f"{self.seeds[moves.rows[k]]}, step {moves.steps[k]}; rewards must be finite numbers"
            )
        return moves

    @abstractmethod
    def _advance(self, seconds: float) -> Moves: ...

    @abstractmethod
    def endings(self) -> Endings: ...

    @abstractmethod
    def snapshot(self, row: int) -> Snapshot:
        """The episode's position, in one of our games."""
