"""Giving each copy of an env its own luck, where `reset` does not seed all that the env draws from."""

import random
from collections.abc import Iterator
from typing import Any

import numpy as np

from pargym.envs.sources.wrappers import Env
from pargym.randomness.global_rng import seed_global_rng
from pargym.randomness.streams import hashed

_SALT = 2**62  # past any step, which is what salts a policy's draws
_DEEPEST = 4  # objects within objects, below an env

Path = tuple[str, ...]  # the attributes that lead from an env to a generator


def own_generators(env: Env, twin: Env) -> list[Path]:
    """Those that an env does not share with another that was made alike. Shared ones are the user's."""
    return list(_paths(env, twin, (), set()))


def reseed(env: Env, paths: list[Path], seed: int) -> None:
    """Copies begin with equal generators, and would all play the same episode. So might the global ones."""
    *words, last = hashed(seed, _SALT + np.arange(len(paths) + 1)).tolist()
    seed_global_rng(last)
    for path, word in zip(paths, words, strict=True):
        generator: Any = env
        for name in path:
            generator = getattr(generator, "__dict__", {}).get(name)
        if isinstance(generator, np.random.Generator):
            generator.bit_generator.state = type(generator.bit_generator)(word).state
        elif generator is not None:
            generator.seed(word % 2**32)


def _paths(one: Any, other: Any, path: Path, seen: set[int]) -> Iterator[Path]:
    if one is other or id(one) in seen or type(one) is not type(other):
        return
    seen.add(id(one))
    if isinstance(one, np.random.Generator | np.random.RandomState | random.Random):
        yield path
    elif sum(name != "env" for name in path) < _DEEPEST and hasattr(one, "__dict__"):
        for name, value in vars(one).items():
            yield from _paths(value, vars(other).get(name), (*path, name), seen)
