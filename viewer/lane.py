"""One policy's episode, played on demand and remembered for a while."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice

from pargym.envs.batch import bytes_for_each_env
from pargym.envs.game import Game, Snapshot
from pargym.rollouts.player import Player
from pargym.rollouts.rollout import Rollout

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

    @property
    def is_last(self) -> bool:
        return self.snapshot.terminated or self.snapshot.truncated

    def following(self) -> "Turn":
        assert self.after is not None
        info = {name: self.snapshot.info[name] for name in self.snapshot.game.info_names}
        return Turn(self.after, self.earned + self.reward, (*self.info_values[1 - INFOS_KEPT :], info))


def steps_kept(game: Game) -> int:
    return max(3, min(_MAX_STEPS_KEPT, _MAX_BYTES_KEPT // bytes_for_each_env(game)))


class Lane:
    def __init__(self, game: Game, player: Player, seed: int) -> None:
        self.player, self._game, self._seed = player, game, seed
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
        self._rollout = Rollout(self._game, self.player, [self._seed])
        self._turns = deque([Turn(self._rollout.batch.snapshot(0))], steps_kept(self._game))

    def _move(self) -> None:
        actions = self._rollout.decide()
        reward = self._rollout.apply(actions).rewards.item()
        made = replace(
            self.latest, action=actions.item(), reward=reward, after=self._rollout.batch.snapshot(0)
        )
        self._turns[-1] = made
        self._turns.append(made.following())
