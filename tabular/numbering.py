"""Numbering millions of distinct rows: a hash table, since a dict would be far larger and slower."""

from typing import Any

import numpy as np

from pargym.compiling.decorators import kernel
from pargym.randomness.streams import mix
from pargym.types import Array, signed

MISSING = -1


class Numbering:
    """Gives the numbers 0, 1, 2, ... to rows of one type, in the order in which they first come."""

    def __init__(self, row_type: np.dtype[Any]) -> None:
        """`row_type` is a structured type or a subarray, such as `np.dtype(("u1", 16))`."""
        self._row_type = row_type
        self._words = np.zeros((0, -(-row_type.itemsize // 8)), np.uint64)
        self._buckets = np.full(1, MISSING, np.int32)
        self._count = 0

    def __len__(self) -> int:
        return self._count

    @property
    def rows(self) -> Array:
        """The rows so far, by their numbers."""
        return self._as_rows(self._words[: self._count])

    def add(self, rows: Array) -> Array:
        """Each row's number. Those that are new get one."""
        if self._count + len(rows) > len(self._words):
            known, capacity = self._words[: self._count], 1 << (self._count + len(rows)).bit_length()
            self._words = np.zeros((capacity, known.shape[1]), np.uint64)
            self._buckets, self._count = np.full(2 * capacity, MISSING, np.int32), 0
            self._number(known, add=True)
        return self._number(self._as_words(rows), add=True)

    def find(self, rows: Array) -> Array:
        """Each row's number, or MISSING."""
        return self._number(self._as_words(rows), add=False)

    def _number(self, words: Array, *, add: bool) -> Array:
        numbers = np.empty(len(words), np.int32)
        self._count = _look_up(self._buckets, self._words, self._count, words, add, numbers)
        return numbers

    def _as_words(self, rows: Array) -> Array:
        words = np.zeros((len(rows), self._words.shape[1]), np.uint64)
        self._as_rows(words)[...] = rows
        return words

    def _as_rows(self, words: Array) -> Array:
        padded = np.dtype({"names": ["row"], "formats": [self._row_type], "itemsize": 8 * words.shape[1]})
        return words.view(padded)["row"][:, 0]


@kernel(allocates=False)
def _look_up(buckets: Array, known: Array, count: int, rows: Array, add: bool, numbers: Array) -> int:
    """Open addressing: a row's number is in the first bucket, from its hash on, that is not another's."""
    last = len(buckets) - 1
    for i in range(len(rows)):
        word = np.uint64(0)
        for k in range(rows.shape[1]):
            word = mix(word + rows[i, k])
        bucket = signed(word) & last
        while buckets[bucket] != MISSING:
            same = True
            for k in range(rows.shape[1]):
                same &= known[buckets[bucket], k] == rows[i, k]
            if same:
                break
            bucket = (bucket + 1) & last
        if add and buckets[bucket] == MISSING:
            for k in range(rows.shape[1]):
                known[count, k] = rows[i, k]
            buckets[bucket] = count
            count += 1
        numbers[i] = buckets[bucket]
    return count
