"""The forms of an observation, and checked conversion between the two flat ones."""

from typing import Any

import numpy as np

from pargym.compiling.decorators import kernel
from pargym.envs.engine import write_onehot
from pargym.errors import UsageError
from pargym.types import Array, unsigned

PICTURES = ("grid", "pixels")  # a game may lack these two
ENCODINGS = ("onehot", "compact", *PICTURES)

# Not an option of an env. It is what Stable-Baselines3 makes of pixels, and so what its models' spaces name.
CHANNELS_FIRST = "pixels, channels first"


def is_single(observation: Any) -> bool:
    """Whether this is one observation, in any form, and not a batch of them."""
    return np.ndim(observation) in (1, 3)


def outside_the_space(game: str) -> UsageError:
    return UsageError(f"this observation is outside the space of {game}; was it normalised or rescaled?")


def offsets_of(levels: Array) -> Array:
    """Where each entry's run of columns starts in the one-hot form."""
    return np.cumsum(levels) - levels


def to_onehot(compact: Array, levels: Array) -> Array:
    onehot = np.empty((len(compact), levels.sum()), np.float32)
    _encode(compact, offsets_of(levels), onehot)
    return onehot


def to_compact(observation: Any, levels: Array, game: str) -> Array:
    """One observation or a batch, in either flat form, as a 2-D compact array within its levels."""
    given = np.asarray(observation)
    widths = len(levels), int(levels.sum())
    if given.ndim not in (1, 2) or given.shape[-1] not in widths or given.dtype.kind not in "biuf":
        raise UsageError(
            f"an observation of this {game} has {widths[0]} numbers (compact) or {widths[1]} (one-hot), "
            f"got {given.dtype} of shape {given.shape}"
        )
    rows = given.reshape(-1, given.shape[-1])
    if rows.shape[1] == widths[0]:
        with np.errstate(invalid="ignore"):
            compact = np.require(rows, np.int64, ["C", "W"])
        valid = _within(compact, levels) and (rows.dtype.kind != "f" or np.array_equal(rows, compact))
    else:
        compact = np.empty((len(rows), widths[0]), np.int64)
        valid = _decode(np.require(rows, np.float32, ["C", "W"]), levels, compact)
    if not valid:
        raise outside_the_space(game)
    return compact


@kernel(allocates=False)
def _encode(compact: Array, offsets: Array, onehot: Array) -> None:
    write_onehot(compact, offsets, onehot, 0, len(compact))


@kernel(allocates=False)
def _within(compact: Array, levels: Array) -> bool:
    valid = True
    for i in range(len(compact)):
        for k in range(len(levels)):
            valid &= unsigned(compact[i, k]) < unsigned(levels[k])  # a negative number wraps to a huge one
    return valid


@kernel(allocates=False)
def _decode(onehot: Array, levels: Array, compact: Array) -> bool:
    valid = True
    for i in range(len(onehot)):
        start = 0
        for k in range(len(levels)):
            run = onehot[i, start : start + levels[k]]
            level = ones = zeros = 0
            for candidate in range(len(run)):
                level += candidate * (run[candidate] == 1)
                ones += run[candidate] == 1
                zeros += run[candidate] == 0
            valid &= (ones == 1) & (zeros == len(run) - 1)
            compact[i, k] = level
            start += len(run)
    return valid
