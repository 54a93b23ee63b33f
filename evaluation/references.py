"""The solvers of an env: a game's own, and for any other env `random`, with `optimal` if it has a table."""

from functools import lru_cache
from typing import Any

from pargym.errors import ArgumentError, UsageError
from pargym.evaluation.toy_text import ToyTextOptimal
from pargym.rollouts.arena import Arena, wrapped
from pargym.rollouts.random_actions import RandomActions
from pargym.solvers import catalog
from pargym.solvers.base import Random
from pargym.solvers.tabular.toy_text import has_rules


class GameReferences:
    """For one of our games. `names` are its ladder, weakest first, and `exact` can judge moves."""

    def __init__(self, arena: Arena) -> None:
        assert arena.game is not None
        self._game = game = arena.game
        self.names, self.par = catalog.list_solvers(game), catalog.par_name(game)
        self.exact = catalog.exact_name(game)
        self.notes: list[str] = []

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
        self._arena, self._optimal = arena, None
        self.notes: list[str] = []
        if has_rules(arena.sample):
            try:
                self._optimal = ToyTextOptimal(arena)
            except UsageError as error:
                self.notes.append(f"No optimal as par: {error}.")
        self.par = self.exact = self._optimal.name if self._optimal else None
        self.names = [Random.name, *filter(None, [self.par])]

    def all_names(self) -> list[str]:
        return self.names

    def knows(self, name: str) -> bool:
        return name in self.names

    def is_quick(self, name: str) -> bool:
        return True

    def make(self, name: str, **settings: Any) -> Any:
        for key in settings:
            raise ArgumentError(f"{name} has no setting {key!r}; it takes none")
        if name == self.exact:
            return self._optimal
        return RandomActions(wrapped(self._arena.make(), self._arena.wrappers).action_space)


References = GameReferences | EnvReferences


@lru_cache(maxsize=1)  # solving a table once serves all of a comparison's jobs
def references_of(arena: Arena) -> References:
    return GameReferences(arena) if arena.game else EnvReferences(arena)
