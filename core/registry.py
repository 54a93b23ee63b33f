"""The games by id. Their parts may be named by strings, so that nothing heavy loads before it is needed."""

import pickle
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import Any, TypeVar

import gymnasium as gym

from pargym.errors import UnknownGameError, UsageError, invalid

T = TypeVar("T")

_ID = re.compile(r"[A-Za-z][\w.-]*-v\d+", re.ASCII)  # it also names folders, so Gymnasium's / and : are out
_PATH = re.compile(r"[\w.]+:[\w.]+")


@dataclass(frozen=True)
class Registration:
    """The arguments of `register`."""

    id: str
    game: Any
    solvers: Any
    extra_solvers: Any
    view: Any
    preset: Any

    @property
    def is_ours(self) -> bool:
        return isinstance(self.game, str) and self.game.startswith("pargym.")

    @property
    def short_name(self) -> str:
        return self.id.rpartition("-v")[0].lower()

    def part(self, name: str) -> Any:
        """One of the fields, imported if it was given as a string."""
        return self._loaded(name, getattr(self, name))

    def parts(self, name: str) -> list[Any]:
        """`part`, for a field that holds any number of objects."""
        given = self.part(name) or ()
        return [self._loaded(name, each) for each in (given if isinstance(given, Sequence) else [given])]

    def _loaded(self, name: str, given: Any) -> Any:
        try:
            return loaded(given)
        except Exception as error:
            if self.is_ours or isinstance(error, UsageError):
                raise
            cause = f"{type(error).__name__}: {error}"
            raise UsageError(f"cannot load the {name} of {self.id}, {given}: {cause}") from error


GAMES: dict[str, Registration] = {}


def register(
    id: str,
    game: type | str,
    *,
    solvers: Sequence[type | str] | str | None = None,
    extra_solvers: Sequence[type | str] | str | None = None,
    view: type | str | None = None,
    preset: Any = None,
) -> None:
    """Add a game, so that Gymnasium can make it and pargym can compare, train and watch it.

    Each part is an object, or a string `"module:name"` that is imported when it is first needed. Name the
    module that makes this call in your package's entry-point group `pargym.games`, and every program finds
    the game with no import. Registering an id of yours again replaces it, as in a notebook.

    Args:
        id: A name and a version, such as `"Puzzle8-v0"`.
        game: A subclass of `pargym.authoring.Game`.
        solvers: Subclasses of `Solver`, weakest first. Par is the last of them that applies with the
            game's options. `random` is always there.
        extra_solvers: Solvers that are never par, and play only when they are named.
        view: A subclass of `GameView`. Without one, the game is drawn from its text.
        preset: A `Preset`, with the hyperparameters that `train` uses for this game.

    Raises:
        UsageError: The id is malformed or belongs to another env, or a string is not `"module:name"`.
    """
    if not is_id(id):
        raise invalid("a game's id", id, "a name and a version, such as 'Puzzle8-v0'")
    if not isinstance(game, type | str):
        raise invalid("game", game, "a subclass of Game, or 'module:name'")
    for part in (game, solvers, extra_solvers, view, preset):
        if isinstance(part, str) and not _PATH.fullmatch(part):
            raise invalid("a part of a game", part, "an object, or a string 'module:name'")
    if id in gym.registry and (id not in GAMES or GAMES[id].is_ours):
        raise UsageError(f"there is already an env {id}; choose another id")
    for other in GAMES.values():
        if other.id != id and (other.game == game or other.id.lower() == id.lower()):
            raise UsageError(
                f"{id} would be the same game as {other.id}; give it a name and a subclass of its own"
            )
    GAMES[id] = Registration(id, game, solvers, extra_solvers, view, preset)
    gym.registry.pop(id, None)
    gym.register(
        id,
        entry_point="pargym.envs.single:GameEnv",
        vector_entry_point="pargym.envs.vector:GameVectorEnv",
        kwargs={"game": id if GAMES[id].is_ours else _CarriedId(id)},
    )


class _CarriedId(str):
    """An id that takes its registration along, since a worker of Gymnasium's gets only the env's spec."""

    def __reduce__(self) -> tuple[Any, ...]:
        from pargym.pickling import dumps

        return _arrived, (str(self), dumps(GAMES.get(self)))

    def __deepcopy__(self, _memo: Any) -> str:
        return self


def _arrived(id: str, pickled: bytes) -> str:
    if id not in GAMES and (entry := pickle.loads(pickled)):
        register(**vars(entry))
    return _CarriedId(id)


def is_id(name: Any) -> bool:
    return isinstance(name, str) and bool(_ID.fullmatch(name))


def find_game(name: str) -> Registration | None:
    """The game that `name` stands for, in any letter case, with or without `pargym:` and `-v0`."""
    wanted = name.lower().removeprefix("pargym:")
    return next((each for each in GAMES.values() if each.id.lower() in (wanted, f"{wanted}-v0")), None)


def registration(name: str) -> Registration:
    """`find_game`, with a refusal that says what else the name is."""
    if found := find_game(name):
        return found
    games = ", ".join(GAMES)
    if any(name in (spec.id, spec.name) for spec in gym.registry.values()):
        raise UnknownGameError(
            f"{name} is a plain Gymnasium env, and this needs one of pargym's games ({games}); "
            "compare takes any Gymnasium env"
        )
    try:
        gym.spec(name)
    except (gym.error.DeprecatedEnv, gym.error.VersionNotFound) as error:
        raise UsageError(f"cannot make {name}: {error}") from None
    except gym.error.Error:
        pass
    raise UnknownGameError(f"there is no game {name!r}; choose from {games}, or install its package")


def loaded(given: Any) -> Any:
    """The object that a string `"module:name"` names. Anything else is returned as it is."""
    return resolve_name(given) if isinstance(given, str) else given


def with_games(function: Callable[..., T]) -> Callable[..., T]:
    """`function` for another process, which the program's own calls of `register` do not reach."""
    return partial(_call_with, [each for each in GAMES.values() if not each.is_ours], function)


def _call_with(games: list[Registration], function: Callable[..., T], *arguments: Any) -> T:
    for each in games:
        if GAMES.get(each.id) != each:
            register(**vars(each))
    return function(*arguments)
