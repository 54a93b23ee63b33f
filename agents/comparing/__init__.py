"""Comparing policies on the same seeds."""

from pargym.agents.comparing.comparison import Comparison
from pargym.agents.comparing.running import compare

__all__ = ["Comparison", "compare"]
