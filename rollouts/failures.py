"""Why an episode ended without success."""

from typing import NamedTuple

import numpy as np

from pargym.compiling.decorators import kernel
from pargym.randomness.streams import mix
from pargym.types import Array

KINDS = ("loop", "illegal", "timeout", "lost")
LOOP, ILLEGAL, TIMEOUT, LOST = range(4)

_RETRACED = 8  # moves; random play seldom retraces so many
_ILLEGAL_REPEATS = 3
_KEPT = 4096  # positions of a long episode; a loop is found if it is shorter than half of them


class Failure(NamedTuple):
    """An episode without success.

    Attributes:
        seed: The episode's seed.
        kind: `"loop"` for a cycle of positions that lasts to the end, `"illegal"` for one illegal action
            repeated to the end, `"timeout"` for any other episode that was cut short, and `"lost"` for
            one that the rules ended.
        step: The number of moves before it was so. For `"timeout"` and `"lost"` it is the episode's length.
        run: The run, in a group.
    """

    seed: int
    kind: str
    step: int
    run: int = 0


class Loop(NamedTuple):
    step: int  # the first position that is part of it
    period: int


def fingerprints(rows: Array) -> Array:
    """A word for each row of numbers. Different rows get different words, all but surely."""
    numbers = np.ascontiguousarray(
        rows.reshape(len(rows), -1), np.float64 if rows.dtype.kind == "f" else np.int64
    )
    return _fingerprints(numbers.view(np.uint64))


class LoopDetector:
    """An episode's positions as fingerprints, in bounded memory."""

    def __init__(self) -> None:
        self._kept = np.empty(0, np.uint64)
        self._dropped = 0
        self._earlier: Loop | None = None  # the loop that held when positions were last dropped

    def extend(self, positions: Array) -> "LoopDetector":
        self._kept = np.concatenate([self._kept, positions])
        if (extra := len(self._kept) - _KEPT) > _KEPT:
            self._earlier = self.loop()
            self._kept, self._dropped = self._kept[extra:].copy(), self._dropped + extra
        return self

    def loop(self) -> Loop | None:
        start, period = _last_cycle(self._kept, self._dropped)
        if not period:
            return None
        if start == 0 and self._earlier and self._earlier.period == period:
            return self._earlier
        return Loop(start + self._dropped, period)


def classify(positions: LoopDetector | None, length: int, illegal_since: int) -> tuple[int, int]:
    """The kind and step of an episode that was cut short. From `illegal_since` it repeated one move."""
    if length - illegal_since >= min(_ILLEGAL_REPEATS, length):
        return ILLEGAL, illegal_since
    loop = positions.loop() if positions else None
    return (LOOP, loop.step) if loop else (TIMEOUT, length)


@kernel
def _fingerprints(rows: Array) -> Array:
    words = np.zeros(len(rows), np.uint64)
    for i in range(len(rows)):
        for k in range(rows.shape[1]):
            words[i] += mix(mix(np.uint64(k + 1)) ^ rows[i, k])
    return words


@kernel
def _last_cycle(positions: Array, dropped: int) -> tuple[int, int]:
    """The start and period of the longest stretch at the end that repeats itself, or a period of 0.

    This is the Z-algorithm, read backwards: `same[k]` positions at the end equal those k steps earlier.
    """
    count, last = len(positions), len(positions) - 1
    same = np.zeros(count, np.int64)
    left = right = start = period = 0
    for k in range(1, count):
        length = min(right - k, same[k - left]) if k < right else 0
        while k + length < count and positions[last - length] == positions[last - k - length]:
            length += 1
        same[k] = length
        if k + length > right:
            left, right = k, k + length
        # An episode too short to retrace many moves counts if it went round twice, for half of its length.
        brief = length > k and 2 * (k + length - 1) >= last + dropped
        if (length > _RETRACED or brief) and (not period or count - k - length < start):
            start, period = count - k - length, k
    return start, period
