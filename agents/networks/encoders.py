"""Encoders: an observation spelled out again, in terms that a small network learns from quickly.

None looks ahead, measures a route or judges a position. What each takes for granted about its game
is in `uses`, which goes into `run.json`. Saved weights name their encoder, so a released one never
changes: a better one gets a new name.
"""

from itertools import combinations
from typing import Any, ClassVar

import numpy as np

from pargym.agents.networks.symmetry import Turner
from pargym.compiler import kernel
from pargym.envs.bricrobo.rules import BLACK, LOAD, NONE, ROVER
from pargym.envs.game import Game
from pargym.envs.wator.rules import AGE_LEVELS, ENERGY_LEVELS, SEEN_AGE, SEEN_ENERGY
from pargym.envs.wator.sea import FISH, SHARK
from pargym.errors import one_of
from pargym.hints import Array

# Features, a row for each observation; and for a turned board, the output that scores each action.
Encoded = tuple[Array, Array | None]


class Encoder:
    """The observation's one-hot form, for any game."""

    game_id: ClassVar[str | None] = None
    uses: ClassVar[tuple[str, ...]] = ()

    def __init__(self, game: Any) -> None:
        self.game = game

    def __call__(self, compact: Array) -> Encoded:
        return self.game.onehot(compact), None

    @property
    def size(self) -> int:
        features, _ = self(np.zeros((1, len(self.game.levels)), np.int64))
        return features.shape[1]


class DiskRuns(Encoder):
    """Hanoi: the pegs of each run of disks that are next to each other in size, as one one-hot."""

    game_id = "Hanoi-v0"
    uses = ("inputs: the pegs of each run of consecutive disks, one-hot together",)
    LONGEST: ClassVar = {3: 4, 4: 3, 5: 3}  # by pegs: about a hundred combinations

    def __call__(self, compact: Array) -> Encoded:
        pegs = self.game.pegs
        length = min(self.LONGEST[pegs], self.game.disks)
        runs = np.lib.stride_tricks.sliding_window_view(compact, length, axis=1) @ pegs ** np.arange(length)
        together = np.eye(pegs**length, dtype=np.float32)[runs].reshape(len(compact), -1)
        return np.hstack([self.game.onehot(compact), together]), None


class RoverCentred(Encoder):
    """BricRobo: the field as the rover sees it, with colours told only as matching or not."""

    game_id = "BricRobo-v0"
    uses = ("inputs: circles by their offset from the rover, and whether a block's colour is a circle's",)

    def __call__(self, compact: Array) -> Encoded:
        game = self.game
        colours = game.config["colour"][0]
        return _around_rover(compact, colours, game.rows, game.cols, game.entry_row), None


FREE, LOAD_COLOUR, MISPLACED, DELIVERED = range(4)  # the planes. Where all are 0, the rover cannot go.


@kernel
def _around_rover(positions: Array, colours: Array, rows: int, cols: int, entry_row: int) -> Array:
    circles, width = rows * cols, 2 * cols
    plane = (2 * rows - 1) * width
    features = np.zeros((len(positions), 4 * plane + circles + 8), np.float32)
    for n, position in enumerate(positions):
        planes, rest = features[n, : 4 * plane], features[n, 4 * plane :]
        node, load = min(position[ROVER], circles), position[LOAD]  # nothing is chosen at the goal
        rover_row, rover_col = divmod(node, cols) if node < circles else (entry_row, -1)
        misplaced = 0
        for circle in range(circles):
            row, col = divmod(circle, cols)
            offset = (row - rover_row + rows - 1) * width + col - rover_col + cols - 1
            block = position[circle]
            if block == NONE:
                planes[FREE * plane + offset] = 1
                planes[LOAD_COLOUR * plane + offset] = load == colours[circle]
            elif block != BLACK:
                misplaced += block != colours[circle]
                planes[(DELIVERED if block == colours[circle] else MISPLACED) * plane + offset] = load == NONE
        rest[node] = 1
        rest[circles + 1] = load != NONE
        rest[circles + 2 + min(misplaced, 5)] = 1
    return features


class TurnedSea(Encoder):
    """Wa-Tor: where the fish and the sharks are, with the window turned so that most fish lie one way."""

    game_id = "WaTor-v0"
    uses = ("symmetry: the window is turned or mirrored to one of its eight orientations",)

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        down, across = np.indices((game.view_side,) * 2) - game.view_radius
        pull = -(2 * down + across) / (1 + abs(down) + abs(across)) ** 3
        self._turner = Turner(pull, np.arange(SHARK + 1) == FISH, game.n_actions)

    def __call__(self, compact: Array) -> Encoded:
        window, order = self._turner(compact)
        energy, age = compact[:, SEEN_ENERGY, None], compact[:, SEEN_AGE, None]
        gauges = [energy / ENERGY_LEVELS, energy <= np.array([1, 2, 4, 8]), age / AGE_LEVELS, age >= 7]
        return np.concatenate([window == FISH, window == SHARK, *gauges], axis=1, dtype=np.float32), order


class TilePairs(Encoder):
    """2048: how the tiles of a line compare, with the board turned to bring its weight to one corner."""

    game_id = "Slide2048-v0"
    uses = (
        "symmetry: the board is turned or mirrored to put its large tiles top left",
        "inputs: which tiles of a line are equal, and how neighbours differ",
    )

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        down, across = np.indices((game.rows, game.cols))
        self._turner = Turner(0.4**down * 0.5**across, 2.0 ** np.arange(game.levels[0]), game.n_actions)
        grid = np.arange(game.size).reshape(game.rows, game.cols)
        lines = [*grid, *grid.T]
        self._neighbours = np.concatenate([np.stack([line[:-1], line[1:]], axis=1) for line in lines])
        self._in_line = np.array([pair for line in lines for pair in combinations(line, 2)])

    def __call__(self, compact: Array) -> Encoded:
        boards, order = self._turner(compact)
        return _compare_tiles(boards, self._neighbours, self._in_line), order


SMALL_TILES = 4  # empty, 2, 4 and 8 have an input each. Larger tiles matter only by comparison.
MAX_GAP = 2  # in doublings


@kernel
def _compare_tiles(boards: Array, neighbours: Array, in_line: Array) -> Array:
    per_cell, per_pair = SMALL_TILES + 1, 2 * MAX_GAP + 1
    first_gap = per_cell * boards.shape[1]
    first_match = first_gap + per_pair * len(neighbours)
    features = np.zeros((len(boards), first_match + len(in_line)), np.float32)
    for n, board in enumerate(boards):
        for cell, exponent in enumerate(board):
            features[n, per_cell * cell + min(exponent, SMALL_TILES)] = 1
            features[n, per_cell * cell + SMALL_TILES] = exponent / SMALL_TILES
        for k in range(len(neighbours)):
            one, other = board[neighbours[k, 0]], board[neighbours[k, 1]]
            gap = min(max(one - other, -MAX_GAP), MAX_GAP)
            features[n, first_gap + per_pair * k + MAX_GAP + gap] = min(one, other) > 0
        for k in range(len(in_line)):
            one, other = board[in_line[k, 0]], board[in_line[k, 1]]
            features[n, first_match + k] = (one == other) & (one > 0)
    return features


ENCODERS = {
    "onehot": Encoder,
    "disk-runs": DiskRuns,
    "rover-centred": RoverCentred,
    "turned-sea": TurnedSea,
    "tile-pairs": TilePairs,
}


def make_encoder(name: str, game: Game) -> Encoder:
    fitting = [name for name, encoder in ENCODERS.items() if encoder.game_id in (None, game.id)]
    return ENCODERS[one_of("encoder", name, fitting)](game)
