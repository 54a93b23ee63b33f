"""The encoder of Hanoi's preset."""

from typing import ClassVar

import numpy as np

from pargym.agents.encoders.base import Encoded, Encoder
from pargym.hints import Array


class DiskRuns(Encoder):
    """Hanoi: the pegs of each run of disks that are next to each other in size, as one one-hot."""

    uses = ("inputs: the pegs of each run of consecutive disks, one-hot together",)
    LONGEST: ClassVar = {3: 4, 4: 3, 5: 3}  # by pegs: about a hundred combinations

    def __call__(self, compact: Array) -> Encoded:
        pegs = self.game.pegs
        length = min(self.LONGEST[pegs], self.game.disks)
        runs = np.lib.stride_tricks.sliding_window_view(compact, length, axis=1) @ pegs ** np.arange(length)
        together = np.eye(pegs**length, dtype=np.float32)[runs].reshape(len(compact), -1)
        return np.hstack([self.game.onehot(compact), together]), None
