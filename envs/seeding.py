"""Gymnasium's `np_random` and `np_random_seed`, for envs whose games draw from streams of their own."""

import copy
from typing import Any

import numpy as np

from pargym.errors import invalid
from pargym.randomness import streams


class Seeded:
    """Wrappers draw from `np_random`, so the game must not. Instead one seed starts both."""

    _np_random: np.random.Generator | None
    _np_random_seed: Any

    @property
    def np_random(self) -> np.random.Generator:
        """A generator for wrappers. Assigning one also reseeds the game, from a copy of it."""
        if self._np_random is None:
            self._np_random = np.random.default_rng(self._np_random_seed)
        return self._np_random

    @np_random.setter
    def np_random(self, value: np.random.Generator | None) -> None:
        if value is None:
            self._seed_afresh()
        elif isinstance(value, np.random.Generator | np.random.RandomState):
            self._reseed(int.from_bytes(copy.deepcopy(value).bytes(8), "little"))
            self._np_random, self._np_random_seed = value, -1
        else:
            raise invalid("np_random", value, "a NumPy generator, such as np.random.default_rng(0)")

    @property
    def np_random_seed(self) -> int:
        """The seed with which `reset` replays the episodes since the last seeding, or -1 if there is none."""
        return self._np_random_seed

    def _seed_afresh(self) -> None:
        seed = streams.entropy(1).item()
        self._reseed(seed)
        self._note_seed(seed)

    def _note_seed(self, seed: int) -> None:
        self._np_random, self._np_random_seed = None, seed

    def _reseed(self, seed: int) -> None:
        """Restart the game's streams."""
        raise NotImplementedError
