"""From an id, an env or a function that makes one, to a source of envs that all play alike."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from pargym.envs.game import Game
from pargym.envs.lookup import make_game
from pargym.envs.single import GameEnv
from pargym.envs.sources.copies import Copier, discarding
from pargym.envs.sources.interface import check_interface, is_single_env
from pargym.envs.sources.reseeding import own_generators, reseed
from pargym.envs.sources.wrappers import (
    Env,
    Wrapper,
    changes_to,
    checked_wrappers,
    layers,
    step_limits,
    with_masks_in_info,
    wrapped,
)
from pargym.envs.table.batch import TableBatch
from pargym.envs.table.interfaces import TableEnv
from pargym.errors import ArgumentError, UnknownGameError, UsageError
from pargym.imports import ModuleLocation
from pargym.randomness.streams import SEED_LIMIT, consecutive_seeds
from pargym.tabular.actions import Actions
from pargym.tabular.following import Follower
from pargym.tabular.model import Model
from pargym.types import Array

_STATELESS_ENVS = ("gymnasium.envs.toy_text.", "gymnasium.envs.classic_control.")  # once they are reset


@dataclass(eq=False)
class EnvSource:
    """Makes the envs in which policies are measured.

    Attributes:
        id: The env's name.
        game: The game inside, or None for an env that is not one of ours.
        maker: Makes the env, unless it is the game alone.
        wrappers: The user's `wrappers=`, which go around it.
        env_kwargs: The options of an env that is not ours.
        table: Its model, if it has been listed. Another env's episodes are followed through that.
        home: Where the env's code was imported from, if it was named on the command line.
    """

    id: str
    game: Game | None
    maker: Callable[[], Env] | None = None
    wrappers: tuple[Wrapper, ...] = ()
    env_kwargs: Mapping[str, Any] = field(default_factory=dict)
    table: Model | None = None
    home: ModuleLocation | None = None

    @classmethod
    def of(cls, where: "Game | Model | EnvSource") -> "EnvSource":
        if isinstance(where, Model):  # With no env behind it, it plays as its own.
            return cls(where.name, None, partial(TableEnv, where), table=where)
        return where if isinstance(where, EnvSource) else cls(where.id, where)

    @property
    def is_native(self) -> bool:
        """Whether the compiled batch can play it."""
        return self.maker is None and not self.wrappers

    @property
    def is_only_a_table(self) -> bool:
        """Whether its table has no env behind it, as one from arrays or from a file."""
        return isinstance(self.maker, partial) and self.maker.func is TableEnv

    @property
    def listed_game(self) -> Game | None:
        """The game whose rules gave its table, also where that hides something and so `game` is None."""
        is_games = self.table is not None and self.table.outcomes is None
        return self.game or self.sample.get_wrapper_attr("game") if is_games else None

    @property
    def is_reusable(self) -> bool:
        """Whether its envs are known to carry nothing over from one episode to the next."""
        if self.game or self.wrappers:
            return self.is_native
        if self.is_only_a_table:
            return True
        *outer, base = map(type, layers(self.sample))
        return base.__module__.startswith(_STATELESS_ENVS) and {*outer} <= {
            TimeLimit,
            OrderEnforcing,
            PassiveEnvChecker,
        }

    @cached_property
    def sample(self) -> Env:
        """An env to read spaces and attributes from, without `wrappers`."""
        return self.make()

    @cached_property
    def step_limit(self) -> int | None:
        limits = [self.game and self.game.max_steps, *(step_limits(self.sample) if self.maker else ())]
        limits.append(self.table and self.table.max_steps)
        return min((limit for limit in limits if isinstance(limit, int)), default=None)

    def make(self, encoding: str | None = None) -> Env:
        """A new env, without `wrappers`. The game alone gives its observations in `encoding`."""
        if self.maker:
            return self.maker()
        assert self.game is not None
        options: Any = self.game.options() | {"observation": encoding or self.game.observation}
        # The render mode costs nothing until a wrapper asks for a frame.
        return gym.make(self.id, disable_env_checker=True, render_mode="rgb_array", **options)

    def reseed(self, env: Env, seed: int) -> None:
        """Let an episode's seed decide all the luck of one of its envs, before that is reset."""
        if self._own_generators is not None:
            reseed(env, self._own_generators, seed)

    @cached_property
    def _own_generators(self) -> list[tuple[str, ...]] | None:
        """None where `reset` is known to seed everything."""
        if self.game or self.is_reusable:
            return None
        with discarding(self.make()) as twin:
            return own_generators(self.sample, twin)

    def options(self) -> dict[str, Any]:
        """A table with no env behind it has them only as text."""
        if self.table and self.is_only_a_table:
            return dict(each.split("=", 1) for each in self.table.origin.options)
        return self.game.options() if self.game else dict(self.env_kwargs)

    def wrapper_names(self) -> list[str]:
        """What stands between the env and the policies, outermost first."""
        if self.is_native:
            return []
        env = wrapped(inner := self.make(), self.wrappers)
        added = [type(each).__name__ for each in layers(env)][: -len(list(layers(inner)))]
        if self.table:
            return [*added, *self.table.origin.wrappers]
        if self.game:
            return [*added, *changes_to(inner, self.game.max_steps)]
        registered = getattr(gym.registry.get(self.id), "max_episode_steps", None)
        implied = f"max_episode_steps={self.env_kwargs.get('max_episode_steps', registered)}"
        return [*added, *(name for name in changes_to(inner) if name != implied)]

    @property
    def own_seeds(self) -> list[int] | None:
        """The only seeds that may be played, where the table took its starts from some."""
        return self.table.origin.seeds if self.table and not self.is_only_a_table else None

    def seeds(self, first: int, count: int) -> Array:
        """Consecutive seeds, or else the table's own, since it knows no other starts."""
        return np.array(self.own_seeds, np.uint64) if self.own_seeds else consecutive_seeds(first, count)

    def seed_after(self, seed: int) -> int:
        if seeds := self.own_seeds:
            return seeds[(seeds.index(seed) + 1) % len(seeds)] if seed in seeds else seeds[0]
        return (seed + 1) % SEED_LIMIT

    def title(self) -> str:
        """The id, with what stands between the env and the policies."""
        return " in ".join(filter(None, [self.id, ", ".join(self.wrapper_names())]))

    @property
    def actions(self) -> Actions | None:
        """The env's own, if they can be listed. Compound ones count only where there is a table."""
        if self.table:
            return self.table.actions
        if self.game:
            return Actions.of(gym.spaces.Discrete(self.game.n_actions), self.game.action_names)
        space = self.sample.action_space
        return Actions(space) if isinstance(space, gym.spaces.Discrete) else None

    @cached_property
    def follower(self) -> Follower | None:
        return Follower(self.table) if self.table else None

    @property
    def first_action(self) -> int:
        return self.actions.first_number if self.actions else 0

    def action_names(self) -> dict[int, str]:
        """A name for each action, by its number."""
        return dict(enumerate(self.actions.names, self.first_action)) if self.actions else {}

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: value for name, value in vars(self).items() if name != "sample"}
        return {"home": self.home} | kept  # It comes first, so that the env's module is there when it loads.


