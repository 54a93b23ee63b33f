"""Beginning episodes in the middle of the learner's own earlier ones, to practise their late parts."""

import numpy as np

from pargym.envs.batch import Batch
from pargym.envs.engine import Outputs
from pargym.envs.game import Position
from pargym.types import Array


class LateStarts:
    """After this `share` of its episodes, an env goes back to a random moment of the one that has just ended.

    It keeps one position for each env, by reservoir sampling, so long episodes need no more memory.
    """

    def __init__(self, batch: Batch, share: float, random: np.random.Generator) -> None:
        self._batch, self._share, self._random = batch, share, random
        self._cells, self._slots = batch.cells.copy(), batch.slots.copy()
        self._seen = np.zeros(batch.size, np.int64)  # positions, in each running episode

    def note_positions(self) -> None:
        """Call it before each step."""
        self._seen += 1
        kept = np.flatnonzero(self._random.random(self._batch.size) * self._seen < 1)
        self._cells[kept], self._slots[kept] = self._batch.cells[kept], self._batch.slots[kept]

    def go_back(self, ended: Array, restarted: Outputs) -> Array:
        """Move some of the `ended` envs, which have just been reset, and mend their outputs. Says which."""
        batch, self._seen[ended] = self._batch, 0
        moved = ended & (self._random.random(batch.size) < self._share)
        for index in np.flatnonzero(moved).tolist():
            slot = self._slots[index]
            position = Position(self._cells[index], {name: slot[name] for name in batch.game.scalar_names})
            # The env's stream goes on, so that chance falls otherwise this time.
            seen = batch.restore(index, position, slot["steps"], batch.slots["stream"][index])
            restarted.compact[index], restarted.masks[index] = seen.compact[0], seen.masks[0]
        return moved
