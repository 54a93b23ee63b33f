"""Watching policies play, in a window or a file, and playing by hand."""

from pargym.agents.watching.playing import play
from pargym.agents.watching.showing import watch

__all__ = ["play", "watch"]
