"""What `pargym speed` times. Actions are uniformly random, and drawn before the clock starts."""

import importlib.util
import itertools
import multiprocessing
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from typing import Any

import gymnasium as gym
import numpy as np

from pargym.evaluation.comparing.compare import compare
from pargym.evaluation.tracking.tracker import Tracker
from pargym.scripts.measuring.timing import Case, Meter, meter
from pargym.solvers import make_solver
from pargym.types import Array

BOARD_GAMES = ("Hanoi-v0", "BricRobo-v0", "Slide2048-v0")
SEA = "WaTor-v0"
UNIT = "CartPole-v1, 4,096 envs"

_QUICK_SOLVERS = {
    "Hanoi-v0": "recursive",
    "BricRobo-v0": "maze",
    "Slide2048-v0": "root-focused",
    SEA: "scent",
}
_TALL_TOWER: dict[str, Any] = {"disks": 6, "pegs": 4}  # which has 12 actions
_SCORED_EPISODES = 100
_SEA_CELLS = 40 * 40
_SETTLING_STEPS = 100  # so that the envs are at all stages of their episodes, as they are in training


def random_actions(n_actions: int, count: int) -> Iterator[Array]:
    """Endless, but too long a pattern for the processor to learn."""
    rows = max(61, 2**16 // count)
    return itertools.cycle(np.random.default_rng(0).integers(n_actions, size=(rows, count)))


def stepping(envs: Any, *, cells: int = 1, settle: int = _SETTLING_STEPS) -> Meter:
    actions = random_actions(envs.single_action_space.n, envs.num_envs)
    envs.reset(seed=0)
    for _ in range(settle):
        envs.step(next(actions))
    return meter(lambda: envs.step(next(actions)), envs.num_envs * cells)


def batch(env_id: str, count: int, **options: Any) -> Any:
    defaults: dict[str, Any] = {"observation": "compact", "num_threads": 1}
    return gym.make_vec(env_id, count, **defaults | options)


def unit() -> Case:
    return Case(UNIT, stepping(gym.make_vec("CartPole-v1", 4096, "vector_entry_point")))


def batches() -> Iterator[Case]:
    for encoding in ("compact", "onehot"):
        for env_id in BOARD_GAMES:
            yield Case(
                f"{env_id}, 4,096 envs, {encoding}", stepping(batch(env_id, 4096, observation=encoding)), UNIT
            )
    for rows, cols in ((2, 3), (3, 3)):
        envs = batch("Slide2048-v0", 4096, rows=rows, cols=cols)
        yield Case(f"Slide2048-v0 on {rows}x{cols}, 4,096 envs", stepping(envs), UNIT)
    yield Case(f"{SEA}, 256 envs, compact", stepping(batch(SEA, 256), cells=_SEA_CELLS), UNIT, "cells")
    yield Case(f"{SEA}, 256 envs, played by scent", _played_by_scent(batch(SEA, 256)), UNIT, "cells")


def _played_by_scent(envs: Any) -> Meter:
    """A random shark soon starves, so its seas are mostly young ones. This includes the solver's time."""
    solver, (observations, _) = make_solver("scent", envs), envs.reset(seed=0)

    def step() -> None:
        nonlocal observations
        observations = envs.step(solver.predict(observations)[0])[0]

    for _ in range(_SETTLING_STEPS):
        step()
    return meter(step, envs.num_envs * _SEA_CELLS)


def single_envs() -> Iterator[Case]:
    def playing(env_id: str) -> Meter:
        env: gym.Env[Any, Any] = gym.make(env_id)
        actions = itertools.cycle(np.random.default_rng(0).integers(env.action_space.n, size=2**16).tolist())  # type: ignore[attr-defined]
        env.reset(seed=0)

        def hundred_steps() -> None:
            for action in itertools.islice(actions, 100):
                _, _, terminated, truncated, _ = env.step(action)
                if terminated or truncated:
                    env.reset()

        return meter(hundred_steps, 100)

    yield (cartpole := Case("CartPole-v1, gym.make", playing("CartPole-v1")))
    for env_id in BOARD_GAMES:
        yield Case(f"{env_id}, gym.make", playing(env_id), cartpole.name)


def functions() -> Iterator[Case]:
    """A function that plays at random, and so plays long episodes, as a failing policy does."""
    env: gym.Env[Any, Any] = gym.make("Hanoi-v0", **_TALL_TOWER)
    actions = itertools.cycle(np.random.default_rng(0).integers(12, size=2**16).tolist())

    def policy(_observation: Array) -> int:
        return next(actions)

    def bare_loop() -> None:
        for seed in range(_SCORED_EPISODES):
            observation, ended = env.reset(seed=seed)[0], False
            while not ended:
                observation, _, terminated, truncated, _ = env.step(policy(observation))
                ended = terminated or truncated

    scored = partial(
        compare, "Hanoi-v0", [policy, "optimal"], episodes=_SCORED_EPISODES, env_kwargs=_TALL_TOWER
    )
    yield (
        bare := Case("A function in a Gymnasium loop", meter(bare_loop, _SCORED_EPISODES), unit="episodes")
    )
    yield Case("The function in compare, with regrets", meter(scored, _SCORED_EPISODES), bare.name, bare.unit)
    tracker, steps = Tracker("Hanoi-v0", episodes=_SCORED_EPISODES, env_kwargs=_TALL_TOWER), itertools.count()
    tracked = meter(lambda: tracker.record(policy, step=next(steps)), _SCORED_EPISODES)
    yield Case("The function in a Tracker", tracked, bare.name, bare.unit)


def solvers() -> Iterator[Case]:
    for env_id, name in _QUICK_SOLVERS.items():
        envs = batch(env_id, 4096, **{"start": "random"} if env_id == "Hanoi-v0" else {})
        observations, _ = envs.reset(seed=0)
        for actions in itertools.islice(random_actions(envs.single_action_space.n, 4096), 30):
            observations = envs.step(actions)[0]
        predict = partial(make_solver(name, envs).predict, observations)
        yield Case(f"{name}, 4,096 observations", meter(predict, 4096), UNIT, "actions")


def vec_envs() -> Iterator[Case]:
    """A step and its masks, as MaskablePPO asks for them."""
    if importlib.util.find_spec("sb3_contrib") is None:
        return
    from sb3_contrib.common.maskable.utils import get_action_masks
    from stable_baselines3.common import env_util

    from pargym.agents.vec_env import make_vec_env

    def with_masks(envs: Any) -> Meter:
        actions = random_actions(envs.action_space.n, 256)
        envs.reset()
        return meter(lambda: (get_action_masks(envs), envs.step(next(actions))), 256)

    for env_id in BOARD_GAMES:
        theirs = Case(f"{env_id}, SB3's make_vec_env, 256", with_masks(env_util.make_vec_env(env_id, 256, 0)))
        yield theirs
        yield Case(
            f"{env_id}, our VecEnv, 256", with_masks(make_vec_env(env_id, n_envs=256, seed=0)), theirs.name
        )


def threads(stack: ExitStack) -> Iterator[Case]:
    """Two threads on one batch, against two processes that each have half of it."""
    spawn = multiprocessing.get_context("spawn")
    workers = [stack.enter_context(ProcessPoolExecutor(1, spawn)) for _ in range(2)]
    for env_id, count in ((SEA, 256), ("Slide2048-v0", 65_536)):
        name = f"{env_id}, {count:,} envs"
        yield (apart := Case(f"{name}, 2 processes", partial(_sum_of_workers, workers, env_id, count // 2)))
        yield Case(f"{name}, 2 threads", stepping(batch(env_id, count, num_threads=2)), apart.name)


def _sum_of_workers(workers: list[ProcessPoolExecutor], env_id: str, count: int, seconds: float) -> float:
    return sum(future.result() for future in [w.submit(_in_worker, env_id, count, seconds) for w in workers])


def _in_worker(env_id: str, count: int, seconds: float) -> float:
    return _workers_meter(env_id, count)(seconds)


@cache
def _workers_meter(env_id: str, count: int) -> Meter:
    return stepping(batch(env_id, count))


def growth() -> Iterator[Case]:
    """Ten times the envs and a hundred times the cells. A ratio of 1 means that the cost of each is flat."""
    for env_id in BOARD_GAMES:
        yield (small := Case(f"{env_id}, 4,096 envs", stepping(batch(env_id, 4096))))
        yield Case(f"{env_id}, 40,960 envs", stepping(batch(env_id, 40_960)), small.name)

    def sea(side: int) -> Meter:
        envs = batch(SEA, 1, width=side, height=side)

        def first_steps() -> None:  # the same stretch of an episode at both sizes
            envs.reset(seed=0)
            for _ in range(4):
                envs.step([4])

        return meter(first_steps, 5 * side * side)

    yield (small := Case(f"{SEA}, one 400x400 sea", sea(400), unit="cells"))
    yield Case(f"{SEA}, one 4,000x4,000 sea", sea(4000), small.name, "cells")


def all_cases(stack: ExitStack, *, full: bool) -> list[Case]:
    cases = [unit(), *batches(), *solvers(), *single_envs(), *functions()]
    return [*cases, *vec_envs(), *threads(stack), *growth()] if full else cases
