"""The Tower of Hanoi."""

from pargym.envs.hanoi.tabular import Tabular

__all__ = ["Tabular"]
