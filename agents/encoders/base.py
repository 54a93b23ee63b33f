"""The encoder that every game has."""

from typing import Any, ClassVar

import numpy as np

from pargym.types import Array

# Features, a row for each observation; and for a turned board, the output that scores each action.
Encoded = tuple[Array, Array | None]


class Encoder:
    """The observation's one-hot form, for any game."""

    uses: ClassVar[tuple[str, ...]] = ()

    def __init__(self, game: Any) -> None:
        self.game = game

    def __call__(self, compact: Array) -> Encoded:
        return self.game.onehot(compact), None

    @property
    def size(self) -> int:
        features, _ = self(np.zeros((1, len(self.game.levels)), np.int64))
        return features.shape[1]
