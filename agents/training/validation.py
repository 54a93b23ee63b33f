"""Playing the validation seeds: by the agent, and by `random` and par for the curve."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from pargym.agents.agent import Agent
from pargym.envs.game import Game
from pargym.hints import Array
from pargym.rollouts.episodes import Episodes, play
from pargym.rollouts.player import Player
from pargym.rollouts.rollout import Rollout, side_by_side
from pargym.rollouts.seeds import VALIDATION_SEED
from pargym.solvers import is_quick, make_solver, par_name
from pargym.streams import consecutive_seeds

BASELINE_SECONDS = 10  # of processor time, for each
FIRST_BATCH = 10
RANDOM_EPISODES = 100  # at least: without chance an agent needs one episode, but random play still varies


def validate(game: Game, agent: Agent, episodes: int) -> Episodes:
    return play(game, Player("the agent", agent.for_game(game), "compact"), _seeds(episodes))


def _seeds(episodes: int) -> Array:
    return consecutive_seeds(VALIDATION_SEED, episodes)


@contextmanager
def baselines(
    game: Game, episodes: int, known: dict[str, float], *, wait: bool = False
) -> Iterator[dict[str, float]]:
    """A dict that a thread fills with the mean returns of `random` and par. With `wait`, it is full."""
    means, over = dict(known), threading.Event()
    wanted = [name for name in ("random", par_name(game)) if name and name not in known]

    def measure() -> None:
        for name in wanted:
            if is_quick(name, game):
                count = max(episodes, RANDOM_EPISODES) if name == "random" else episodes
                for mean in _estimates(name, game, _seeds(count), over):
                    means[name] = mean

    thread = threading.Thread(target=measure, name="baselines")
    thread.start()
    try:
        if wait:
            thread.join()
        yield means
    finally:
        over.set()


def _estimates(solver: str, game: Game, seeds: Array, over: threading.Event) -> Iterator[float]:
    """The mean over ever more of the seeds, so that a slow solver gives one before its time is up."""
    total, done, deadline = 0.0, 0, time.thread_time() + BASELINE_SECONDS
    while done < len(seeds) and not over.is_set():
        count = min(max(done, FIRST_BATCH), side_by_side(game))
        rollout = Rollout(
            game, Player(solver, make_solver(solver, game), "compact"), seeds[done : done + count]
        )
        while len(live := rollout.live):
            if over.is_set() or time.thread_time() > deadline:
                return
            total += rollout.apply(rollout.decide()).rewards[live].sum()
        done += len(rollout.seeds)
        yield float(total / done)
