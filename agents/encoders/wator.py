"""The encoder of Wa-Tor's preset."""

from typing import Any

import numpy as np

from pargym.agents.encoders.base import Encoded, Encoder
from pargym.agents.encoders.symmetry import Turner
from pargym.envs.wator.rules import AGE_LEVELS, ENERGY_LEVELS, SEEN_AGE, SEEN_ENERGY
from pargym.envs.wator.sea import FISH, SHARK
from pargym.types import Array


class TurnedSea(Encoder):
    """Wa-Tor: where the fish and the sharks are, with the window turned so that most fish lie one way."""

    uses = ("symmetry: the window is turned or mirrored to one of its eight orientations",)

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        down, across = np.indices((game.view_side,) * 2) - game.view_radius
        pull = -(2 * down + across) / (1 + abs(down) + abs(across)) ** 3
        self._turner = Turner(pull, np.arange(SHARK + 1) == FISH, game.n_actions)

    def __call__(self, compact: Array) -> Encoded:
        window, order = self._turner(compact)
        energy, age = compact[:, SEEN_ENERGY, None], compact[:, SEEN_AGE, None]
        gauges = [energy / ENERGY_LEVELS, energy <= np.array([1, 2, 4, 8]), age / AGE_LEVELS, age >= 7]
        return np.concatenate([window == FISH, window == SHARK, *gauges], axis=1, dtype=np.float32), order
