"""A module a game, named as its folder is. The module, and each of its two parts, may be left out.

`overlay(view, policy, turns)` gives the `Overlay` for the last of those turns, or None.
`Controls` is a subclass of the shared one.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import Any, Literal

from pargym.envs.game import Game

__all__ = ["part_for"]


def part_for(game: Game, part: Literal["overlay", "Controls"]) -> Any:
    module = f"{__name__}.{game.folder}"
    return getattr(import_module(module), part, None) if find_spec(module) else None
