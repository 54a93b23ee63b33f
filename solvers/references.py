"""The solvers of an env: a game's own, and for any other env `random`, with `optimal` if it has a table."""

from functools import cached_property, lru_cache
from typing import Any

from pargym.envs.sources.source import EnvSource
from pargym.errors import UsageError
from pargym.solvers import catalog
from pargym.solvers.base import Random
from pargym.solvers.env_solvers import ENV_SOLVERS, TableOptimal, make_env_solver
from pargym.solvers.from_rules import OptimalFromRules
from pargym.solvers.tabular.tabulation import has_usable_rules, tabulate_env


class GameReferences:
    """For one of our games. `names` are its ladder, weakest first, and `exact` can judge moves."""

    def __init__(self, source: EnvSource) -> None:
        assert source.game is not None
        self._source, self._game = source, source.game

    @cached_property
    def names(self) -> list[str]:
        return catalog.list_solvers(self._game)

    @cached_property
    def par(self) -> str | None:
        return catalog.par_name(self._game)

    @cached_property
    def exact(self) -> str | None:
        return catalog.exact_name(self._game)

    @property
    def notes(self) -> list[str]:
        why = None if catalog.has_own_solvers(self._game) else OptimalFromRules.why_unsupported(self._game)
        return [f"No optimal as par: {why}."] if why else []

    def all_names(self) -> list[str]:
        return catalog.list_solvers(self._game, extra=True)

    def knows(self, name: str) -> bool:
        return catalog.names_solver(name, self._game)

    def is_quick(self, name: str) -> bool:
        return catalog.is_quick(name, self._game)

    def make(self, name: str, **settings: Any) -> Any:
        return catalog.make_solver(name, self._source, **settings)


class EnvReferences:
    """For any other env. Toy-text's `P` is read unasked, and any other table is made only for `optimal`."""

    def __init__(self, source: EnvSource) -> None:
        self._source = source
        self.notes: list[str] = []
        try:
            if source.table is None and has_usable_rules(source.sample):
                source.table = tabulate_env(source.make, source.id, may_step=False)
            if source.table is not None:
                TableOptimal(source)
        except UsageError as error:
            source.table = None
            self.notes.append(f"No optimal as par: {error}.")

    @property
    def exact(self) -> str | None:
        return None if self._source.table is None else TableOptimal.name

    @property
    def par(self) -> str | None:
        return self.exact

    @property
    def names(self) -> list[str]:
        return [Random.name, *filter(None, [self.par])]

    def all_names(self) -> list[str]:
        return list(ENV_SOLVERS)

    def knows(self, name: str) -> bool:
        return name in ENV_SOLVERS

    def is_quick(self, name: str) -> bool:
        return True

    def make(self, name: str, **settings: Any) -> Any:
        return make_env_solver(name, self._source, **settings)


References = GameReferences | EnvReferences


@lru_cache(maxsize=1)  # so that a table that cannot be made is tried once
def references_of(source: EnvSource) -> References:
    return GameReferences(source) if source.game else EnvReferences(source)
