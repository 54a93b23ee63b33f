"""An array that a table gave out, with an entry for each of that table's rows."""

import weakref
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pargym.errors import UsageError
from pargym.policies.lookups.keys import shown
from pargym.policies.player import StepContext, row_of
from pargym.tabular.following import Follower
from pargym.tabular.model import Model
from pargym.tabular.numbering import MISSING
from pargym.tabular.observations import CompactObservations
from pargym.types import Array

_models: dict[int, Model] = {}  # by the id of each array that is by rows, for as long as that lives


def marked_by_rows(values: Array, model: Model) -> Array:
    """From now on `model_behind` knows this very array. It does not know a copy, which may be reordered."""
    _models[id(values)] = model
    weakref.finalize(values, _models.pop, id(values), None)
    return values


def model_behind(values: Any) -> Model | None:
    return _models.get(id(values))


@dataclass(frozen=True, eq=False)
class RowLookup:
    """`is_at_home` says that it plays in the model's own rows, if it is asked about a table's."""

    values: Array
    model: Model
    is_at_home: bool = False

    @cached_property
    def needs_the_past(self) -> bool:
        """Whether several rows in play show one observation, so that an episode has to be followed."""
        rows = self.model.rows
        return bool(np.bincount(rows.shown[~rows.mdp.terminal]).max() > 1)

    def __call__(self, observations: Any) -> Array:
        if self.needs_the_past:
            raise UsageError(
                f"these values are by the rows of a table of {self.model.name}, in which several rows show "
                "one observation; evaluate them in that table, or use compare"
            )
        known = self.model.observations
        if isinstance(known, CompactObservations):
            seen = list(observations)
            numbers = known.numbering.find(np.asarray(observations))
        else:
            seen = known.unbatched(observations) or [observations]
            numbers = np.array(list(map(known.find, seen)))
        rows = np.where(numbers == MISSING, MISSING, self._rows_by_observation[numbers])
        for k in np.flatnonzero(rows == MISSING):
            raise UsageError(
                f"the table that gave these values has no row for the observation {shown(seen[k])}"
            )
        return self.values[rows]

    def in_play(self, now: StepContext, observations: Any) -> Array:
        """The entries for the live episodes. Their player keeps its last columns in `now.memory`."""
        if now.table_rows is not None and self.is_at_home:
            return self.values[now.table_rows[now.live]]
        if now.table_rows is not None or not self.needs_the_past:
            return self(observations)
        rows = now.memory.setdefault("rows", np.zeros(len(now.seeds), np.int64))
        for k, episode in enumerate(now.live.tolist()):
            seen, mask = row_of(observations, k), now.info(episode).get("action_mask")
            if now.step == 0:
                rows[episode] = self._follower.first_row(seen, mask)
            else:
                column = now.memory["columns"][episode]
                rows[episode] = self._follower.next_row(rows[episode], column, seen, mask)
        return self.values[rows[now.live]]

    @cached_property
    def _follower(self) -> Follower:
        return Follower(self.model)

    @cached_property
    def _rows_by_observation(self) -> Array:
        """A row in play wins over a final one."""
        size, rows = len(self.values), np.full(len(self.model.observations), MISSING)
        numbers, terminal = self.model.rows.shown[:size], self.model.rows.mdp.terminal[:size]
        for some in (terminal, ~terminal):
            rows[numbers[some]] = np.flatnonzero(some)
        return rows


def have_same_rows(one: Model, other: Model | None) -> bool:
    """As two tables of one env have, or a table and what is loaded from its file."""
    if other is None or one is other:
        return one is other
    moves, others = one.rows.mdp.moves, other.rows.mdp.moves
    return (
        np.array_equal(one.rows.shown, other.rows.shown)
        and moves.shape == others.shape
        and (moves != others).nnz == 0
        and all(
            other.observations.find(one.observations[number]) == number
            for number in range(len(one.observations))
        )
    )
