"""Seeds that between them deal every start of a game, for `episodes="all"`."""

import math
from itertools import count

import numpy as np

from pargym.envs.batch import Batch
from pargym.envs.game import Game, Position, listed_starts
from pargym.errors import UsageError
from pargym.randomness.streams import SEED_LIMIT, consecutive_seeds
from pargym.rollouts.failures import fingerprints
from pargym.types import Array

MAX_STARTS = 1_000_000
MIN_EPISODES = 100

_PURPOSE = 'episodes="all"'
_DEALS_AT_ONCE = 2**14
_DEALS_A_START = 50  # a fair deal misses one of a million starts this often with a chance below 1e-15


def seeds_for_all(game: Game, seed: int) -> Array:
    """The first seed from `seed` on that deals each start. A few starts are repeated, to reach 100."""
    if game.chance_in_play:
        raise UsageError(
            f"{_PURPOSE} needs a game whose only chance is its start, and {game.id} has chance in play; "
            "give a number of episodes"
        )
    starts = listed_starts(game, MAX_STARTS, _PURPOSE)
    if np.ptp(starts.probabilities) > 1e-9 * np.max(starts.probabilities):
        raise UsageError(
            f"{_PURPOSE} needs starts that are equally likely, and those of {game.id} are not; "
            "pargym.tabulate gives exact means for such a game"
        )
    listed = np.sort(fingerprints(np.asarray(starts.cells)))
    wanted = np.full(len(listed), math.ceil(MIN_EPISODES / len(listed)))
    most = _DEALS_A_START * int(wanted.sum())
    batch = Batch(game.replace(observation="compact"), min(_DEALS_AT_ONCE, most), num_threads=1)
    found = []
    for dealt in count(0, batch.size):
        seeds = consecutive_seeds((seed + dealt) % SEED_LIMIT if dealt else seed, batch.size)
        batch.reset(seeds)
        prints = fingerprints(batch.cells)
        rows = np.searchsorted(listed, prints) % len(listed)
        if dealt >= most or (listed[rows] != prints).any():
            raise UsageError(f"the reset of {game.id} does not deal the starts that it lists; see check_game")
        found.append(seeds[_take(rows, wanted)])
        if not wanted.any():
            break
    return np.concatenate(found)


def dealt_positions(game: Game, seeds: Array) -> list[Position]:
    """The start that each seed deals."""
    batch = Batch(game.replace(observation="compact"), len(seeds), num_threads=1)
    batch.reset(seeds)
    scalars = ({name: int(slot[name]) for name in game.scalar_names} for slot in batch.slots)
    return list(map(Position, batch.cells, scalars))


def _take(rows: Array, wanted: Array) -> list[int]:
    """The first deals of the starts that are still `wanted`, which is counted down."""
    taken = []
    for deal in np.flatnonzero(wanted[rows]).tolist():
        if wanted[rows[deal]]:
            wanted[rows[deal]] -= 1
            taken.append(deal)
    return taken
