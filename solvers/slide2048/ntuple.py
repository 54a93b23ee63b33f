"""An n-tuple network: a board's value is the sum of one weight for each image of each tuple."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pargym.compiling.decorators import inline
from pargym.envs.slide2048.game import Slide2048
from pargym.envs.symmetry import symmetries
from pargym.types import Array, Record, Word

_U = np.uint64


class NTupleNetwork(NamedTuple):
    """A *feature* is one image of one tuple. Its weight's index is a sum with a term for each cell."""

    weights: Array
    cell_terms: Array  # [cell, exponent, feature]
    byte_terms: Array  # [byte of a packed board, its value, feature]: the terms of two cells at once


def weight_count(tuples: list[list[int]], tile_levels: int) -> int:
    return sum(tile_levels ** len(cells) for cells in tuples)


def make_network(game: Slide2048, tuples: list[list[int]], tile_levels: int, weights: Array) -> NTupleNetwork:
    images = symmetries(game.rows, game.cols)
    # Room for all that a search can merge from any observation, and for all four bits of a packed cell.
    digits = np.minimum(np.arange(game.size + 16), tile_levels - 1)
    terms = np.zeros((game.size, len(digits), len(tuples), len(images)), np.uint32)
    for number, cells in enumerate(tuples):
        terms[0, :, number] = weight_count(tuples[:number], tile_levels)  # where this tuple's weights begin
        for symmetry, image in enumerate(images):
            for place, cell in enumerate(image[cells]):
                terms[cell, :, number, symmetry] += (digits * tile_levels**place).astype(np.uint32)
    cell_terms = terms.reshape(game.size, len(digits), -1)

    grid = np.zeros((4, 4, 16, cell_terms.shape[-1]), np.uint32)
    if game.is_small:
        grid[: game.rows, : game.cols] = cell_terms[:, :16].reshape(game.rows, game.cols, 16, -1)
    low, high = grid.reshape(8, 2, 16, -1).swapaxes(0, 1)
    return NTupleNetwork(weights, cell_terms, (high[:, :, None] + low[:, None, :]).reshape(8, 256, -1))


@inline
def packed_index(network: NTupleNetwork, board: Word, feature: int) -> Word:
    index = np.uint32(0)
    for byte in range(8):
        index = np.uint32(index + network.byte_terms[byte, (board >> _U(8 * byte)) & _U(255), feature])
    return index


@inline
def plain_index(network: NTupleNetwork, board: Array, feature: int) -> Word:
    index = np.uint32(0)
    for cell in range(len(board)):
        index = np.uint32(index + network.cell_terms[cell, board[cell], feature])
    return index


def _valuer(index_of: Callable[..., Word]) -> Callable[..., float]:
    @inline
    def value(_config: Record, network: NTupleNetwork, board: Any) -> float:
        total = 0.0
        for feature in range(network.cell_terms.shape[2]):
            total += float(network.weights[index_of(network, board, feature)])
        return total

    return value


packed_value = _valuer(packed_index)
plain_value = _valuer(plain_index)
