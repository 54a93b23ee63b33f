"""`random`, for an env that is not one of our games."""

import copy
from typing import Any

import numpy as np
from gymnasium import spaces

from pargym.policies.player import EnvSolver
from pargym.solvers.base import Random
from pargym.types import Array


class RandomActions(EnvSolver):
    """Uniform over the legal actions, or else whatever the action space samples."""

    name = Random.name
    samples = True

    def __init__(self, space: spaces.Space[Any]) -> None:
        self._space = copy.deepcopy(space)

    def choose(self, observations: Array, masks: Array | None, noise: Array) -> Any:
        space = self._space
        if not isinstance(space, spaces.Discrete):
            return [self._sample(word) for word in noise.tolist()]
        if masks is None:
            return (noise % np.uint64(space.n)).astype(np.int64) + space.start
        ranks = (noise % masks.sum(axis=1).astype(np.uint64)).astype(np.int64)
        return (masks.cumsum(axis=1) > ranks[:, None]).argmax(axis=1) + space.start

    def _sample(self, word: int) -> Any:
        self._space.seed(word)
        return self._space.sample()
