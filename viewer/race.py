"""Policies side by side on one seed, and all that a picture of one step needs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, NamedTuple

from pargym.agents.policy_lookup import resolve_all
from pargym.envs.game import Game
from pargym.envs.sources.source import EnvSource
from pargym.errors import UsageError
from pargym.policies.player import Player
from pargym.policies.text.policy import remembering
from pargym.solvers.references import references_of
from pargym.viewer.explaining import MOVES_SHOWN, Explainer, Explanation, Verdict
from pargym.viewer.other_envs import OtherEnv, view_of
from pargym.viewer.replay import EpisodeReplay, Turn

MAX_LANES = 12
BLUNDER_SECONDS = 2.0


def line_up(policies: Any, where: Game | EnvSource) -> dict[str, Player]:
    """The players by the names on their lanes. Each run of a group has a lane."""
    source = EnvSource.of(where)
    groups = resolve_all([] if policies is None else policies, source)
    if not groups:
        if (par := references_of(source).par) is None:
            raise UsageError(f"{source.id} has no par with these options; name a policy, such as random")
        groups = resolve_all([par], source)
    players = {
        f"{name} #{number}" if len(group) > 1 else name: _replayable(player)
        for name, group in groups.items()
        for number, player in enumerate(group, 1)
    }
    if len(players) > MAX_LANES:
        raise UsageError(f"at most {MAX_LANES} policies fit side by side, got {len(players)}; name fewer")
    return players


def _replayable(player: Player) -> Player:
    """Stepping far back plays the episode again, for which a language model must not be paid twice."""
    if not player.talks:
        return player
    return replace(player, policy=remembering(player.policy))


class Shot(NamedTuple):
    name: str
    turn: Turn
    explanation: Explanation | None = None

    @property
    def blunder(self) -> Verdict | None:
        """An estimating judge marks only the few moves that are worth stopping for."""
        return self.explanation.mistake if self.explanation and self.explanation.estimator else None


@dataclass(frozen=True)
class Scene:
    """One step in every lane. It plays as the overlays' thinking, and then the move."""

    game: Game
    seed: int
    shots: list[Shot]
    title: str

    @property
    def step(self) -> int:
        return max(shot.turn.snapshot.steps for shot in self.shots)

    @property
    def is_last(self) -> bool:
        return all(shot.turn.is_last for shot in self.shots)

    @property
    def has_blunder(self) -> bool:
        return any(shot.blunder for shot in self.shots)

    @property
    def beats(self) -> list[float]:
        """When each beat of the longest thinking begins, and at last when the move does."""
        overlays = (shot.explanation.overlay for shot in self.shots if shot.explanation)
        times = ([k * each.seconds_a_beat for k in range(each.beats + 1)] for each in overlays if each)
        return max([[0.0, BLUNDER_SECONDS] if self.has_blunder else [0.0], *times], key=max)

    @property
    def stops(self) -> list[float]:
        """The moments at which a paused picture can stand."""
        return self.beats[:-1] or [0.0]

    @property
    def seconds(self) -> float:
        return self.beats[-1] + view_of(self.game).seconds_a_move

    def progress(self, seconds: float) -> float:
        """How far the move has come, from 0 to 1."""
        start, end = self.beats[-1], self.seconds
        return min(1, max(0, (seconds - start) / (end - start)))


class Race:
    def __init__(
        self, where: Game | EnvSource, players: dict[str, Player], seed: int, start: Any = None
    ) -> None:
        self.source = source = EnvSource.of(where)
        self.game, self.seed, self._players, self._start = OtherEnv.of(source), seed, players, start
        self._lanes = {name: EpisodeReplay(source, player, seed, start) for name, player in players.items()}
        self._explainer, self._title = Explainer(source, seed, start), source.title()
        self.opening = self._scene([Shot(name, lane.latest) for name, lane in self._lanes.items()])

    @property
    def is_judged(self) -> bool:
        return self._explainer.judge is not None

    def following(self) -> "Race":
        return Race(self.source, self._players, self.source.seed_after(self.seed), self._start)

    def scene(self, step: int, explain: bool, stopped: Callable[[], bool] = lambda: False) -> Scene:
        """Play up to `step`, or to the end. It takes as long as the policies do, unless `stopped`."""
        shots = []
        for name, lane in self._lanes.items():
            turns = lane.turns(step, MOVES_SHOWN if explain else 1, stopped)
            wanted = explain and not stopped()
            shots.append(
                Shot(name, turns[-1], self._explainer.explain(lane.player, turns) if wanted else None)
            )
        return self._scene(shots)

    def _scene(self, shots: list[Shot]) -> Scene:
        return Scene(self.game, self.seed, shots, self._title)

    def next_mistake(self, first: int, stopped: Callable[[], bool] = lambda: False) -> Scene:
        """The explained scene of the first mistake in any lane from step `first` on, or else the last one."""
        for step in count(first):
            turns = [lane.turns(step, 1, stopped)[-1] for lane in self._lanes.values()]
            if stopped() or all(turn.is_last for turn in turns) or any(map(self._explainer.mistake, turns)):
                break
        return self.scene(step, True, stopped)
