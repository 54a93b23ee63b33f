"""One policy's episode, played on demand and remembered for a while."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from pargym.envs.batch import bytes_for_each_env
from pargym.envs.game import Snapshot
from pargym.envs.sources.source import EnvSource
from pargym.policies.player import UNREADABLE, Player
from pargym.rollouts.env_rollout import EnvRollout
from pargym.rollouts.episodes import rollouts
from pargym.rollouts.failures import Loop, LoopDetector, fingerprints
from pargym.viewer.other_envs import OtherEnv, snapshot_of

INFOS_KEPT = 200

_MAX_STEPS_KEPT = 2000
_MAX_BYTES_KEPT = 2**26


@dataclass(frozen=True)
class Turn:
    """A position, and the move from it once that is made."""

    snapshot: Snapshot
    earned: float = 0  # the return so far
    info_values: tuple[dict[str, int], ...] = ()  # the game's own `info`, in the steps before this one
    action: int = 0
    reward: float = 0
    after: Snapshot | None = None
    reply: str | None = None  # a language model's, for this move or for the plan that it belongs to
    is_voided: bool = False  # illegal whatever its action, as an unreadable reply is
    seen: Any = None  # the observation that the policy gets, as a batch of one
    loop: Loop | None = None  # the cycle that the episode has been in, up to this position

    @property
    def is_last(self) -> bool:
        return self.snapshot.terminated or self.snapshot.truncated

    @property
    def is_unreadable(self) -> bool:
        return self.action == UNREADABLE

    def following(self) -> "Turn":
        assert self.after is not None
        info = {name: self.snapshot.info[name] for name in self.snapshot.game.info_names}
        return Turn(self.after, self.earned + self.reward, (*self.info_values[1 - INFOS_KEPT :], info))


def steps_kept(bytes_a_step: int) -> int:
    return max(3, min(_MAX_STEPS_KEPT, _MAX_BYTES_KEPT // bytes_a_step))


class EpisodeReplay:
    def __init__(self, source: EnvSource, player: Player, seed: int, start: Any = None) -> None:
        self.player, self._source, self._seed, self._start = player, source, seed, start
        self._game, self._first_action = OtherEnv.of(source), source.first_action
        self._restart()

    def turns(self, step: int, count: int, stopped: Callable[[], bool]) -> list[Turn]:
        """Up to `count` turns that end with the one at `step`, or with the episode's last."""
        if step < self._turns[0].snapshot.steps:
            self._restart()
        while self._turns[-1].snapshot.steps <= step and not self._turns[-1].is_last and not stopped():
            self._move()
        beyond = max(0, self._turns[-1].snapshot.steps - step)
        return list(islice(reversed(self._turns), beyond, beyond + count))[::-1]

    @property
    def latest(self) -> Turn:
        return self._turns[-1]

    def _restart(self) -> None:
        starts = None if self._start is None else [self._start]
        _, self._rollout = next(rollouts(self._source, self.player, [self._seed], starts))
        self._reply: str | None = None
        self._positions = LoopDetector()
        first = self._reached(Turn(self._snapshot(illegal=False)))
        size = (
            bytes_for_each_env(self._game) if self._source.game else np.size(first.snapshot.info["picture"])
        )
        self._turns = deque([first], steps_kept(size))

    def _move(self) -> None:
        """A wrapper may make several moves of one action. The first of them is shown and judged."""
        moved = self._rollout.advance()
        if moved.replies is not None and moved.replies[0] is not None:
            self._reply = moved.replies[0]
        is_named = self._game.action_names and len(moved.rows)
        self._turns[-1] = made = replace(
            self.latest,
            action=moved.numbers.item(0) - self._first_action if is_named else 0,
            reward=float(moved.rewards.sum()),
            after=self._snapshot(illegal=bool(moved.illegal[:1].any())),
            reply=self._reply,
            is_voided=moved.voided is not None and bool(moved.voided[0]),
        )
        self._turns.append(self._reached(made.following()))

    def _snapshot(self, *, illegal: bool) -> Snapshot:
        rollout = self._rollout
        if self._source.game is None and isinstance(rollout, EnvRollout):
            return snapshot_of(self._game, rollout, illegal)
        own = rollout.snapshot(0)  # which knows nothing of a wrapper's step limit
        return replace(own, steps=rollout.step, truncated=not len(rollout.live) and not own.terminated)

    def _reached(self, turn: Turn) -> Turn:
        """The turn with what the policy sees now, and the cycle that its position is part of."""
        if self._source.game:  # in any other env, chance may be all that keeps a policy in its place
            self._positions.extend(fingerprints(turn.snapshot.cells[None]))
        return replace(
            turn, seen=self._rollout.observations(np.zeros(1, np.int64)), loop=self._positions.loop()
        )
