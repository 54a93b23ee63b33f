"""A released path, kept for the programs that import it."""

from pargym.evaluation.comparing.compare import compare
from pargym.evaluation.comparing.comparison import Comparison

__all__ = ["Comparison", "compare"]
