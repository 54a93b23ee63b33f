"""The n-tuple network that ships in the package: its tuples, its file, and a fast way to read it."""

from functools import cache
from pathlib import Path

import numpy as np

from pargym.compiling.decorators import inline
from pargym.envs.slide2048 import packed
from pargym.envs.slide2048.game import Slide2048
from pargym.errors import check_format
from pargym.files import atomic
from pargym.solvers.slide2048.ntuple import NTupleNetwork, make_network, weight_count
from pargym.types import Array, Record, Word

FILE = Path(__file__).with_name("learned.npz")
FORMAT = 1

# The short tuples learn what boards have in common. That leaves the long ones only corrections, most of
# which are so rarely needed that the file can do without them.
TUPLES = [
    [0, 1, 2, 3, 4, 5],
    [4, 5, 6, 7, 8, 9],
    [0, 1, 2, 4, 5, 6],
    [4, 5, 6, 8, 9, 10],
    [0, 1, 2, 3],
    [4, 5, 6, 7],
    [0, 1, 4, 5],
    [1, 2, 5, 6],
]
TILE_LEVELS = 16
UNIT = 8  # the points that a weight of 1 stands for

_U = np.uint64
_LONG, _SHORT = TILE_LEVELS**6, TILE_LEVELS**4


def save_weights(path: Path, weights: Array) -> None:
    """Write the weights as whole multiples of `UNIT`. Those that round to zero take almost no room."""
    multiples = np.round(weights / UNIT)
    if np.abs(multiples).max() > np.iinfo(np.int16).max:
        raise OverflowError("a weight does not fit in 16 bits")
    kept = multiples != 0
    # All the low bytes and then all the high ones compress better than the two in turns.
    planes = multiples[kept].astype("<i2").view(np.uint8).reshape(-1, 2).T.copy()
    with atomic(path) as partial:
        np.savez_compressed(partial, format=FORMAT, kept=np.packbits(kept), planes=planes)


def load_weights(path: Path) -> Array:
    """In multiples of `UNIT`."""
    with np.load(path) as stored:
        check_format(path, stored["format"].item(), FORMAT)
        low, high = stored["planes"]
        multiples = (high.astype(np.uint16) << 8 | low).view(np.int16)
        weights = np.zeros(weight_count(TUPLES, TILE_LEVELS), np.int16)
        weights[np.unpackbits(stored["kept"]).view(np.bool_)] = multiples
    return weights


@cache
def shipped_network() -> NTupleNetwork:
    return make_network(Slide2048(), TUPLES, TILE_LEVELS, load_weights(FILE))


@inline
def _cells(board: Word, first: int, count: int) -> Word:
    """Consecutive cells of a packed board, which are also the digits of a weight's index."""
    return (board >> _U(4 * first)) & _U(16**count - 1)


@inline
def _block(board: Word, first: int, width: int) -> Word:
    """`_cells`, and after them the cells below."""
    return _cells(board, first, width) | _cells(board, first + 4, width) << _U(4 * width)


@inline
def _image_value(weights: Array, board: Word) -> int:
    """One weight for each of `TUPLES`, in their order."""
    return (
        weights[_cells(board, 0, 6)]
        + weights[_cells(board, 4, 6) + _U(_LONG)]
        + weights[_block(board, 0, 3) + _U(2 * _LONG)]
        + weights[_block(board, 4, 3) + _U(3 * _LONG)]
        + weights[_cells(board, 0, 4) + _U(4 * _LONG)]
        + weights[_cells(board, 4, 4) + _U(4 * _LONG + _SHORT)]
        + weights[_block(board, 0, 2) + _U(4 * _LONG + 2 * _SHORT)]
        + weights[_block(board, 1, 2) + _U(4 * _LONG + 3 * _SHORT)]
    )


@inline
def shipped_value(config: Record, network: NTupleNetwork, board: Word) -> float:
    """`packed_value` for these tuples alone, which is several times as fast."""
    weights, total = network.weights, 0
    for side in (board, packed.transpose(board)):
        mirrored = packed.mirror(config, side)
        total += _image_value(weights, side) + _image_value(weights, packed.flip(config, side))
        total += _image_value(weights, mirrored) + _image_value(weights, packed.flip(config, mirrored))
    return float(total)
