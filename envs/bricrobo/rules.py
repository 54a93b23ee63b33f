"""BricRobo's rules.

A position is each circle's block, then the rover's node, then its load. The nodes are the
circles row by row, then the start, then the goal.
"""

import numpy as np

from pargym.compiling.bits import has_bit
from pargym.compiling.decorators import inline
from pargym.randomness.streams import draw, mix, pick
from pargym.types import Array, Record

NONE, RED, GREEN, BLUE, YELLOW, BLACK = range(6)
SET_DOWN = 4
ROVER, LOAD = -2, -1  # their places in a position
NOWHERE = -1
ALL, TRAIN, TEST = range(3)

BONUS = 10
MAX_SIDE = 8
MAX_NODES = MAX_SIDE**2 + 2

CONFIG = np.dtype(
    [
        ("circles", "i8"),
        ("start", "i8"),
        ("goal", "i8"),
        ("entry", "i8"),
        ("cols", "i8"),
        ("blocks", "i8"),
        ("split", "i8"),
        ("colour", "u1", MAX_NODES),  # NONE for the start and the goal
        ("links", "i1", (MAX_NODES, 4)),  # see `links_table`
        ("link_bits", "i8", (MAX_NODES, 4)),  # for these two, see `fast.tables`
        ("exits", "u1", (2, MAX_NODES)),
    ],
    align=True,
)


def links_table(rows: int, cols: int, entry_row: int) -> Array:
    """[node, direction] -> the node that the line leads to, or NOWHERE. None leaves the goal."""
    start, goal = rows * cols, rows * cols + 1
    grid = np.pad(np.arange(start).reshape(rows, cols), 1, constant_values=NOWHERE)
    grid[:, -1] = goal
    grid[entry_row + 1, 0] = start
    circles = np.stack([grid[:-2, 1:-1], grid[1:-1, 2:], grid[2:, 1:-1], grid[1:-1, :-2]], axis=-1)
    return np.vstack([circles.reshape(-1, 4), [NOWHERE, entry_row * cols, NOWHERE, NOWHERE], [NOWHERE] * 4])


@inline
def block_on(config: Record, position: Array, node: int) -> int:
    block = position[node]  # in bounds for every node and for NOWHERE, so no branch is needed
    return block if (node >= 0) & (node < config.circles) else NONE


@inline
def delivered(config: Record, position: Array) -> int:
    count = 0
    for circle in range(config.circles):
        count += position[circle] == config.colour[circle]
    return count


@inline
def survey(config: Record, position: Array) -> tuple[int, int]:
    """The set of legal actions, and how many blocks stand on their colour."""
    rover, loaded = position[ROVER], position[LOAD] != NONE
    done = delivered(config, position)
    legal = (loaded & (rover < config.circles)) << SET_DOWN
    for direction in range(4):
        node = config.links[rover, direction]
        block = block_on(config, position, node)
        wall = (node == NOWHERE) | (block == BLACK) | (loaded & (block != NONE))
        early = (node == config.goal) & (done != config.blocks)
        legal |= (not (wall | early)) << direction
    return legal, done


@inline
def legal_actions(config: Record, position: Array) -> int:
    return survey(config, position)[0]


@inline
def apply(config: Record, position: Array, action: int) -> int:
    """Carry out a legal action, and return its reward."""
    rover = position[ROVER]
    if action == SET_DOWN:
        position[rover], position[LOAD] = position[LOAD], NONE
        return BONUS * (position[rover] == config.colour[rover]) - 1
    node = config.links[rover, action]
    position[ROVER] = node
    block = block_on(config, position, node)
    if block != NONE:
        position[node], position[LOAD] = NONE, block
        return -BONUS * (block == config.colour[node]) - 1
    return BONUS * (node == config.goal) - 1


@inline
def split_of(config: Record, position: Array) -> int:
    """TEST for a tenth of the layouts, by a hash of the layout alone."""
    word = np.uint64(0)
    for circle in range(config.circles):
        if position[circle] != NONE:
            word = mix(word + np.uint64(8 * circle + position[circle]))
    return TEST if pick(word, 10) == 0 else TRAIN


@inline
def scatter(config: Record, position: Array, slot: Record) -> bool:
    """Drop the blocks on the field, and say whether that made a layout.

    A miss must start again from the choice of colours: otherwise some layouts would be likelier.
    """
    for k in range(len(position)):
        position[k] = NONE
    black = pick(draw(slot), config.circles)
    position[black] = BLACK
    used = 1 << NONE
    for _ in range(config.blocks):
        block = NONE
        while has_bit(used, block):
            block = RED + pick(draw(slot), 4)
        used |= 1 << block
        circle = pick(draw(slot), config.circles)
        if position[circle] != NONE or config.colour[circle] == block:
            return False
        position[circle] = block
    return black != config.entry


@inline
def reset(config: Record, position: Array, slot: Record) -> None:
    while not (scatter(config, position, slot) and config.split in (ALL, split_of(config, position))):
        pass
    position[ROVER] = config.start


@inline
def step(config: Record, position: Array, _slot: Record, action: int, legal: bool) -> int:
    return apply(config, position, action) if legal else -1


@inline
def update_status(config: Record, position: Array, slot: Record, info_values: Array) -> None:
    slot.legal, info_values[0] = survey(config, position)
    slot.terminated = slot.success = position[ROVER] == config.goal
