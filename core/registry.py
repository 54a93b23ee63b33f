"""The games by id. They are named by strings, so that nothing heavy loads before one is made."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import gymnasium as gym

from pargym.errors import UsageError

if TYPE_CHECKING:
    from pargym.envs.game import Game

GAMES = {
    "Hanoi-v0": "pargym.envs.hanoi.game:Hanoi",
    "BricRobo-v0": "pargym.envs.bricrobo.game:BricRobo",
    "WaTor-v0": "pargym.envs.wator.game:WaTor",
    "Slide2048-v0": "pargym.envs.slide2048.game:Slide2048",
}


def register_all() -> None:
    for env_id in GAMES:
        gym.register(
            env_id,
            entry_point="pargym.envs.single:GameEnv",
            vector_entry_point="pargym.envs.vector:GameVectorEnv",
            kwargs={"game": env_id},
        )


def full_id(name: str) -> str:
    """The id that `name` stands for, in any letter case, with or without `pargym:` and `-v0`."""
    wanted = name.lower().removeprefix("pargym:")
    for env_id in GAMES:
        if env_id.lower() in (wanted, f"{wanted}-v0"):
            return env_id
    raise UsageError(f"there is no game {name!r}; choose from {', '.join(GAMES)}")


def game_class(name: str) -> type[Game]:
    return resolve_name(GAMES[full_id(name)])


def make_game(env: Any, env_kwargs: Mapping[str, Any] | None = None) -> Game:
    """The game behind an id and its options, or behind an Env, a VectorEnv or a VecEnv."""
    if isinstance(env, str):
        return game_class(env).from_options(env_kwargs or {})
    if env_kwargs:
        raise UsageError("env_kwargs goes with an id; an env that is already made has its options")
    return _game_of(env)


def _game_of(env: Any) -> Game:
    from pargym.envs.game import Game

    inner = getattr(env, "unwrapped", env)
    game = getattr(inner, "game", inner)
    if game is inner and hasattr(inner, "get_attr"):  # a batch of separate envs, from either library
        with contextlib.suppress(AttributeError):
            game = inner.get_attr("game")[0]
    if not isinstance(game, Game):
        raise TypeError(f"expected a pargym env or an id such as 'Hanoi-v0', got {env!r}")
    return game
