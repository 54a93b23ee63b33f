"""From an id, or from an env that is already made, to its game."""

import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from pargym.envs.game import Game
from pargym.errors import ArgumentError, UsageError
from pargym.registry import registration


def game_class(name: str) -> type[Game]:
    entry = registration(name)
    found = entry.part("game")
    if not isinstance(found, type) or not issubclass(found, Game):
        raise UsageError(f"the game of {entry.id} is {found!r}; give a subclass of pargym.authoring.Game")
    if found.__abstractmethods__:
        raise UsageError(
            f"the game of {entry.id} must also define {', '.join(sorted(found.__abstractmethods__))}"
        )
    if vars(found).get("id", entry.id) != entry.id:
        raise UsageError(f"{entry.id} has the class of {found.id}; give it a subclass of its own")
    found.id = entry.id
    return found


def make_game(env: Any, env_kwargs: Mapping[str, Any] | None = None) -> Game:
    """The game behind an id and its options, or behind an Env, a VectorEnv or a VecEnv."""
    if isinstance(env, str):
        return game_class(env).from_options(env_kwargs or {})
    if env_kwargs:
        raise UsageError("env_kwargs goes with an id; an env that is already made has its options")
    inner = getattr(env, "unwrapped", env)
    game = getattr(inner, "game", inner)
    if game is inner and hasattr(inner, "get_attr"):  # a batch of separate envs, from either library
        with contextlib.suppress(AttributeError):
            game = inner.get_attr("game")[0]
    if not isinstance(game, Game):
        raise ArgumentError(f"expected a pargym env or an id such as 'Hanoi-v0', got {env!r}")
    return game


def same_spaces(one: Game, other: Game) -> bool:
    """A 2x3 board and a 3x2 one have equal Gymnasium spaces, but their entries are other cells."""
    alike = (one.n_actions, one.grid) == (other.n_actions, other.grid)
    return alike and np.array_equal(one.levels, other.levels)
