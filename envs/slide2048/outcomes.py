"""Everything that can follow a move: its slide, and then each new tile on each empty cell."""

import numpy as np

from pargym.compiling.decorators import kernel
from pargym.envs.game import Outcomes
from pargym.envs.slide2048 import rules
from pargym.types import Array


def list_outcomes(configs: Array, boards: Array, action: int) -> Outcomes:
    slid = boards.copy()
    scores = _slide_all(configs, slid, action)
    origins, places = np.nonzero(slid == 0)
    shares = 1 / np.bincount(origins)[origins]
    parts = []
    for exponent, chance in rules.NEW_TILES:
        after = slid[origins]
        after[np.arange(len(after)), places] = exponent
        parts.append((origins, after, chance * shares, scores[origins]))
    return Outcomes(*map(np.concatenate, zip(*parts, strict=True)))


@kernel
def _slide_all(configs: Array, boards: Array, action: int) -> Array:
    scores = np.empty(len(boards))
    for i in range(len(boards)):
        scores[i] = rules.slide_board(configs[0], boards[i], action)
    return scores
