"""Seeds and random streams.

A stream is one SplitMix64 word in a record's `stream` field. Each env has its own, so its
episodes do not depend on the batch, the thread or the process that it runs in.
"""

import os
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from pargym.compiling.decorators import inline, kernel
from pargym.errors import integer
from pargym.types import Array, Record, Word, signed

SEED_LIMIT = 2**64
_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)

# A record with these fields follows a script of draws, so that chance can be listed. The script is a number
# below `script_span`, with a digit for each draw. `next_draw` gets the count of the first draw after its end.
SCRIPT_FIELDS = [("script", "i8"), ("script_span", "i8"), ("next_draw", "i8")]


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
    return _below(slot, _if_scripted(slot), count)


@intrinsic
def _if_scripted(_context: Any, slot: Any) -> Any:
    """The record if it has a script, or else None. Its type decides, so ordinary play tests nothing."""
    if "script_span" in slot.fields:
        return slot(slot), lambda _c, _b, _s, args: args[0]
    return types.none(slot), lambda context, _b, _s, _args: context.get_dummy_value()


@inline
def _below(slot: Record, scripted: Record | None, count: int) -> int:
    if scripted is not None:
        if count <= 1:
            return 0
        if scripted.script_span > 1:
            scripted.script_span //= signed(count)
            scripted.script, digit = divmod(scripted.script, signed(count))
            return digit
        if not scripted.next_draw:
            scripted.next_draw = count
    return pick(draw(slot), count)
