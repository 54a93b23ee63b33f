"""The fewest moves from every position, by breadth-first search from the goal."""

from functools import lru_cache

import numpy as np

from pargym.compiling.bits import lowest_bit
from pargym.compiling.decorators import inline, kernel
from pargym.envs.hanoi import rules
from pargym.envs.hanoi.game import Hanoi
from pargym.progress import progress
from pargym.solvers.base import ExactSolver
from pargym.solvers.disk_cache import Arrays, cached
from pargym.types import Array, Record, signed

MAX_POSITIONS = 2**24

_WORTH_STORING = 2**18
_POSITIONS_A_CALL = 2**18
_UNSEEN = np.iinfo(np.uint16).max


class HanoiOptimal(ExactSolver[Hanoi]):
    name = "optimal"

    @classmethod
    def why_unsupported(cls, game: Hanoi) -> str | None:
        positions = game.pegs**game.disks
        if positions <= MAX_POSITIONS:
            return None
        return f"optimal holds up to {MAX_POSITIONS:,} positions, and this game has {positions:,}"

    @classmethod
    def is_quick(cls, game: Hanoi) -> bool:
        return True

    def values(self, compact: Array) -> Array:
        game = self.game
        values = np.empty((len(compact), game.n_actions))
        _write_values(game.config, compact, *_table(game.disks, game.pegs), values)
        return values


@lru_cache(maxsize=4)
def _table(disks: int, pegs: int) -> tuple[Array, Array]:
    """Each disk's weight in a position's index, and the fewest moves from each index."""
    weights = pegs ** np.arange(disks, dtype=np.int64)

    def build() -> Arrays:
        return {"distances": _search(Hanoi(disks=disks, pegs=pegs), weights)}

    table = cached(f"hanoi-{disks}-{pegs}", build) if pegs**disks >= _WORTH_STORING else build()
    return weights, table["distances"]


def _search(game: Hanoi, weights: Array) -> Array:
    """Every move can be undone, so the distance from the goal is the distance to it."""
    size = game.pegs**game.disks
    distances, queue = np.full(size, _UNSEEN, np.uint16), np.empty(size, np.uint32)
    distances[-1], queue[0], found = 0, size - 1, 1
    with progress("Solving Hanoi", size) as bar:
        for start in range(0, size, _POSITIONS_A_CALL):
            stop = min(size, start + _POSITIONS_A_CALL)
            found = _expand(game.config, weights, distances, queue, start, stop, found)
            bar.update(stop)
    return distances


@inline
def _index_after(config: Record, position: Array, weights: Array, index: int, action: int) -> int:
    source, target = signed(config.source[action]), signed(config.target[action])
    return index + (target - source) * weights[rules.top_disk(position, source)]


@kernel(name="optimal")
def _expand(
    configs: Array, weights: Array, distances: Array, queue: Array, start: int, stop: int, found: int
) -> int:
    config, position = configs[0], np.empty(len(weights), np.int64)
    for head in range(start, stop):
        index = rest = signed(queue[head])
        for disk in range(len(position)):
            rest, position[disk] = divmod(rest, config.pegs)
        moves, _ = rules.survey(config, position)
        while moves:
            after = _index_after(config, position, weights, index, lowest_bit(moves))
            moves &= moves - 1
            if distances[after] == _UNSEEN:
                distances[after], queue[found] = distances[index] + 1, after
                found += 1
    return found


@kernel(name="optimal", allocates=False)
def _write_values(configs: Array, compact: Array, weights: Array, distances: Array, values: Array) -> None:
    config = configs[0]
    for i in range(len(compact)):
        position, index = compact[i], 0
        for disk in range(len(position)):
            index += position[disk] * weights[disk]
        legal = rules.legal_actions(config, position)
        staying = -1.0 - distances[index] if legal else 0.0
        for action in range(values.shape[1]):
            values[i, action] = staying
        while legal:
            action = lowest_bit(legal)
            legal &= legal - 1
            values[i, action] = -1.0 - distances[_index_after(config, position, weights, index, action)]
