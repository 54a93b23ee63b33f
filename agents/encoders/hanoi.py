"""The encoder of Hanoi's preset."""

from typing import ClassVar

import numpy as np

from pargym.agents.encoders.base import Encoded, Encoder
from pargym.compiling.decorators import kernel
from pargym.types import Array


class DiskRuns(Encoder):
    """Hanoi: the pegs of each run of disks that are next to each other in size, as one one-hot."""

    uses = ("inputs: the pegs of each run of consecutive disks, one-hot together",)
    LONGEST: ClassVar = {3: 4, 4: 3, 5: 3}  # by pegs: about a hundred combinations

    def __call__(self, compact: Array) -> Encoded:
        pegs = self.game.pegs
        length = min(self.LONGEST[pegs], self.game.disks)
        return _spell_runs(compact, pegs, length), None


@kernel
def _spell_runs(towers: Array, pegs: int, length: int) -> Array:
    disks, combinations = towers.shape[1], pegs**length
    features = np.zeros((len(towers), disks * pegs + (disks - length + 1) * combinations), np.float32)
    for n, tower in enumerate(towers):
        for disk in range(disks):
            features[n, disk * pegs + tower[disk]] = 1
        for first in range(disks - length + 1):
            run = 0
            for disk in range(first + length - 1, first - 1, -1):
                run = run * pegs + tower[disk]
            features[n, disks * pegs + first * combinations + run] = 1
    return features
