"""Time `tabulate` on plain envs and on default BricRobo, and measure its memory. It needs Linux or macOS."""

import resource
import runpy
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium as gym

import pargym

SIDE, LIMIT = 60, 200


class Field(gym.Env[Any, Any]):
    """Cross a square from corner to corner. One move in five slips, and goes nowhere."""

    def __init__(self, side: int) -> None:
        self.last, self.action_space = side - 1, gym.spaces.Discrete(4)
        self.observation_space = gym.spaces.Tuple([gym.spaces.Discrete(side)] * 2)

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        super().reset(seed=seed)
        self.x = self.y = 0
        return (0, 0), {}

    def step(self, action: int) -> Any:
        if self.np_random.random() >= 0.2:
            dx, dy = ((1, 0), (0, 1), (-1, 0), (0, -1))[action]
            self.x, self.y = min(max(self.x + dx, 0), self.last), min(max(self.y + dy, 0), self.last)
        return (self.x, self.y), -1, self.x == self.y == self.last, False, {}


class CountingField(Field):
    """The same, with a step limit of its own."""

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        self.steps = 0
        return super().reset(seed=seed)

    def step(self, action: int) -> Any:
        observation, reward, terminated, _, info = super().step(action)
        self.steps += 1
        return observation, reward, terminated, self.steps >= LIMIT, info


def seconds(work: Callable[[], Any]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def time_ratios() -> None:
    """Each ratio is of two times that were taken one after the other, and the median of several."""
    replays = (SIDE**2 - 1) * 4 * 2  # Each state in play has four actions with two outcomes.

    def bare_steps() -> None:
        env = Field(SIDE)
        env.reset(seed=0)
        for step in range(replays):
            env.step(step % 4)

    def limited() -> Any:
        return gym.wrappers.TimeLimit(Field(SIDE), LIMIT)

    pairs: dict[str, tuple[Callable[[], Any], Callable[[], Any]]] = {
        "a replay, in bare steps": (lambda: pargym.tabulate(lambda: Field(SIDE)), bare_steps),
        "its own count, to TimeLimit": (
            lambda: pargym.tabulate(lambda: CountingField(SIDE)),
            lambda: pargym.tabulate(limited),
        ),
    }
    for label, (first, second) in pairs.items():
        print(
            f"{label:28}{statistics.median(seconds(first) / seconds(second) for _ in range(7)):6.1f}",
            flush=True,
        )


def timed(label: str, work: Callable[[], Any]) -> Any:
    started = time.process_time()
    result = work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    print(f"{label:28}{time.process_time() - started:6.1f} s, with at most {peak:.2f} GB so far", flush=True)
    return result


def time_plain_envs() -> None:
    timed("compiling", lambda: pargym.tabulate(Field, env_kwargs={"side": 3}))
    time_ratios()
    timed("Taxi", lambda: pargym.tabulate("Taxi-v4"))
    timed("10,000 states", lambda: pargym.tabulate(Field, env_kwargs={"side": 100}))
    timed("99,856 states", lambda: pargym.tabulate(Field, env_kwargs={"side": 316}))
    timed("Blackjack", lambda: pargym.tabulate("Blackjack-v1"))


def time_car_rental() -> None:
    transitions, rewards, legal = runpy.run_path(str(Path(__file__).parents[1] / "examples/textbook.py"))[
        "car_rental"
    ]()
    pargym.tabulate("FrozenLake-v1").optimal_q(0.9)  # compiles
    timed(
        "the car rental, solved",
        lambda: pargym.Table.from_arrays(transitions, rewards, legal=legal).optimal_q(0.9),
    )


def time_bricrobo() -> None:
    small = pargym.tabulate("BricRobo-v0", env_kwargs={"blocks": 1})  # compiles
    small.optimal_q(0.99), small.evaluate("optimal")
    table = timed("tabulate", lambda: pargym.tabulate("BricRobo-v0"))
    timed("optimal_q(0.99)", lambda: table.optimal_q(0.99))
    timed('evaluate("pretrained")', lambda: table.evaluate("pretrained"))
    print(table)


if __name__ == "__main__":
    time_plain_envs()
    time_car_rental()
    time_bricrobo()
