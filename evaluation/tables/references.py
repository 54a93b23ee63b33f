"""What a table's evaluations under one objective are measured against: par, and `random`."""

import math
import reprlib
from functools import cached_property
from typing import NamedTuple

from pargym.envs.sources.source import EnvSource
from pargym.errors import UsageError
from pargym.evaluation.tables.asking import games_par, table_policy
from pargym.solvers.base import Random
from pargym.solvers.from_table import TableOptimal
from pargym.tabular.mdp import Objective
from pargym.tabular.solving.optimum import Optimum

_ROUNDING = 1e-7  # of a mean, relative to its size or to 1


class Par(NamedTuple):
    """`mean` is None where it is not known, and `optimum` where par is not the best play. `notes` say why."""

    name: str
    mean: float | None
    optimum: Optimum | None
    notes: list[str]


class References:
    """Each is worked out when it is first needed."""

    def __init__(self, source: EnvSource, objective: Objective) -> None:
        assert source.table is not None
        self.source, self.model, self.objective = source, source.table, objective

    @property
    def par_solver(self) -> str:
        return games_par(self.source, self.objective) or TableOptimal.name

    @cached_property
    def par(self) -> Par:
        """A game's par is its solver, which knows nothing of the step limit, and so may not be the best."""
        name, own = self.par_solver, None
        try:
            if games_par(self.source, self.objective):
                own = self._mean_of(name)
            best = (optimum := self.model.optimum(self.objective)).mean()
        except UsageError as error:
            return Par(
                name, own, None, [f"{'The gap is' if own is None else 'Mistakes are'} withheld: {error}."]
            )
        if own is None or is_close(own, best):
            return Par(name, best if own is None else own, optimum, [])
        note = f"Mistakes are withheld: par is the game's solver, and the best play makes {best:.4f}."
        if self.objective.horizon:
            note += " A solver does not plan for the step limit."
        return Par("par", own, None, [note])

    @cached_property
    def random(self) -> float | None:
        """Its mean, unless it takes too long to end for a precise one."""
        try:
            return self._mean_of(Random.name)
        except UsageError:
            return None

    @property
    def title(self) -> str:
        """The env, with its options and wrappers. `conditions` has its step limit."""
        origin = self.model.origin
        changes = [
            each for each in (*origin.options, *origin.wrappers) if not each.startswith("max_episode_steps=")
        ]
        return f"{origin.name} with {', '.join(changes)}" if changes else origin.name

    @property
    def conditions(self) -> str:
        """The discount, the step limit and the starts under which the figures hold."""
        (gamma, horizon), seeds = self.objective, self.model.origin.seeds
        parts = [f"discounted by {gamma:g}"] if gamma < 1 else []
        if horizon:
            parts.append("within 1 step" if horizon == 1 else f"within {horizon:,} steps")
        elif self.model.max_steps:
            parts.append(f"without the step limit of {self.model.max_steps:,}")
        else:
            parts.append("with no step limit")
        if seeds:
            parts.append(f"from the starts of seeds={reprlib.repr(seeds)}")
        return ", ".join(parts)

    @property
    def notes(self) -> list[str]:
        if not self.model.rows.rewards_tell:
            return self.par.notes
        blind = (
            "The rewards tell of what is hidden, but par does not see them, since no policy is given them."
        )
        return [*self.par.notes, blind]

    def _mean_of(self, solver: str) -> float:
        return table_policy(solver, self.source, self.objective).expectations().mean


def is_close(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=_ROUNDING, abs_tol=_ROUNDING)
