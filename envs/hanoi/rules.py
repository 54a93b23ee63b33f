"""Hanoi's rules. A position is the peg of each disk, smallest disk first."""

import numpy as np

from pargym.compiling.decorators import inline
from pargym.randomness.streams import draw, pick
from pargym.types import Array, Record, unsigned

MAX_DISKS = 20
MAX_PEGS = 5

CONFIG = np.dtype(
    [
        ("pegs", "i8"),
        ("random_start", "?"),
        ("source", "u1", MAX_PEGS * (MAX_PEGS - 1)),  # of each action
        ("target", "u1", MAX_PEGS * (MAX_PEGS - 1)),
        ("moves", "u4", (MAX_PEGS, 2**MAX_PEGS)),  # see `moves_table`
    ],
    align=True,
)


def peg_pairs(pegs: int) -> list[tuple[int, int]]:
    """Each action's (from, to)."""
    return [(source, target) for source in range(pegs) for target in range(pegs) if source != target]


def moves_table(pegs: int) -> Array:
    """[peg, the set of pegs with a smaller disk] -> the set of actions that move a disk from that peg.

    A smaller disk on its own peg covers it, and one on another peg bars that peg.
    """
    table = np.zeros((pegs, 2**pegs), np.uint32)
    for action, (source, target) in enumerate(peg_pairs(pegs)):
        for smaller in range(2**pegs):
            if not smaller & (1 << source | 1 << target):
                table[source, smaller] |= 1 << action
    return table


@inline
def survey(config: Record, position: Array) -> tuple[int, bool]:
    """The set of moves that the disks allow, and whether they are all on the last peg."""
    moves = occupied = 0
    for disk in range(len(position)):
        peg = position[disk]
        moves |= config.moves[peg, unsigned(occupied)]
        occupied |= 1 << peg
    return moves, occupied == 1 << (config.pegs - 1)


@inline
def legal_actions(config: Record, position: Array) -> int:
    moves, solved = survey(config, position)
    return 0 if solved else moves


@inline
def top_disk(position: Array, peg: int) -> int:
    """The smallest disk on the peg, or 0 if it has none."""
    top = 0
    for disk in range(len(position) - 1, -1, -1):
        top = disk if position[disk] == peg else top
    return top


@inline
def reset(config: Record, position: Array, slot: Record) -> None:
    while True:
        for disk in range(len(position)):
            position[disk] = pick(draw(slot), config.pegs) if config.random_start else 0
        if legal_actions(config, position):
            return


@inline
def step(config: Record, position: Array, _slot: Record, action: int, legal: bool) -> int:
    disk = top_disk(position, config.source[action])
    position[disk] = config.target[action] if legal else position[disk]
    return -1


@inline
def update_status(config: Record, position: Array, slot: Record, _info_values: Array) -> None:
    slot.legal, slot.terminated = survey(config, position)
    slot.success = slot.terminated
