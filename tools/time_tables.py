"""Time `tabulate` on plain envs and on default BricRobo, and measure its memory. It needs Linux or macOS."""

import resource
import sys
import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym
from gymnasium.envs.toy_text import blackjack

import pargym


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


def hands(env: Any) -> tuple[int, ...]:
    hand = env.player
    return blackjack.sum_hand(hand), blackjack.usable_ace(hand), blackjack.is_natural(hand), *env.dealer


def timed(label: str, work: Callable[[], Any]) -> Any:
    started = time.process_time()
    result = work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    print(f"{label:24}{time.process_time() - started:6.1f} s, with at most {peak:.2f} GB so far", flush=True)
    return result


def time_plain_envs() -> None:
    timed("compiling", lambda: pargym.tabulate(Field, env_kwargs={"side": 3}))
    timed("Taxi, by stepping", lambda: pargym.tabulate("Taxi-v4", state=lambda env: env.s))
    timed("10,000 states", lambda: pargym.tabulate(Field, env_kwargs={"side": 100}))
    timed("99,856 states", lambda: pargym.tabulate(Field, env_kwargs={"side": 316}))
    timed("Blackjack", lambda: pargym.tabulate("Blackjack-v1", state=hands))


def time_bricrobo() -> None:
    small = pargym.tabulate("BricRobo-v0", env_kwargs={"blocks": 1})  # compiles
    small.optimal_q(0.99), small.evaluate("optimal")
    table = timed("tabulate", lambda: pargym.tabulate("BricRobo-v0"))
    timed("optimal_q(0.99)", lambda: table.optimal_q(0.99))
    timed('evaluate("pretrained")', lambda: table.evaluate("pretrained"))
    print(table)


if __name__ == "__main__":
    time_plain_envs()
    time_bricrobo()
