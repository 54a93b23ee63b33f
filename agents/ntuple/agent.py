"""A trained network as a policy."""

from typing import Any

import numpy as np

from pargym.agents.agent import Agent
from pargym.envs.slide2048.game import Slide2048
from pargym.errors import integer
from pargym.solvers.slide2048.ntuple import NTupleNetwork, packed_value, plain_value
from pargym.solvers.slide2048.search import MAX_DEPTH, Leaves, Search, nothing
from pargym.types import Array

_SEARCH = Search(
    "ntuple", packed=Leaves(packed_value, nothing), plain=Leaves(plain_value, nothing), add_rewards=True
)


class NTupleAgent(Agent):
    """Takes the move with the best reward plus learnt value, looking past `depth` new tiles."""

    kind = "values"

    def __init__(self, game: Slide2048, network: NTupleNetwork, depth: int = 0) -> None:
        super().__init__(game)
        self.depth = integer("depth", depth, 0, MAX_DEPTH)
        self._board = game
        self._network = network

    def scores(self, compact: Array) -> Array:
        weights = self._network.weights.view(np.ndarray)
        weights.flags.writeable = False  # as a mapped file is, so that one compiled search serves both
        values = _SEARCH.move_values(
            self._board, compact, self.depth, self._network._replace(weights=weights)
        )
        return np.where(np.isinf(values).all(axis=1, keepdims=True), 0.0, values)

    def __reduce__(self) -> tuple[Any, ...]:
        """With the weights themselves, since the mapped file may be gone or on another machine."""
        network = self._network._replace(weights=np.array(self._network.weights))
        return NTupleAgent, (self._board, network, self.depth)

    def __copy__(self) -> "NTupleAgent":
        return NTupleAgent(self._board, self._network, self.depth)
