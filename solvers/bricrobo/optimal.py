"""The fewest steps from any position.

The black block never moves and the colours never change, so each choice of those two is a
*family* of positions that no move leaves. A family is searched whole when it is first met.
"""

import math
import threading
from functools import lru_cache, partial

import numpy as np

from pargym.compiling.bits import count_bits, has_bit
from pargym.compiling.decorators import inline, kernel
from pargym.envs.bricrobo import rules
from pargym.envs.bricrobo.game import BricRobo
from pargym.envs.bricrobo.rules import BLACK, BONUS, LOAD, NONE, RED, ROVER, SET_DOWN, YELLOW
from pargym.errors import UsageError
from pargym.progress import progress
from pargym.solvers.base import ExactSolver
from pargym.solvers.disk_cache import Arrays, cached
from pargym.types import Array, Record, signed, unsigned

# By the number of blocks. Within these, a family takes seconds at most, and all of them under 300 MB.
MAX_CIRCLES = {1: 64, 2: 64, 3: 36, 4: 20}

_ACTIONS = 5
_UNSOLVED = 254
_COLOUR_SETS = 16  # a family is 16 * the black block's circle + the set of colours
_NO_FAMILY = -1


class BricRoboOptimal(ExactSolver[BricRobo]):
    name = "optimal"

    @classmethod
    def why_unsupported(cls, game: BricRobo) -> str | None:
        if game.circles <= (limit := MAX_CIRCLES[game.blocks]):
            return None
        return f"optimal searches up to {limit} circles with {game.blocks} blocks, not {game.circles}"

    @classmethod
    def is_quick(cls, game: BricRobo) -> bool:
        return min(100, _family_count(game)) * _family_size(game) <= 10**8

    def values(self, compact: Array) -> Array:
        game = self.game
        families, bonuses = np.empty((2, len(compact)), np.int64)
        afters = np.empty((len(compact), _ACTIONS), np.uint32)
        _locate_all(game.config, compact, families, afters, bonuses)
        if (families == _NO_FAMILY).any():
            raise UsageError(
                f"a position has the black block and {game.blocks} different others; this one has not"
            )
        shelf = _shelf(game.field, game.entry_row, game.blocks)
        values = np.empty((len(compact), _ACTIONS))
        _look_up(shelf.distances, shelf.rows_of(families), afters, bonuses, values)
        return values


class _Shelf:
    """The searched families of one field. Memory is taken only as they are searched."""

    def __init__(self, game: BricRobo) -> None:
        self._game = game
        self._rows = np.full(game.circles * _COLOUR_SETS, -1, np.int64)
        self._lock = threading.Lock()
        self.distances = np.empty((_family_count(game), _family_size(game)), np.uint8)

    def rows_of(self, families: Array) -> Array:
        game = self._game
        with self._lock:
            if (rows := self._rows.take(families)).min(initial=0) >= 0:
                return rows
            wanted = np.unique(families[rows < 0]).tolist()
            with progress("Solving BricRobo", len(wanted)) as bar:
                for family in wanted:
                    name = f"bricrobo/{'-'.join(game.field)}-{game.entry_row}/{family}"
                    row = self._rows.max() + 1
                    self.distances[row] = cached(name, partial(self._search, family))["distances"]
                    self._rows[family] = row
                    bar.advance()
        return self._rows[families]

    def _search(self, family: int) -> Arrays:
        size = self.distances.shape[1]
        successors = _successors(self._game.config, family, size)
        distances = np.full(size, _UNSOLVED, np.uint8)
        distances[self._game.goal :: self._game.goal + 1] = 0
        while _sweep(successors, distances):
            pass
        return {"distances": distances}


@lru_cache(maxsize=4)
def _shelf(field: tuple[str, ...], entry_row: int, blocks: int) -> _Shelf:
    return _Shelf(BricRobo(field=field, entry_row=entry_row, blocks=blocks))


def _family_count(game: BricRobo) -> int:
    return game.circles * math.comb(4, game.blocks)


def _family_size(game: BricRobo) -> int:
    return (game.circles + 1) ** game.blocks * (game.goal + 1)


