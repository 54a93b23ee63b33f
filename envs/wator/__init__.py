"""Dewdney's sea of fish and sharks."""

from pargym.envs.wator.world import World

__all__ = ["World"]
