"""BricRobo's encoders."""

import numpy as np

from pargym.agents.encoders.base import Encoded, Encoder
from pargym.compiling.decorators import kernel
from pargym.envs.bricrobo.rules import BLACK, LOAD, NONE, ROVER
from pargym.types import Array


class RoverCentred(Encoder):
    """BricRobo: the field as the rover sees it, with colours told only as matching or not."""

    uses = ("inputs: circles by their offset from the rover, and whether a block's colour is a circle's",)

    def __call__(self, compact: Array) -> Encoded:
        game = self.game
        colours = game.config["colour"][0]
        return _around_rover(compact, colours, game.rows, game.cols, game.entry_row), None


class RoverAndField(RoverCentred):
    """Those inputs and the one-hot observation, whose colours decide the best order of the deliveries."""

    def __call__(self, compact: Array) -> Encoded:
        around, _ = super().__call__(compact)
        return np.hstack([around, self.game.onehot(compact)]), None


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
