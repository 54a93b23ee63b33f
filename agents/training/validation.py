"""Playing the validation seeds: by a policy, and by `random` and par, which give its score."""

import math
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from statistics import fmean
from typing import Any

from pargym.agents.agent import Agent
from pargym.agents.training.points import Point, with_score
from pargym.envs.game import Game
from pargym.envs.sources.source import EnvSource
from pargym.policies.model import ModelPlayer
from pargym.policies.player import Player
from pargym.policies.solver import SolverPlayer
from pargym.progress import progress
from pargym.randomness.seeds import VALIDATION_SEED
from pargym.randomness.streams import consecutive_seeds
from pargym.rollouts.episodes import play
from pargym.rollouts.judging import choose_judge
from pargym.rollouts.recording import Episodes
from pargym.rollouts.scale import Scale, figures_of, why_past_par
from pargym.solvers.base import Random
from pargym.solvers.references import references_of
from pargym.types import Array

BASELINE_SECONDS = 10.0  # of processor time, for each estimate
MIN_BASELINE_SECONDS = 0.5  # in the shortest runs
FIRST_BATCH = 10
RANDOM_EPISODES = 100  # at least: without chance an agent needs one episode, but random play still varies


class Validator:
    """Measures policies on the first `episodes` validation seeds.

    Attributes:
        baselines: The mean returns of `random` and par, by name, as far as they are known.
        estimated: For each baseline that has not played all its seeds, how many it has.
    """

    def __init__(
        self,
        where: Game | EnvSource,
        episodes: int,
        *,
        known: Mapping[str, float] = {},
        estimated: Mapping[str, int] = {},
    ) -> None:
        self.source, self.episodes = EnvSource.of(where), episodes
        self.baselines, self.estimated = dict(known), dict(estimated)
        self._references = references_of(self.source)

    def measure(self, player: Player, step: int) -> Point:
        """Play the seeds. The point has a score only if the baselines are known by now."""
        judge = self._judge if self._references.exact else None
        played = play(self.source, player, self._seeds(self.episodes), judge)
        mean, success, regret, unscored = figures_of(self.source.game, played)
        scale = Scale.of(self.baselines)
        if judge and scale and not unscored and mean > scale.par:
            unscored = why_past_par(self.source, played, self._exact_play, scale)
        point = Point(step, mean, success=success, regret=regret)
        return point if unscored else self.scored(point)

    def grade(self, agent: Agent, step: int) -> Point:
        """`measure`, for an agent that is training in the source's game."""
        assert self.source.game is not None
        return self.measure(ModelPlayer("the agent", agent.for_game(self.source.game)), step)

    def scored(self, point: Point) -> Point:
        """The point, with the score that the baselines give it now."""
        return with_score(point, self.baselines)

    def play_baselines(self) -> None:
        """Play `random` and par on all their seeds, unless that is done, or would take minutes."""
        source = self.source
        for name, count in self._wanted():
            if name not in self.baselines or name in self.estimated:
                if source.game and source.is_native:
                    kind: Any = type(self._references.make(name))
                    self.baselines[name] = _mean_in_game(source.game, kind, count)
                else:
                    self.baselines[name] = _mean_return(
                        source, self._references.make(name), self._seeds(count)
                    )
                self.estimated.pop(name, None)

    @contextmanager
    def estimating_baselines(self, *, shortfall: float = 1, wait: bool = False) -> Iterator[None]:
        """Play them in a thread while the block runs, or with `wait` before it.

        Each has a limited time, which shrinks with the `shortfall` of the run's budget.
        """
        over, seconds = threading.Event(), max(BASELINE_SECONDS / shortfall, MIN_BASELINE_SECONDS)
        missing = [(name, count) for name, count in self._wanted() if name not in self.baselines]
        thread = threading.Thread(target=self._estimate, args=(missing, seconds, over), name="baselines")
        thread.start()
        try:
            if wait:
                thread.join()
            yield
        finally:
            over.set()

    def _estimate(self, missing: list[tuple[str, int]], seconds: float, over: threading.Event) -> None:
        """Each mean is over ever more of its seeds, so that a slow solver gives one in time."""
        deadline = math.inf

        def go_on(_episodes: float) -> None:
            nonlocal deadline
            deadline = min(
                deadline, time.thread_time() + seconds
            )  # from its first moves, when it has compiled
            if over.is_set() or time.thread_time() > deadline:
                raise CancelledError

        for name, count in missing:
            player, returns = SolverPlayer.of(self._references.make(name)), list[float]()
            deadline = math.inf
            with suppress(CancelledError):
                while (done := len(returns)) < count:
                    seeds = self._seeds(count)[done : done + max(done, FIRST_BATCH)]
                    returns += play(self.source, player, seeds, on_progress=go_on).returns.tolist()
                    # Replaced whole, since the training thread reads them.
                    self.estimated = {**self.estimated, name: len(returns)}
                    self.baselines = {**self.baselines, name: fmean(returns)}
                self.estimated = {key: n for key, n in self.estimated.items() if key != name}

    def _wanted(self) -> Iterator[tuple[str, int]]:
        counts = {Random.name: max(self.episodes, RANDOM_EPISODES), self._references.par: self.episodes}
        return ((name, count) for name, count in counts.items() if name and self._references.is_quick(name))

    def _seeds(self, count: int) -> Array:
        return self.source.seeds(VALIDATION_SEED, count)

    @cached_property
    def _judge(self) -> Any:
        return choose_judge(self.source, self._seeds(self.episodes)).judge

    @cached_property
    def _exact_play(self) -> Episodes:
        return play(self.source, SolverPlayer.of(self._judge), self._seeds(self.episodes))


@lru_cache(maxsize=256)  # a tuner trains again and again on one game
def _mean_in_game(game: Game, solver: Any, episodes: int) -> float:
    return _mean_return(game, solver(game, None), consecutive_seeds(VALIDATION_SEED, episodes))


def _mean_return(where: Game | EnvSource, solver: Any, seeds: Array) -> float:
    with progress(f"Playing {solver.name}", len(seeds)) as bar:
        return fmean(play(where, SolverPlayer.of(solver), seeds, on_progress=bar.advance).returns)