@inline
def _locate(config: Record, position: Array) -> tuple[int, int]:
    """A position's family, or _NO_FAMILY, and its number there.

    The number's digits are the blocks' circles in the order of their colours, and then the rover's node.
    A carried block has the circle after the last.
    """
    # Each kind of block has 10 bits of `places` and one of `kinds`, so that the loop needs no branch.
    places, kinds = config.circles << 10 * position[LOAD], 1 << position[LOAD]
    count = int(position[LOAD] != NONE)
    for circle in range(config.circles):
        places |= circle << 10 * position[circle]
        kinds |= 1 << position[circle]
        count += position[circle] != NONE
    index = 0
    for block in range(RED, YELLOW + 1):
        longer = index * (config.circles + 1) + (places >> 10 * block & 1023)
        index = longer if has_bit(kinds, block) else index
    colours = (kinds >> RED) & (_COLOUR_SETS - 1)
    whole = has_bit(kinds, BLACK) & (count_bits(colours) == config.blocks) & (count == config.blocks + 1)
    family = (places >> 10 * BLACK) * _COLOUR_SETS + colours if whole else _NO_FAMILY
    return family, index * (config.goal + 1) + position[ROVER]


@inline
def _change(config: Record, position: Array, family: int, action: int) -> int:
    """What a legal action adds to the position's number. It changes the rover's digit and one block's."""
    rover = position[ROVER]
    if action == SET_DOWN:
        return (rover - config.circles) * _digit_value(config, family, position[LOAD])
    node = signed(config.links[rover, action])
    block = rules.block_on(config, position, node)
    return node - rover + (block != NONE) * (config.circles - node) * _digit_value(config, family, block)


@inline
def _digit_value(config: Record, family: int, block: int) -> int:
    """Each of the up to three later colours multiplies it by `base`. The power is spelt out, with no loop."""
    base, later = config.circles + 1, count_bits((family & (_COLOUR_SETS - 1)) >> block)
    return (config.goal + 1) * (base if later & 1 else 1) * (base * base if later & 2 else 1)


@inline
def _lay_out(config: Record, family: int, index: int, position: Array) -> bool:
    """The inverse of `_locate`. Says whether the number is a position at all."""
    for k in range(len(position)):
        position[k] = NONE
    position[family // _COLOUR_SETS] = BLACK
    index, position[ROVER] = divmod(index, config.goal + 1)
    for block in range(YELLOW, RED - 1, -1):
        if has_bit(family, block - RED):
            index, place = divmod(index, config.circles + 1)
            place = LOAD if place == config.circles else place
            if position[place] != NONE:
                return False
            position[place] = block
    return position[LOAD] == NONE or rules.block_on(config, position, position[ROVER]) == NONE


@inline
def _write_successors(
    config: Record, position: Array, family: int, index: int, legal: int, out: Array
) -> None:
    """An illegal action changes nothing. There is no branch on that, since it cannot be predicted."""
    for action in range(_ACTIONS):
        out[action] = index + has_bit(legal, action) * _change(config, position, family, action)


@kernel(name="optimal", allocates=False)
def _locate_all(configs: Array, compact: Array, families: Array, afters: Array, bonuses: Array) -> None:
    """Each position's family, the numbers of its successors, and the bonuses that are still to come."""
    config = configs[0]
    for i in range(len(compact)):
        position = compact[i]
        families[i], index = _locate(config, position)
        legal, delivered = rules.survey(config, position)
        _write_successors(config, position, families[i], index, legal, afters[i])
        bonuses[i] = 0 if position[ROVER] == config.goal else BONUS * (config.blocks - delivered + 1)


@kernel(name="optimal")
def _successors(configs: Array, family: int, size: int) -> Array:
    config, successors = configs[0], np.empty((size, _ACTIONS), np.uint32)
    position = np.empty(config.circles + 2, np.int64)
    for index in range(size):
        legal = rules.legal_actions(config, position) if _lay_out(config, family, index, position) else 0
        _write_successors(config, position, family, index, legal, successors[index])
    return successors


@kernel(name="optimal")
def _sweep(successors: Array, distances: Array) -> bool:
    """Shorten each distance by way of its successors. Says whether any changed."""
    changed = False
    for index in range(len(distances)):
        shortest = signed(distances[index])
        for action in range(_ACTIONS):
            shortest = min(shortest, signed(distances[successors[index, action]]) + 1)
        changed |= shortest != distances[index]
        distances[index] = shortest
    return changed


@kernel(name="optimal", allocates=False)
def _look_up(distances: Array, rows: Array, afters: Array, bonuses: Array, out: Array) -> None:
    """The bonuses still to come do not depend on the route, so the fewest steps is the best return.

    This is a loop of its own, so that the processor waits for many of the table's entries at once.
    """
    for i in range(len(rows)):
        steps_left, bonus = distances[unsigned(rows[i])], bonuses[i]
        for action in range(_ACTIONS):
            out[i, action] = bonus - (bonus > 0) - signed(steps_left[afters[i, action]])
