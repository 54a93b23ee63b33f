"""The solvers of an env: a game's own, and for any other env `random`, with `optimal` if it has a table."""

from functools import lru_cache
from typing import Any

from pargym.envs.sources.source import EnvSource
from pargym.envs.sources.wrappers import wrapped
from pargym.errors import ArgumentError, UsageError
from pargym.solvers import catalog
from pargym.solvers.base import Random
from pargym.solvers.env_solvers import RandomActions, ToyTextOptimal
from pargym.solvers.tabular.toy_text import has_rules


class GameReferences:
    """For one of our games. `names` are its ladder, weakest first, and `exact` can judge moves."""

    def __init__(self, source: EnvSource) -> None:
        assert source.game is not None
        self._game = game = source.game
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

    def __init__(self, source: EnvSource) -> None:
        self._source, self._optimal = source, None
        self.notes: list[str] = []
        if has_rules(source.sample):
            try:
                self._optimal = ToyTextOptimal(source)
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
        return RandomActions(wrapped(self._source.make(), self._source.wrappers).action_space)


References = GameReferences | EnvReferences


@lru_cache(maxsize=1)  # solving a table once serves all of a comparison's jobs
def references_of(source: EnvSource) -> References:
    return GameReferences(source) if source.game else EnvReferences(source)
