"""Playing the validation seeds: by a policy, and by `random` and par, which give its score."""

import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, lru_cache
from statistics import fmean
from typing import Any

from pargym.agents.training.points import Point
from pargym.envs.game import Game
from pargym.policies.player import Player
from pargym.progress import progress
from pargym.randomness.seeds import VALIDATION_SEED
from pargym.randomness.streams import consecutive_seeds
from pargym.rollouts.episodes import play
from pargym.rollouts.rollout import Rollout, side_by_side
from pargym.solvers import exact_name, is_quick, make_solver, par_name
from pargym.solvers.base import Random, Solver
from pargym.types import Array

BASELINE_SECONDS = 10  # of processor time, for each estimate
FIRST_BATCH = 10
RANDOM_EPISODES = 100  # at least: without chance an agent needs one episode, but random play still varies


class Validator:
    """Measures policies on the first `episodes` validation seeds.

    Attributes:
        baselines: The mean returns of `random` and par, by name, as far as they are known.
        estimated: For each baseline that has not played all its seeds, how many it has.
    """

    def __init__(
        self, game: Game, episodes: int, *, known: Mapping[str, float] = {}, estimated: Mapping[str, int] = {}
    ) -> None:
        self.game, self.episodes = game, episodes
        self.baselines, self.estimated = dict(known), dict(estimated)

    def measure(self, player: Player, step: int) -> Point:
        """Play the seeds. The point has a score only if the baselines are known by now."""
        played = play(self.game, player, _seeds(self.episodes), self._judge)
        regret = fmean(played.regrets) if self._judge and not played.stalled(self.game) else None
        return self.scored(Point(step, fmean(played.returns), success=fmean(played.successes), regret=regret))

    def scored(self, point: Point) -> Point:
        """The point, with the score that the baselines give it now."""
        ends = score_range(dict(self.baselines))
        if point.mean is None or ends is None:
            return point._replace(score=None)
        return point._replace(score=(point.mean - ends[0]) / (ends[1] - ends[0]))

    def play_baselines(self) -> None:
        """Play `random` and par on all their seeds, unless that is done, or would take minutes."""
        for name, count in self._wanted():
            if name not in self.baselines or name in self.estimated:
                self.baselines[name] = _mean_return(type(make_solver(name, self.game)), self.game, count)
                self.estimated.pop(name, None)

    @contextmanager
    def estimating_baselines(self, *, wait: bool = False) -> Iterator[None]:
        """Play them in a thread while the block runs, each for a limited time. With `wait`, before it."""
        over = threading.Event()

        def estimate() -> None:
            for name, count in self._wanted():
                if name in self.baselines:
                    continue
                for mean, done in _estimates(make_solver(name, self.game), _seeds(count), over):
                    self.estimated = {**self.estimated, name: done}
                    self.baselines = {**self.baselines, name: mean}
                    if done == count:
                        self.estimated = {key: n for key, n in self.estimated.items() if key != name}

        thread = threading.Thread(target=estimate, name="baselines")
        thread.start()
        try:
            if wait:
                thread.join()
            yield
        finally:
            over.set()

    def _wanted(self) -> Iterator[tuple[str, int]]:
        counts = {Random.name: max(self.episodes, RANDOM_EPISODES), par_name(self.game): self.episodes}
        return ((name, count) for name, count in counts.items() if name and is_quick(name, self.game))

    @cached_property
    def _judge(self) -> Any:
        return quick_judge(self.game)


def quick_judge(game: Game) -> Any:
    """The game's exact solver, unless it has none, or one that would take minutes."""
    name = exact_name(game)
    return make_solver(name, game) if name and is_quick(name, game) else None


def score_range(baselines: Mapping[str, float]) -> tuple[float, float] | None:
    """The mean returns that score 0 and 1. There is no scale unless par's is above `random`'s."""
    low = baselines.get(Random.name)
    high = next((mean for name, mean in baselines.items() if name != Random.name), None)
    return None if low is None or high is None or high <= low else (low, high)


def _seeds(episodes: int) -> Array:
    return consecutive_seeds(VALIDATION_SEED, episodes)


@lru_cache(maxsize=256)  # a tuner trains again and again on one game
def _mean_return(solver: type[Solver[Any]], game: Game, episodes: int) -> float:
    with progress(f"Playing {solver.name}", episodes) as bar:
        player = Player(solver.name, solver(game, None), "compact")
        return fmean(play(game, player, _seeds(episodes), on_ended=bar.advance).returns)


def _estimates(solver: Solver[Any], seeds: Array, over: threading.Event) -> Iterator[tuple[float, int]]:
    """The mean over ever more of the seeds, and their count, so that a slow solver gives one in time."""
    total, done, deadline = 0.0, 0, time.thread_time() + BASELINE_SECONDS
    while done < len(seeds) and not over.is_set():
        count = min(max(done, FIRST_BATCH), side_by_side(solver.game))
        rollout = Rollout(solver.game, Player(solver.name, solver, "compact"), seeds[done : done + count])
        while len(live := rollout.live):
            if over.is_set() or time.thread_time() > deadline:
                return
            total += rollout.apply(rollout.decide()).rewards[live].sum()
        done += len(rollout.seeds)
        yield float(total / done), done
