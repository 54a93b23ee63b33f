"""Wa-Tor's solvers. Each sees only the player's window."""

from pargym.solvers.wator.heuristics import Instinct, Nearest, Scent
from pargym.solvers.wator.learned import WaTorLearned

__all__: list[str] = []

LADDER = (Instinct, Nearest, Scent)
EXTRAS = (WaTorLearned,)
