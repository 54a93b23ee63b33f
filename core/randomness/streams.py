"""Seeds and random streams.

A stream is one SplitMix64 word in a record's `stream` field. Each env has its own, so its
episodes do not depend on the batch, the thread or the process that it runs in.
"""

import os
from typing import Any

import numpy as np

from pargym.compiling.decorators import inline, kernel
from pargym.errors import integer
from pargym.types import Array, Record, Word, signed

SEED_LIMIT = 2**64
_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


def check_seed(seed: Any) -> int:
    return integer("seed", seed, 0, SEED_LIMIT - 1)


def consecutive_seeds(seed: Any, count: int) -> Array:
    """`seed + i` for each i, wrapping at 2^64."""
    return np.uint64(check_seed(seed)) + np.arange(count, dtype=np.uint64)


def entropy(count: int) -> Array:
    return np.frombuffer(bytearray(os.urandom(8 * count)), np.uint64)


def hashed(seeds: Any, salt: Any = 0) -> Array:
    """An unrelated word for each pair of seed and salt. With no salt, the seeds' streams."""
    pairs = np.broadcast_arrays(np.asarray(seeds, np.uint64), np.asarray(salt, np.uint64))
    return _hash_pairs(pairs[0].flatten(), pairs[1].flatten())


@kernel
def _hash_pairs(seeds: Array, salts: Array) -> Array:
    for i in range(len(seeds)):
        seeds[i] = mix(mix(seeds[i] + _GOLDEN_GAMMA) + salts[i] * _GOLDEN_GAMMA)
    return seeds


@inline
def mix(word: Word) -> Word:
    """SplitMix64's output function: one to one, and each bit in sways every bit out."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inline
def draw(owner: Record) -> Word:
    owner.stream += _GOLDEN_GAMMA
    return mix(owner.stream)


@inline
def pick(word: Word, count: int) -> int:
    """A number below `count` from the word's high half. Each chance is within 2^-32 of uniform."""
    return signed(((word >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32))


@inline
def pick_again(word: Word, count: int) -> int:
    """A second, independent `pick`, from the word's low half."""
    return pick(word << np.uint64(32), count)


@inline
def random_below(slot: Record, count: int) -> int:
    """Draw a whole number from an env's own random stream. All of a game's chance must come from here.

    Args:
        slot: The env's record, as a rule receives it.
        count: How many numbers there are to choose from, at most 2^32.

    Returns:
        A number from 0 to `count - 1`, each as likely as the others.
    """
    return pick(draw(slot), count)
