"""Tabulate envs that other people have published, unchanged, and check each par by playing it.

`make test-published` installs them. Give parts of names to try only some. It needs Linux or macOS.
"""

import importlib
import signal
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

import pargym

EPISODES, MOST_STEPS = 300, 60_000
PATIENCE = 60  # seconds of processor time
NO_ANSWER = f"no answer in {PATIENCE} s"


class Published(NamedTuple):
    """`par` is a known answer. `cause` is a part of the refusal, where the env has no table."""

    make: Callable[[], Any]
    par: float | None = None
    cause: str | None = None


def registered(module: str, name: str, **options: Any) -> Any:
    importlib.import_module(module)
    return gym.make(name, disable_env_checker=True, **options)


def built(module: str, name: str, **options: Any) -> Any:
    return getattr(importlib.import_module(module), name)(**options)


def catch() -> Any:
    return built("shimmy", "BSuiteCompatibilityV0", env=built("bsuite.environments.catch", "Catch"))


def weighted(name: str) -> Any:
    """Its reward has several parts, which its package's own wrapper adds up."""
    env = registered("mo_gymnasium", name)
    return built("mo_gymnasium.wrappers", "LinearReward", env=env, weight=np.ones(env.unwrapped.reward_dim))


def classic(name: str) -> Any:
    if name not in gym.registry:
        built("gym_classics", "register", backend="gymnasium")
    return registered("gym_classics", name)


CHOSEN = {
    "kraken-crossing": Published(partial(registered, "kraken_crossing", "KrakenCrossing-v0"), 9.583309),
    "stokasta": Published(partial(registered, "stokasta", "stokasta/DynamicInventory-v0"), -8034.5006),
    "bsuite's Catch": Published(catch, 1),
    "mazegym": Published(partial(built, "mazegym", "MazeEnvironment", size=(11, 11))),
    "minigrid, Empty-5x5": Published(partial(registered, "minigrid", "MiniGrid-Empty-5x5-v0")),
    "mo-gymnasium, deep-sea-treasure": Published(partial(weighted, "deep-sea-treasure-v0")),
    "mo-gymnasium, resource-gathering": Published(partial(weighted, "resource-gathering-v0")),
    "buffalo-gym": Published(partial(registered, "buffalo_gym", "Buffalo-v0"), cause="continuous draw"),
    "popgym, RepeatFirstEasy": Published(partial(built, "popgym.envs", "RepeatFirstEasy"), cause="outcomes"),
    "gym-classics, car rental": Published(partial(classic, "JacksCarRental-v0"), cause="replays"),
}
# Of the packages on PyPI whose summaries speak of a Gymnasium env, in a shuffled order, these were the first
# ten that ran without further packages, and whose first env had finitely many actions.
DRAWN = {
    module: Published(partial(registered, module, name), cause=cause)
    for module, name, cause in [
        ("random_walk_env", "random_walk_env/RandomWalk-v0", None),
        ("numberlink", "NumberLinkRGB-v0", "states"),
        ("ophthasim", "ophthasim/GlaucomaIOP-v0", "continuous draw"),
        ("crosswalk_env", "crosswalk-v1", "states"),
        ("multi_level_maze", "MultiLevelMaze-v0", "states"),
        ("envpack", "envpack/2048-v0", "states"),
        ("rlnav", "GridWorld-v0", "AttributeError"),
        ("boing_gym", "Boing-v0", NO_ANSWER),
        ("flappy_bird_gymnasium", "FlappyBird-v0", NO_ANSWER),
        ("kaist_or_gym", "kaist-or/TrafficControlEnv-v0", NO_ANSWER),
    ]
}


def give_up(*_: Any) -> None:
    raise KeyboardInterrupt(NO_ANSWER)


def verdict(env: Published) -> tuple[bool, str]:
    """Whether it went as the manual says, and how."""
    started = time.process_time()
    signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE)
    try:
        table = pargym.tabulate(env.make)
        found = table.evaluate("optimal")
    except pargym.UsageError as error:
        seconds = time.process_time() - started
        is_expected = env.cause is not None and env.cause in str(error)
        return is_expected, f"refused in {seconds:.0f} s: {error}"
    except KeyboardInterrupt as stop:
        if not stop.args:
            raise
        return env.cause == NO_ANSWER, NO_ANSWER
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    seconds, episodes = time.process_time() - started, min(EPISODES, int(MOST_STEPS / found.length))
    returns = pargym.compare(table, ["optimal"], episodes=episodes)["optimal"].returns
    spread = returns.std() / np.sqrt(episodes)
    is_right = abs(returns.mean() - found.mean) <= 4 * spread + 1e-5 * max(1, abs(found.mean))
    if env.par is not None:
        is_right &= abs(found.mean - env.par) <= 1e-6 * max(1, abs(env.par) / 10)
    played = f"played {returns.mean():.4f} +- {spread:.4f}"
    return is_right, f"{len(table):,} rows in {seconds:.0f} s: par {found.mean:.6f}, {played}"


def main() -> None:
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGVTALRM, give_up)
    failures = 0
    for name, env in (CHOSEN | DRAWN).items():
        if any(part in name for part in sys.argv[1:] or [""]):
            is_right, how = verdict(env)
            failures += not is_right
            print(f"{'as known' if is_right else 'FAILED':9}{name}: {how}", flush=True)
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
