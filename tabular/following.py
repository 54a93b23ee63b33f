"""Following a running episode through a table's rows, by what the player is shown."""

import reprlib
from typing import Any

import numpy as np

from pargym.errors import UsageError
from pargym.tabular.model import Model
from pargym.types import Array


class Follower:
    """One serves any number of episodes. A `mask` is `info["action_mask"]`, or None if that is not known."""

    def __init__(self, model: Model) -> None:
        self._model, self._mdp = model, model.rows.mdp
        self._followed: dict[tuple[Any, ...], Array] = {}

    def first_row(self, observation: Any, mask: Any) -> int:
        model = self._model
        rows = model.rows.showing(model.observations.find(observation))
        starts = rows[self._mdp.starts[rows] > 0]
        if not len(starts) and model.origin.starts_anywhere:
            starts = rows[~self._mdp.terminal[rows]]
        if not len(starts):
            remedy = (
                "play one of its seeds"
                if model.origin.seeds
                else "reset the env that it lists, with no options"
            )
            raise UsageError(
                f"the table of {model.name} has no start at {reprlib.repr(observation)}; {remedy}"
            )
        return self._with_mask(starts, mask)

    def next_row(self, row: int, column: int, observation: Any, mask: Any, ended: bool = False) -> int:
        key = row, column, self._model.observations.find(observation), ended
        if (rows := self._followed.get(key)) is None:  # This runs at every step of every episode.
            rows = self._followed[key] = self._rows_after(row, column, observation, ended)
        return self._with_mask(rows, mask)

    def _rows_after(self, row: int, column: int, observation: Any, ended: bool) -> Array:
        model, mdp = self._model, self._mdp
        move = row * model.actions.count + column
        rows = mdp.moves.indices[mdp.moves.indptr[move] : mdp.moves.indptr[move + 1]]
        rows = rows[model.rows.shown[rows] == model.observations.find(observation)]
        # The step limit ends an episode in a row that is not final.
        if mdp.terminal[rows].any() or not ended:
            rows = rows[mdp.terminal[rows] == ended]
        if len(rows):
            return rows[:1] if ended else rows
        if np.isnan(mdp.rewards[row, column]):
            raise model.unlisted_move()
        raise UsageError(
            f"in the table of {model.name}, action {model.actions.names[column]} at "
            f"{reprlib.repr(model.observations[model.rows.shown[row]])} cannot lead to "
            f"{reprlib.repr(observation)}; play the env that it lists, with the same options and wrappers"
        )

    def _with_mask(self, rows: Array, mask: Any) -> int:
        if len(rows) > 1 and (legal := self._model.actions.legal(mask)) is not None:
            rows = rows[(self._mdp.legal[rows] == (legal | ~legal.any())).all(axis=1)]
        if len(rows) != 1:
            raise UsageError(
                f'in {self._model.name} the mask tells rows apart; give info["action_mask"] as action_masks'
            )
        return int(rows[0])
