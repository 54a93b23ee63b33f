"""2048's encoders."""

from itertools import combinations
from typing import Any

import numpy as np

from pargym.agents.encoders.base import Encoded, Encoder
from pargym.agents.encoders.symmetry import Turner
from pargym.compiling.decorators import kernel
from pargym.types import Array, unsigned


class TilePairs(Encoder):
    """2048: how the tiles of a line compare, with the board turned to bring its weight to one corner."""

    uses = (
        "symmetry: the board is turned or mirrored to put its large tiles top left",
        "inputs: which tiles of a line are equal, and how neighbours differ",
    )

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        down, across = np.indices((game.rows, game.cols))
        self._turner = Turner(0.4**down * 0.5**across, 2.0 ** np.arange(game.levels[0]), game.n_actions)
        grid = np.arange(game.size, dtype=np.uint32).reshape(game.rows, game.cols)
        lines = [*grid, *grid.T]
        self._neighbours = np.concatenate([np.stack([line[:-1], line[1:]], axis=1) for line in lines])
        self._matched = np.array([pair for line in lines for pair in combinations(line, 2)])

    def __call__(self, compact: Array) -> Encoded:
        boards, order = self._turner(compact)
        return _compare_tiles(boards, self._neighbours, self._matched), order


class NearPairs(TilePairs):
    """Those inputs, and which tiles of neighbouring lines are equal, since a slide can bring them in line."""

    uses = (TilePairs.uses[0], "inputs: which tiles in or beside a line are equal, and how neighbours differ")

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        pairs = np.array(list(combinations(range(game.size), 2)), np.uint32)
        rows_apart, cols_apart = (np.ptp(places, axis=1) for places in np.divmod(pairs, game.cols))
        self._matched = pairs[np.minimum(rows_apart, cols_apart) <= 1]


SMALL_TILES = 4  # empty, 2, 4 and 8 have an input each. Larger tiles matter only by comparison.
MAX_GAP = 2  # in doublings


@kernel
def _compare_tiles(boards: Array, neighbours: Array, matched: Array) -> Array:
    per_cell, per_pair = SMALL_TILES + 1, 2 * MAX_GAP + 1
    first_gap = per_cell * boards.shape[1]
    first_match = first_gap + per_pair * len(neighbours)
    features = np.zeros((len(boards), first_match + len(matched)), np.float32)
    for n, board in enumerate(boards):
        row = features[n]
        for cell, exponent in enumerate(board):
            row[unsigned(per_cell * cell + min(exponent, SMALL_TILES))] = 1
            row[unsigned(per_cell * cell + SMALL_TILES)] = exponent / SMALL_TILES
        for k in range(len(neighbours)):
            one, other = board[neighbours[k, 0]], board[neighbours[k, 1]]
            gap = min(max(one - other, -MAX_GAP), MAX_GAP)
            row[unsigned(first_gap + per_pair * k + MAX_GAP + gap)] = min(one, other) > 0
        for k in range(len(matched)):
            one, other = board[matched[k, 0]], board[matched[k, 1]]
            row[unsigned(first_match + k)] = (one == other) & (one > 0)
    return features
