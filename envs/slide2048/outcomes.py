"""Everything that can follow a move: its slide, and then each new tile on each empty cell."""

import numpy as np

from pargym.compiling.decorators import kernel
from pargym.envs.slide2048 import rules
from pargym.types import Array


def move_outcomes(configs: Array, boards: Array, actions: Array) -> tuple[Array, ...]:
    """For each outcome of one action on each board: its board's index, probability, reward and cells."""
    slid = boards.copy()
    scores = _slide_all(configs, slid, actions)
    legal = (slid != boards).any(axis=1)
    origins, places = np.nonzero((slid == 0) & legal[:, None])
    shares = 1 / np.bincount(origins)[origins]
    stalls = np.flatnonzero(~legal)
    parts = [(stalls, np.ones(len(stalls)), scores[stalls], boards[stalls])]
    for exponent, chance in rules.NEW_TILES:
        after = slid[origins]
        after[np.arange(len(after)), places] = exponent
        parts.append((origins, chance * shares, scores[origins], after))
    return tuple(map(np.concatenate, zip(*parts, strict=True)))


@kernel
def _slide_all(configs: Array, boards: Array, actions: Array) -> Array:
    scores = np.empty(len(boards))
    for i in range(len(boards)):
        scores[i] = rules.slide_board(configs[0], boards[i], actions[i])
    return scores
