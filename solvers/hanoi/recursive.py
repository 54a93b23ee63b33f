"""The recursive method, for three pegs."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np

from pargym.compiling.bits import has_bit
from pargym.compiling.decorators import inline, kernel
from pargym.envs.hanoi import rules
from pargym.envs.hanoi.game import Hanoi
from pargym.errors import integer
from pargym.solvers.base import ExactSolver
from pargym.types import Array

Name = TypeVar("Name")

_LAST_PEG = 2


def moves(n: int, source: Any = "A", target: Any = "C", spare: Any = "B") -> Iterator[tuple[Any, Any]]:
    """Give the fewest moves that carry a tower from one peg to another.

    Args:
        n: The number of disks. The moves are made as they are asked for, so it may be very large.
        source: The name of the peg on which the tower stands.
        target: The name of the peg that it must reach.
        spare: The name of the third peg.

    Returns:
        An iterator over the `2**n - 1` moves, each a pair of names (from, to).

    Raises:
        UsageError: `n` is not a whole number from 0 up.
    """
    return _unfold(integer("n", n, 0), source, target, spare)


def _unfold(n: int, source: Name, target: Name, spare: Name) -> Iterator[tuple[Name, Name]]:
    pending = []  # the calls that wait to move their largest disk; Python's own stack ends at 1,000
    while True:
        for size in range(n, 0, -1):
            pending.append((size, source, target, spare))
            target, spare = spare, target
        if not pending:
            return
        n, source, target, spare = pending.pop()
        yield source, target
        n, source, spare = n - 1, spare, source


class Call(NamedTuple):
    """Move the `disks` smallest disks from one peg to another."""

    disks: int
    source: int
    target: int
    spare: int


class Recursive(ExactSolver[Hanoi]):
    """Move n-1 disks to the spare peg, the largest to the target, and the n-1 onto it."""

    name = "recursive"

    @classmethod
    def why_unsupported(cls, game: Hanoi) -> str | None:
        return None if game.pegs == 3 else f"recursive needs 3 pegs, and this game has {game.pegs}"

    @classmethod
    def is_quick(cls, game: Hanoi) -> bool:
        return True

    def choose(self, compact: Array, noise: Array) -> Array:
        actions = np.empty(len(compact), np.int64)
        _choose(compact, actions)
        return actions

    def values(self, compact: Array) -> Array:
        return _values(self.game.config, compact)

    def calls(self, observation: Any) -> list[Call]:
        """For one observation, the stack of calls that leads to the next move, outermost first."""
        (position,) = self.game.compact(observation)
        stack, source = [], 0
        for disks in range(len(position), 0, -1):
            target = _goal_above(position[disks:])
            if (position[:disks] == target).all():
                break
            peg = int(position[disks - 1])
            source = source if peg == target else peg
            spare = 3 - source - target
            stack.append(Call(disks, source, target, spare))
            source = spare if peg == target else source
        return stack


@inline
def _plan(position: Array) -> tuple[int, int, int, int]:
    """Follow the recursion from the largest disk to the smallest.

    Returns the moves left, the next move's two pegs, and the peg on which smaller disks would have to wait.
    """
    left, source, target, goal = 0, 0, 1, _LAST_PEG
    for disk in range(len(position) - 1, -1, -1):
        if position[disk] != goal:
            left += 1 << disk  # its own move, and those that bring the smaller disks back onto it
            source, target = position[disk], goal
            goal = 3 - source - target
    return left, source, target, goal


@kernel
def _goal_above(larger_disks: Array) -> int:
    return _plan(larger_disks)[3]


@kernel(name="recursive", allocates=False)
def _choose(compact: Array, actions: Array) -> None:
    for i in range(len(compact)):
        _, source, target, _ = _plan(compact[i])
        actions[i] = 2 * source + target - (target > source)  # the pair's place in lexicographic order


@kernel
def _values(configs: Array, compact: Array) -> Array:
    values = np.zeros((len(compact), 6))
    after = np.empty(compact.shape[1], np.int64)
    for i in range(len(compact)):
        legal = rules.legal_actions(configs[0], compact[i])
        if legal:
            for action in range(6):
                for disk in range(len(after)):
                    after[disk] = compact[i, disk]
                reward = rules.step(configs[0], after, None, action, has_bit(legal, action))
                values[i, action] = reward - _plan(after)[0]
    return values
