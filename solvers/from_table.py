"""`optimal` from a table: the best legal play within the step limit.

`TableOptimal` reads rows. A registered game with no solver of its own gets `OptimalFromRules`, which only
finds the row of each position, and asks that.
"""

import copy
import threading
from typing import Any, Self

import numpy as np

from pargym.envs.game import Game
from pargym.envs.sources.source import EnvSource
from pargym.errors import UsageError
from pargym.listing.games.search import list_game
from pargym.solvers.base import ExactSolver, Verdicts, shaped_like
from pargym.solvers.env_solvers import EnvSolver
from pargym.tabular.following import Follower
from pargym.tabular.mdp import Objective
from pargym.tabular.model import Model
from pargym.tabular.numbering import MISSING
from pargym.tabular.observations import CompactObservations
from pargym.tabular.solving.value_iteration import best_values
from pargym.types import Array

MAX_OUTCOMES = 50_000_000  # fewer than `tabulate` takes, since nobody asked for this table

_GAMES_KEPT = 4


class TableOptimal(EnvSolver):
    """A state is a row and the steps so far. Actions are judged by their numbers, as `Actions` has them."""

    name = "optimal"

    def __init__(self, source: EnvSource, seed: int | None = None) -> None:
        super().__init__(source, seed)
        assert source.table is not None
        if self._action_space != source.table.actions.space:
            raise UsageError(f"the wrappers change the actions of {source.id}, so that optimal cannot play")
        self.table, self._follower = source.table, Follower(source.table)
        horizon = min(filter(None, [self._limit, self.table.max_steps]), default=None)
        self.optimum = self.table.optimum(Objective(1, horizon))
        self.optimum.mean()  # It refuses now if the best play has no bound.

    def choose(self, states: Array, masks: Array | None, noise: Array) -> Any:
        return self.table.actions.each(self.optimum.at(*states.T)[1])

    def values_in(self, states: Array) -> Array:
        """(n, A). A masked move may beat the best legal one, and is NaN if it was not listed."""
        return self.optimum.at(*states.T)[0]

    def judge(self, states: Array, numbers: Array) -> Verdicts:
        """Each action's regret against the best legal one. A masked action is never optimal."""
        (rows, steps), first = states.T, self.table.actions.first_number
        regrets, best = self.optimum.regrets(rows, steps)
        taken = regrets[np.arange(len(rows)), numbers - first]
        if np.isnan(taken).any():
            raise self.table.unlisted_move()
        return Verdicts(taken, best + first, self.table.rows.mdp.legal[rows, numbers - first] & (taken == 0))

    def _followed(self, observations: list[Any], masks: Array | None, before: Any, starts: Array) -> Array:
        states = np.zeros((len(observations), 2), np.int64)
        for k, seen in enumerate(observations):
            mask = None if masks is None else masks[k]
            try:
                if starts[k]:
                    states[k, 0] = self._follower.first_row(seen, mask)
                    continue
            except UsageError as error:
                # evaluate_policy goes on marking a start in an env that has played its share.
                if before is None:
                    raise UsageError(
                        f"{error}; or within an episode, pass on the state that predict gave"
                    ) from None
            row, steps = before[k]
            column = self.optimum.at([row], steps)[1].item()
            states[k] = self._follower.next_row(row, column, seen, mask), steps + 1
        return states


class OptimalFromRules(ExactSolver[Game]):
    """Its choice may depend on the steps that are left."""

    name = TableOptimal.name

    _steps: Array | int = 0

    @classmethod
    def why_unsupported(cls, game: Game) -> str | None:
        return found if isinstance(found := _solver_of(game), str) else None

    def at_step(self, steps: Array | int) -> Self:
        later = copy.copy(self)
        later._steps = steps
        return later

    def plans_for(self, step_limit: int | None) -> bool:
        return step_limit == self.game.max_steps

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[Array, Any]:
        """Stable-Baselines3's `predict`. Its `state` counts each episode's steps, so pass that on."""
        compact = self._read(observation)
        begins = False if episode_start is None else episode_start
        steps = np.where(begins, 0, np.zeros(len(compact), np.int64) if state is None else state)
        return shaped_like(observation, self.at_step(steps).choose(compact, steps)), steps + 1

    def choose(self, compact: Array, noise: Array) -> Array:
        return self._solver.choose(self._states(compact), None, noise)

    def action_values(self, observation: Any) -> Array:
        """Each action's reward plus the best expected return after it, within the step limit."""
        return shaped_like(observation, self._solver.values_in(self._states(self._read(observation))))

    def values(self, compact: Array) -> Array:
        """An illegal action counts for no more than the best legal one, which is what par takes."""
        values = self._solver.values_in(self._states(compact))
        return np.minimum(values, best_values(values, self.game.masks(compact))[:, None])

    def judge(self, compact: Array, actions: Array) -> Verdicts:
        return self._solver.judge(self._states(compact), actions)

    @property
    def _solver(self) -> TableOptimal:
        if isinstance(solver := _solver_of(self.game), str):
            raise UsageError(solver)
        return solver

    def _states(self, compact: Array) -> Array:
        observations = self._solver.table.observations
        assert isinstance(observations, CompactObservations)
        if ((rows := observations.numbering.find(compact)) == MISSING).any():
            raise UsageError(
                f"play cannot reach {compact[rows.argmin()].tolist()} in this {self.game.id}, "
                "so optimal does not know it; make it one of the game's starts, or write a solver"
            )
        return np.column_stack(np.broadcast_arrays(rows, self._steps)).astype(np.int64)


_solvers: dict[tuple[type, str], TableOptimal | str] = {}
_solving = threading.Lock()


def _solver_of(game: Game) -> TableOptimal | str:
    """The solver of the game's table, or why there is none. Either is kept, since it can take a while."""
    key = type(game), repr(game.rule_options())
    with _solving:
        if key not in _solvers:
            if len(_solvers) == _GAMES_KEPT:
                del _solvers[next(iter(_solvers))]
            try:
                _solvers[key] = TableOptimal(EnvSource(game.id, game, table=_table_in_full_view(game)))
            except UsageError as error:
                _solvers[key] = str(error)
        return _solvers[key]


def _table_in_full_view(game: Game) -> Model:
    if not (table := list_game(game, MAX_OUTCOMES)).shows_all:
        raise UsageError(
            f"the observation of {game.id} does not show all, so optimal needs a memory; "
            f'give pargym.tabulate("{game.id}") in place of the env'
        )
    return table
