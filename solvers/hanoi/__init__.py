"""Hanoi's solvers."""

from pargym.solvers.hanoi.optimal import Optimal
from pargym.solvers.hanoi.recursive import Recursive, moves

__all__ = ["moves"]

LADDER = (Recursive, Optimal)
