"""A released path, kept for the programs that import it."""

from pargym.viewer.play import play
from pargym.viewer.watch import watch

__all__ = ["play", "watch"]
