"""The positions that a user has chosen for a batch's resets."""

from typing import Any

import numpy as np

from pargym.compiling.decorators import inline, kernel
from pargym.envs.copying import copy_run
from pargym.envs.engine import LOOK, RESET
from pargym.errors import invalid
from pargym.randomness.streams import draw
from pargym.types import Array, Word, unsigned


class StartPool:
    """Valid positions at step 0, as the cells and slots of a batch, each with its chance of being drawn."""

    def __init__(self, cells: Array, slots: Array, weights: Any) -> None:
        self._cells, self._slots = cells.reshape(len(cells), -1), slots
        totals = np.cumsum(_checked_weights(weights, len(slots)))
        self._bounds = totals / totals[-1]

    def place(self, cells: Array, slots: Array, commands: Array, autoreset: bool) -> Array:
        """Put a start in each env that the commands would reset. Returns the commands left to run."""
        commands = commands.copy()
        flat = cells.reshape(len(cells), -1)
        _place(self._cells, self._slots, self._bounds, flat, slots, commands, autoreset)
        return commands


def _checked_weights(weights: Any, count: int) -> Array:
    if weights is None:
        return np.ones(count)
    allowed = f"{count:,} finite numbers, one for each start, none below 0 and not all 0"
    try:
        numbers = np.asarray(weights)
    except ValueError:
        raise invalid("weights", weights, allowed) from None
    fits = numbers.dtype.kind in "biuf" and numbers.shape == (count,)
    if not (fits and np.isfinite(numbers).all() and numbers.min() >= 0 and numbers.max() > 0):
        raise invalid("weights", weights, allowed)
    return numbers.astype(np.float64) / numbers.max()  # so that their sum cannot overflow


@inline
def _choice(bounds: Array, word: Word) -> int:
    """The first start whose bound is above a uniform number below 1, by a binary search with no branch."""
    number = (word >> np.uint64(11)) * 2.0**-53
    first, count = 0, len(bounds)
    while count > 1:
        half = count >> 1
        first += half * (bounds[unsigned(first + half - 1)] <= number)
        count -= half
    return first


@kernel(allocates=False)
def _place(
    start_cells: Array,
    start_slots: Array,
    bounds: Array,
    cells: Array,
    slots: Array,
    commands: Array,
    autoreset: bool,
) -> None:
    for i in range(len(commands)):
        slot = slots[i]
        if (commands[i] == RESET) | (autoreset & (commands[i] >= 0) & (slot.terminated | slot.truncated)):
            start = _choice(bounds, draw(slot))
            stream = slot.stream
            slots[i] = start_slots[start]
            slots[i].stream = stream
            copy_run(cells[i], 0, start_cells[start], 0, cells.shape[1])
            commands[i] = LOOK
