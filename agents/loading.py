"""A released path, kept for the programs that import it."""

from pargym.agents.storage.loading import load_agent
from pargym.agents.storage.runs import find_runs

__all__ = ["find_runs", "load_agent"]
