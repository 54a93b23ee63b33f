"""The sea's rules. A sea is three planes, of kinds, ages and energies, each row by row."""

import numpy as np

from pargym.compiling import simd
from pargym.compiling.bits import lowest_bit
from pargym.compiling.decorators import inline
from pargym.randomness.streams import draw, pick, pick_again
from pargym.types import Array, Record, signed, unsigned

KIND, AGE, ENERGY = range(3)
WATER, FISH, SHARK, PLAYER = range(4)  # a PLAYER is a shark that the wild sharks' turn leaves alone
ACTED = 4  # added to the kind of a creature that is ahead of the scan, until the scan passes it
STAY = 4
MOVES = ((0, -1), (1, 0), (0, 1), (-1, 0), (0, 0))  # each direction's (dx, dy), and STAY's

CONFIG = np.dtype(
    [
        (name, "i8")
        for name in (
            "width",
            "height",
            "fish_breed_time",
            "shark_breed_time",
            "shark_initial_energy",
            "energy_from_fish",
            "shark_max_energy",
            # The rest concern only the env.
            "fish",
            "sharks",
            "view_radius",
            "player_max_energy",
            "max_steps",
        )
    ]
    + [("offsets", "i8", (9, 5))]  # see `offsets_table`
)

# [a set of directions, a number below 12] -> one of the set, or STAY. Every size of set divides 12.
_CHOICES = np.array(
    [np.resize([d for d in range(4) if directions >> d & 1] or [STAY], 12) for directions in range(16)],
    np.uint8,
)
_PACKED_CHOICES = _CHOICES.T @ (1 << 4 * np.arange(16))  # a word for each number: a shift beats a look-up
_RUN = 64  # the scan takes this many cells at a time, as the bits of a word
_LANES = 8

# [the kinds of the four neighbours, as octal digits] -> the set of directions that a creature chooses from.
_AROUND = np.arange(8**4)[:, None] >> 3 * np.arange(4) & 7
_TO_WATER, _TO_FISH = ((kind == _AROUND) @ (1 << np.arange(4)) for kind in (WATER, FISH))
_FISH_WAYS, _SHARK_WAYS = _TO_WATER.astype(np.uint8), np.where(_TO_FISH, _TO_FISH, _TO_WATER).astype(np.uint8)


def offsets_table(width: int, height: int) -> Array:
    """[`edge_of` a cell, direction] -> what to add to the cell's index to go that way, wrapping."""
    return np.array(
        [
            [((y + dy) % height - y) * width + (x + dx) % width - x for dx, dy in MOVES]
            for y in (1, 0, height - 1)
            for x in (1, 0, width - 1)
        ]
    )


@inline
def edge_of(config: Record, x: int, y: int) -> int:
    """Which of nine zones a cell is in: inside, first or last, by row and by column."""
    return 3 * (y == 0) + 6 * (y == config.height - 1) + (x == 0) + 2 * (x == config.width - 1)


@inline
def neighbour(config: Record, here: int, edge: int, direction: int) -> int:
    return unsigned(signed(here) + config.offsets[unsigned(edge), direction])


@inline
def _around(config: Record, sea: Array, here: int, edge: int) -> int:
    """The kinds in the four next cells, as an index of `_AROUND`."""
    kinds = 0
    for direction in range(3, -1, -1):
        kinds = 8 * kinds + sea[KIND, neighbour(config, here, edge, direction)]
    return unsigned(kinds)


@inline
def any_of(directions: int, word: int) -> int:
    """A uniform choice from a set of directions, or STAY if it is empty."""
    return _PACKED_CHOICES[unsigned(pick(word, 12))] >> 4 * signed(directions) & 15


@inline
def instinct(to_fish: int, to_water: int, word: int) -> int:
    """A wild shark's choice of direction."""
    return any_of(to_fish if to_fish else to_water, word)


@inline
def move(sea: Array, here: int, target: int, kind: int, young: int, breed_time: int) -> bool:
    """Age a creature and move it to `target`, which may be `here`. Says whether it left a newborn."""
    age = sea[AGE, here] + 1
    breeds = (target != here) & (age >= breed_time)
    sea[KIND, here], sea[AGE, here] = young * breeds, 0
    sea[KIND, target], sea[AGE, target] = kind, age * (not breeds)
    return breeds


