"""2048, on boards of 2 to 6 a side."""

from pargym.envs.slide2048.game import slide

__all__ = ["slide"]
