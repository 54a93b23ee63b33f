"""What `pargym speed --full` times of states, starts, grids, pixels and `record_regret`."""

import importlib.util
import itertools
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np

from pargym.evaluation.regret.wrappers import record_regret
from pargym.scripts.measuring.cases import BOARD_GAMES, SEA, batch, random_actions, stepping
from pargym.scripts.measuring.timing import Case, Meter, meter

_ENVS = 4096
_STARTS = 10_000
_PIXEL_ENVS = 256


def states_and_starts() -> Iterator[Case]:
    for env_id in BOARD_GAMES:
        yield (plain := Case(f"{env_id}, a plain step", stepping(batch(env_id, _ENVS))))
        yield Case(f"{env_id}, set, step and get states", _expanding(batch(env_id, _ENVS)), plain.name)
        yield Case(f"{env_id}, {_STARTS:,} weighted starts", stepping(_with_starts(env_id)), plain.name)


def grids() -> Iterator[Case]:
    for env_id, count in [*itertools.product(BOARD_GAMES, [_ENVS]), (SEA, _PIXEL_ENVS)]:
        yield (flat := Case(f"{env_id}, one-hot", stepping(batch(env_id, count, observation="onehot"))))
        yield Case(f"{env_id}, grid", stepping(batch(env_id, count, observation="grid")), flat.name)


def pixels() -> Iterator[Case]:
    if not all(map(importlib.util.find_spec, ("pygame", "cv2"))):  # ResizeObservation needs OpenCV
        return
    for env_id in (*BOARD_GAMES, SEA):
        yield (rendered := Case(f"{env_id}, rgb_array resized", _rendering(env_id)))
        envs = batch(env_id, _PIXEL_ENVS, observation="pixels")
        yield Case(f"{env_id}, pixels", stepping(envs), rendered.name)


def regrets() -> Iterator[Case]:
    for env_id in BOARD_GAMES[:2]:
        yield (plain := Case(f"{env_id}, with no wrapper", stepping(batch(env_id, _ENVS))))
        yield Case(f"{env_id}, record_regret", stepping(record_regret(batch(env_id, _ENVS))), plain.name)


def all_cases() -> list[Case]:
    return [*states_and_starts(), *grids(), *pixels(), *regrets()]


def _expanding(envs: Any) -> Meter:
    actions = random_actions(envs.single_action_space.n, envs.num_envs)
    envs.reset(seed=0)
    states = envs.get_states()

    def expand() -> None:
        nonlocal states
        envs.set_states(states)
        envs.step(next(actions))
        states = envs.get_states()

    return meter(expand, envs.num_envs)


def _with_starts(env_id: str) -> Any:
    source, envs = batch(env_id, _STARTS, autoreset_mode="SameStep"), batch(env_id, _ENVS)
    stepping(source, settle=20)
    envs.set_starts(source.get_states(), weights=np.random.default_rng(0).random(_STARTS))
    return envs


def _rendering(env_id: str) -> Meter:
    drawn = gym.wrappers.AddRenderObservation(gym.make(env_id, render_mode="rgb_array"))
    env: gym.Env[Any, Any] = gym.wrappers.ResizeObservation(drawn, (84, 84))
    actions = random_actions(env.action_space.n, 1)  # type: ignore[attr-defined]
    env.reset(seed=0)

    def step() -> None:
        if any(env.step(next(actions)[0])[2:4]):
            env.reset()

    return meter(step, 1)