@inline
def move_shark(config: Record, sea: Array, here: int, target: int, kind: int, young: int, store: int) -> bool:
    """`move` for a shark that stores up to `store`. Says whether it ate."""
    energy, eats = sea[ENERGY, here], sea[KIND, target] == FISH
    fed = max(energy, min(energy + config.energy_from_fish, store))  # a meal never costs energy
    breeds = move(sea, here, target, kind, young, config.shark_breed_time)
    sea[ENERGY, here] = config.shark_initial_energy * breeds
    sea[ENERGY, target] = energy - 1 + eats * (fed - energy + 1)  # a branch would often be guessed wrong
    return eats


@inline
def put(config: Record, sea: Array, here: int, kind: int) -> None:
    """Put a newborn, or water, over whatever the cell held."""
    sea[KIND, here], sea[AGE, here] = kind, 0
    sea[ENERGY, here] = config.shark_initial_energy * (kind >= SHARK)


@inline
def _fish_acts(config: Record, sea: Array, owner: Record, here: int, edge: int, scanned: int) -> None:
    direction = any_of(_FISH_WAYS[_around(config, sea, here, edge)], draw(owner))
    target = neighbour(config, here, edge, direction)
    move(sea, here, target, FISH + ACTED * (target >= scanned), FISH, config.fish_breed_time)


@inline
def _shark_acts(config: Record, sea: Array, owner: Record, here: int, edge: int, scanned: int) -> None:
    if sea[ENERGY, here] == 0:
        put(config, sea, here, WATER)
        return
    direction = any_of(_SHARK_WAYS[_around(config, sea, here, edge)], draw(owner))
    target = neighbour(config, here, edge, direction)
    move_shark(config, sea, here, target, SHARK + ACTED * (target >= scanned), SHARK, config.shark_max_energy)


@inline
def _waiting(sea: Array, first: int, count: int, kind: int) -> int:
    """The set of these cells whose creature is of `kind` and yet to act. Clears their ACTED marks."""
    waiting = k = 0
    while k + _LANES <= count:
        kinds = simd.load(sea, first + k, _LANES)  # the plane of kinds comes first
        simd.store(sea, first + k, kinds & (ACTED - 1))
        waiting |= simd.to_bits(kinds == kind) << k
        k += _LANES
    while k < count:
        here = unsigned(first + k)
        waiting |= (sea[KIND, here] == kind) << k
        sea[KIND, here] &= ACTED - 1
        k += 1
    return waiting


@inline
def take_turn(config: Record, sea: Array, owner: Record, kind: int) -> None:
    """Every creature of `kind` acts once, row by row from the cells that they hold now."""
    width = config.width
    for y in range(config.height):
        row_edge = edge_of(config, 1, y)
        for left in range(0, width, _RUN):
            first, count = y * width + left, min(_RUN, width - left)
            waiting = _waiting(sea, first, count, kind)
            while waiting:
                k = lowest_bit(waiting)
                waiting &= waiting - 1
                here, edge = unsigned(first + k), row_edge + (k == -left) + 2 * (k == width - 1 - left)
                if kind == FISH:
                    _fish_acts(config, sea, owner, here, edge, unsigned(first + count))
                else:
                    _shark_acts(config, sea, owner, here, edge, unsigned(first + count))


@inline
def populate(config: Record, sea: Array, owner: Record, fish: int, sharks: int, water: int) -> None:
    """Place exactly this many of each on the `water` free cells, every choice of cells as likely."""
    for here in range(sea.shape[1]):
        if sea[KIND, here] == WATER:
            word = draw(owner)
            ticket = pick(word, water)  # the first tickets win a fish, the next a shark
            is_fish, is_shark = ticket < fish, (fish <= ticket) & (ticket < fish + sharks)
            put(config, sea, here, FISH * is_fish + SHARK * is_shark)
            sea[AGE, here] = pick_again(
                word, config.fish_breed_time * is_fish + config.shark_breed_time * is_shark
            )
            fish, sharks, water = fish - is_fish, sharks - is_shark, water - 1


@inline
def census(sea: Array) -> tuple[int, int]:
    """The numbers of fish and of sharks, players included."""
    fish = sharks = np.int32(0)
    for here in range(sea.shape[1]):
        fish = np.int32(fish + (sea[KIND, here] == FISH))  # 32 bits, so that twice as many add at once
        sharks = np.int32(sharks + (sea[KIND, here] >= SHARK))
    return fish, sharks  # type: ignore[return-value]
