"""The solvers of an env: a game's own, and for any other env `random`."""

from typing import Any

from pargym.errors import ArgumentError
from pargym.rollouts.arena import Arena, wrapped
from pargym.rollouts.random_actions import RandomActions
from pargym.solvers import catalog
from pargym.solvers.base import Random


class GameReferences:
    """For one of our games. `names` are its ladder, weakest first, and `exact` can judge moves."""

    def __init__(self, arena: Arena) -> None:
        assert arena.game is not None
        self._game = game = arena.game
        self.names, self.par = catalog.list_solvers(game), catalog.par_name(game)
        self.exact = catalog.exact_name(game)

    def all_names(self) -> list[str]:
        return catalog.list_solvers(self._game, extra=True)

    def knows(self, name: str) -> bool:
        return catalog.names_solver(name, self._game)

    def is_quick(self, name: str) -> bool:
        return catalog.is_quick(name, self._game)

    def make(self, name: str, **settings: Any) -> Any:
        return catalog.make_solver(name, self._game, **settings)


class EnvReferences:
    """For any other env. What `make` gives is an `EnvSolver`, and for `exact` also a `Judge`."""

    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        self.names = [Random.name]
        self.par: str | None = None
        self.exact: str | None = None

    def all_names(self) -> list[str]:
        return self.names

    def knows(self, name: str) -> bool:
        return name in self.names

    def is_quick(self, name: str) -> bool:
        return True

    def make(self, name: str, **settings: Any) -> Any:
        for key in settings:
            raise ArgumentError(f"{name} has no setting {key!r}; it takes none")
        return RandomActions(wrapped(self._arena.make(), self._arena.wrappers).action_space)


References = GameReferences | EnvReferences


def references_of(arena: Arena) -> References:
    return GameReferences(arena) if arena.game else EnvReferences(arena)
