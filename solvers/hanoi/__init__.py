"""Hanoi's solvers."""

from pargym.solvers.hanoi.optimal import HanoiOptimal
from pargym.solvers.hanoi.recursive import Recursive, moves

__all__ = ["moves"]

LADDER = (Recursive, HanoiOptimal)
