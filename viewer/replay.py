"""One policy's episode, played on demand and remembered for a while."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice

from pargym.envs.batch import bytes_for_each_env
from pargym.envs.game import Game, Position, Snapshot
from pargym.envs.sources.source import EnvSource
from pargym.policies.player import UNREADABLE, Player
from pargym.rollouts.episodes import rollouts
from pargym.rollouts.failures import Loop, LoopDetector, fingerprints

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


def steps_kept(game: Game) -> int:
    return max(3, min(_MAX_STEPS_KEPT, _MAX_BYTES_KEPT // bytes_for_each_env(game)))


class EpisodeReplay:
    def __init__(self, game: Game, player: Player, seed: int, start: Position | None = None) -> None:
        self.player, self._game, self._seed, self._start = player, game, seed, start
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
        _, self._rollout = next(
            rollouts(EnvSource.of(self._game), self.player, [self._seed], self._start and [self._start])
        )
        self._reply: str | None = None
        self._positions = LoopDetector()
        self._loop()
        self._turns = deque([Turn(self._rollout.snapshot(0))], steps_kept(self._game))

    def _move(self) -> None:
        moved = self._rollout.advance()
        if moved.replies is not None and moved.replies[0] is not None:
            self._reply = moved.replies[0]
        after = self._rollout.snapshot(0)
        self._turns[-1] = made = replace(
            self.latest,
            action=moved.actions.item(),
            reward=moved.rewards.item(),
            after=after,
            reply=self._reply,
            is_voided=moved.voided is not None and bool(moved.voided[0]),
        )
        self._turns.append(replace(made.following(), loop=self._loop()))

    def _loop(self) -> Loop | None:
        """Note the position now, and give the cycle that it is part of."""
        return self._positions.extend(fingerprints(self._rollout.snapshot(0).cells[None])).loop()
