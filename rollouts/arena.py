"""Where episodes are played: one of our games or any Gymnasium env, with wrappers or without."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import gymnasium as gym

from pargym.envs.batch import Batch
from pargym.envs.engine import TERMINATED
from pargym.envs.game import Game, Position
from pargym.envs.lookup import make_game
from pargym.envs.single import GameEnv
from pargym.errors import ArgumentError, UnknownGameError, UsageError, invalid
from pargym.policies.settings import Wrapper, checked_wrappers
from pargym.rollouts.given_env import changes_to

Env = gym.Env[Any, Any]


@dataclass(frozen=True, eq=False)
class Arena:
    """`game` is None for an env that is not one of ours. `maker` makes the env, unless the game can."""

    id: str
    game: Game | None
    maker: Callable[[], Env] | None = None
    wrappers: tuple[Wrapper, ...] = ()
    env_kwargs: Mapping[str, Any] = field(default_factory=dict)  # of an env that is not ours

    @classmethod
    def of(cls, where: "Game | Arena") -> "Arena":
        return where if isinstance(where, Arena) else cls(where.id, where)

    @property
    def is_native(self) -> bool:
        """Whether the compiled batch can play it."""
        return self.maker is None and not self.wrappers

    @cached_property
    def sample(self) -> Env:
        """An env to read spaces and attributes from, without `wrappers`."""
        return self.make()

    @cached_property
    def step_limit(self) -> int | None:
        if self.game:
            return self.game.max_steps
        limits = (getattr(each, "_max_episode_steps", None) for each in layers(self.sample))
        return min(filter(None, limits), default=None)

    def make(self, encoding: str | None = None) -> Env:
        """A new env, without `wrappers`. One of our games gives its observations in `encoding`."""
        if self.maker:
            return self.maker()
        assert self.game is not None
        options: Any = self.game.options() | {"observation": encoding or self.game.observation}
        # The render mode costs nothing until a wrapper asks for a frame.
        return gym.make(self.id, disable_env_checker=True, render_mode="rgb_array", **options)

    def wrapper_names(self) -> list[str]:
        """What stands between the game and the policies, outermost first."""
        if self.is_native or not (self.game or self.wrappers):
            return []
        env = wrapped(inner := self.make(), self.wrappers)
        own = [type(each).__name__ for each in layers(env)][: -len(list(layers(inner)))]
        return [*own, *(changes_to(inner) if self.game else ())]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "sample"}


def make_arena(env: Any, env_kwargs: Mapping[str, Any] | None = None, wrappers: Any = ()) -> Arena:
    """`env` is what `make_game` takes, or any registered id, or an env, or a function that makes one."""
    wrappers, options = checked_wrappers(wrappers), dict(env_kwargs or {})
    if not is_foreign(env):
        game = make_game(env, options)
        return Arena(game.id, game, None, wrappers)
    maker = _maker(env, options)
    sample = maker()
    if not isinstance(sample, gym.Env):
        raise ArgumentError(f"the function that makes the env must return one Gymnasium Env, got {sample!r}")
    if isinstance(base := sample.unwrapped, GameEnv):
        return Arena(base.game.id, base.game, maker if changes_to(sample) else None, wrappers)
    if maker().unwrapped is base:
        raise UsageError("the function must make a new env each time, since episodes are played side by side")
    name = env if isinstance(env, str) else sample.spec.id if sample.spec else type(base).__name__
    arena = Arena(name, None, maker, wrappers, options)
    vars(arena)["sample"] = sample
    return arena


def is_foreign(env: Any) -> bool:
    """Whether `env` is for Gymnasium or the user to make, and not for our registry."""
    if isinstance(env, str):
        try:
            make_game(env)
        except UnknownGameError:
            if ":" in env.removeprefix("pargym:") or gym.envs.registration.find_highest_version(None, env):
                return True
            return env in gym.registry
        return False
    return not isinstance(env.unwrapped, GameEnv) if isinstance(env, gym.Env) else callable(env)


def _maker(env: Any, options: dict[str, Any]) -> Callable[[], Env]:
    if isinstance(env, gym.Env):
        if options:
            raise UsageError("env_kwargs goes with an id; an env that is already made has its options")
        return partial(copy.deepcopy, env)
    if not isinstance(env, str):
        return partial(env, **options)
    try:
        # A worker process has not made the program's own calls of `gym.register`, so it gets the spec.
        made = gym.make(env, disable_env_checker=True, **options)
    except (gym.error.Error, ImportError, TypeError) as error:
        raise UsageError(f"cannot make {env}: {error}") from error
    made.close()
    assert made.spec is not None
    return partial(gym.make, made.spec)


def wrapped(env: Env, wrappers: Sequence[Wrapper]) -> Env:
    for wrapper in wrappers:
        try:
            env = wrapper(env)
        except TypeError as error:
            raise ArgumentError(
                f"a wrapper failed on the env alone ({error}); give it its settings, as in "
                "lambda env: StickyAction(env, 0.25)"
            ) from error
        if not isinstance(env, gym.Env):
            raise invalid("what a wrapper returns", env, "a Gymnasium Env")
    return env


def layers(env: Env) -> Iterator[Env]:
    """The env, and all that it wraps."""
    yield env
    if isinstance(env, gym.Wrapper):
        yield from layers(env.env)


def parse_positions(arena: Arena, given: Any) -> list[Any]:
    """A user's list of reset options, checked. For one of our games each becomes a `Position`."""
    if not isinstance(given, list | tuple) or not given:
        raise invalid("positions", given, "a list of one or more dicts, as reset(options=) takes")
    if arena.game:
        trial = _trial_batch(arena.game)
        return [_parsed(trial, f"positions[{index}]", options) for index, options in enumerate(given)]
    for index, options in enumerate(given):
        if not isinstance(options, Mapping):
            raise invalid(f"positions[{index}]", options, "a dict, as reset(options=) takes")
    return list(given)


def parse_position(game: Game, given: Any) -> Position:
    return _parsed(_trial_batch(game), "position", given)


def _trial_batch(game: Game) -> Batch:
    return Batch(game.replace(observation="compact"), 1, num_threads=1)


def _parsed(trial: Batch, what: str, options: Any) -> Position:
    key = trial.game.position_key
    if not isinstance(options, Mapping) or set(options) != {key}:
        raise invalid(what, options, f'a dict with the key "{key}", as reset(options=) takes')
    try:
        position = trial.game.parse_position(options[key])
        if trial.restore(0, position, 0, 0).flags[TERMINATED, 0]:
            raise UsageError("the game is already over there")
    except UsageError as error:
        raise UsageError(f"{what}: {error}") from None
    return position
