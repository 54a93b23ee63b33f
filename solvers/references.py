"""The solvers of an env: a game's own, and for any other env `random`, with `optimal` if it has a table."""

from functools import cached_property, lru_cache
from typing import Any

from pargym.envs.sources.source import EnvSource
from pargym.errors import UsageError
from pargym.listing.plain.describing import is_toy_text
from pargym.listing.tabulating import require_table
from pargym.solvers import catalog
from pargym.solvers.base import Random
from pargym.solvers.from_table import OptimalFromRules, TableOptimal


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
    """For any other env. One like toy-text's is tabulated unasked, and any other only for `optimal`."""

    def __init__(self, source: EnvSource) -> None:
        self._source = source
        self.notes: list[str] = []
        try:
            if source.table is None and is_toy_text(source.sample):
                require_table(source, unasked=True)
            if source.table is not None:
                TableOptimal(source)
        except UsageError as error:
            self.notes.append(f"No optimal as par: {error}.")

    @property
    def exact(self) -> str | None:
        return None if self._source.table is None or self.notes else TableOptimal.name

    @property
    def par(self) -> str | None:
        return self.exact

    @property
    def names(self) -> list[str]:
        return [Random.name, *filter(None, [self.par])]

    def all_names(self) -> list[str]:
        return list(catalog.ENV_SOLVERS)

    def knows(self, name: str) -> bool:
        return name in catalog.ENV_SOLVERS

    def is_quick(self, name: str) -> bool:
        return True

    def make(self, name: str, **settings: Any) -> Any:
        return catalog.make_env_solver(name, self._source, **settings)


References = GameReferences | EnvReferences


@lru_cache(maxsize=1)  # so that a table that cannot be made is tried once
def references_of(source: EnvSource) -> References:
    return GameReferences(source) if source.game else EnvReferences(source)