def make_source(env: Any, env_kwargs: Mapping[str, Any] | None = None, wrappers: Any = ()) -> EnvSource:
    """`env` is any registered id, an env, a function that makes one, a batch of a game alone, or a table."""
    _require_own(env)
    wrappers, options = checked_wrappers(wrappers), dict(env_kwargs or {})
    model = table_played(env)
    own = EnvSource.of(model) if model else getattr(env, "__dict__", {}).get("_source", env)
    if options and isinstance(own, gym.Env | EnvSource):
        raise UsageError("env_kwargs goes with an id; an env that is already made has its options")
    if isinstance(own, EnvSource):
        return replace(own, wrappers=own.wrappers + wrappers, table=None if own.game else own.table)
    if not (is_single_env(env) or callable(env) or is_foreign(env)):
        game = plain_game(env, options, "give one env, or a function that makes it")
        return EnvSource(game.id, game, None, wrappers)

    maker, sample = (None, env) if is_single_env(env) else _maker(env, options)
    if not is_single_env(sample):
        raise ArgumentError(f"the function that makes the env must return one Gymnasium Env, got {sample!r}")
    _require_own(sample)
    check_interface(sample)
    if table_played(sample):
        return make_source(sample, None, wrappers)
    base = sample.unwrapped
    if isinstance(base, GameEnv) and not changes_to(sample, base.max_steps):
        return EnvSource(base.game.id, base.game, None, wrappers)
    if maker and maker().unwrapped is base:
        raise UsageError("the function must make a new env each time, since episodes are played side by side")
    maker = maker or Copier(sample)
    if (
        Actions.of(sample.action_space)
        and not isinstance(base, GameEnv)
        and sample.has_wrapper_attr("action_masks")
    ):
        maker = partial(with_masks_in_info, maker)
    if isinstance(base, GameEnv):
        return EnvSource(base.game.id, base.game, maker, wrappers)
    name = env if isinstance(env, str) else base.spec.id if base.spec else type(base).__name__
    return EnvSource(name, None, maker, wrappers, options or _changed_options(base))


def game_or_source(env: Any, env_kwargs: Mapping[str, Any] | None = None) -> Game | EnvSource:
    """For a call that needs only the options of one of our games, whatever is around it."""
    if is_game(env):
        return make_game(env, env_kwargs)
    return (source := make_source(env, env_kwargs)).game or source


def is_game(env: Any) -> bool:
    """Whether it can only be the id, the env or a batch of one of our games, with or without wrappers."""
    is_other = is_single_env(env) and not isinstance(getattr(env, "unwrapped", env), GameEnv)
    is_source = isinstance(env, EnvSource) or "_source" in getattr(env, "__dict__", {})
    return not (is_other or is_source or table_played(env) or is_foreign(env) or callable(env))


def table_played(env: Any) -> Model | None:
    """The table that an Env, a VectorEnv or a VecEnv simulates, unless something changes its episodes."""
    for layer in layers(env):
        if isinstance(batch := getattr(layer, "__dict__", {}).get("_batch"), TableBatch):
            return None if changes_to(env, batch.model.max_steps) else batch.model
    return None


def plain_game(env: Any, env_kwargs: Mapping[str, Any] | None, remedy: str) -> Game:
    """The game, for a call that plays it alone. An env that is more than its game is refused."""
    if hasattr(env, "possible_agents"):
        raise UsageError("this plays games of one agent, not a parallel_env; for a lone shark, give WaTor-v0")
    game = make_game(env, env_kwargs)
    if changes := changes_to(env, game.max_steps):
        raise UsageError(f"this would play {game.id} without the env's {', '.join(changes)}; {remedy}")
    if hasattr(env, "get_attr") and any(other != game for other in env.get_attr("game")):
        raise UsageError(f"the envs of this batch have different options; {remedy}")
    return game


def is_foreign(env: Any) -> bool:
    """Whether `env` is the id of a Gymnasium env that is not one of our games."""
    try:
        return isinstance(env, str) and not make_game(env)
    except UnknownGameError:
        versioned = gym.envs.registration.find_highest_version(None, env) is not None
        return ":" in env.removeprefix("pargym:") or versioned or env in gym.registry


def _require_own(env: Any) -> None:
    """Steps in a copy of a benchmark's env, or in its table, would not be counted."""
    if any("in_benchmark" in getattr(layer, "__dict__", {}) for layer in layers(env)):
        raise UsageError(
            "this is an env of a benchmark's task, where only counted steps may teach, so it cannot be "
            "tabulated or copied; step it, and measure a policy with task.record"
        )


def _maker(env: Any, options: dict[str, Any]) -> tuple[Callable[[], Env], Any]:
    """A function that makes the env, and the first one made."""
    try:
        made = gym.make(env, disable_env_checker=True, **options) if isinstance(env, str) else env(**options)
    except (gym.error.Error, ImportError, TypeError) as error:
        raise UsageError(f"cannot make {getattr(env, '__name__', env)}: {error}") from error
    # A worker process has not made the program's own calls of `gym.register`, so it gets the spec.
    maker = partial(gym.make, made.spec or env) if isinstance(env, str) else partial(env, **options)
    return maker, made


def _changed_options(env: Env) -> dict[str, Any]:
    """Those that `gym.make` was given."""
    usual = gym.registry.get(env.spec.id) if env.spec else None
    given = env.spec.kwargs if env.spec and usual else {}
    return {
        k: v
        for k, v in given.items()
        if k != "render_mode" and repr(v) != repr(usual and usual.kwargs.get(k))
    }
