"""The par of a registered game that has no solver of its own: the best play in the table of its rules."""

import copy
import threading
from typing import Any, NamedTuple, Self

import numpy as np

from pargym.envs.game import Game
from pargym.errors import UsageError
from pargym.solvers.base import ExactSolver, Verdicts, shaped_like
from pargym.solvers.tabular.listing import list_positions
from pargym.solvers.tabular.numbering import MISSING, Numbering
from pargym.solvers.tabular.optimum import best_values, regrets_of
from pargym.solvers.tabular.plan import Plan
from pargym.types import Array

MAX_OUTCOMES = 50_000_000  # fewer than `tabulate` takes, since nobody asked for this table

_GAMES_KEPT = 4


class _Solution(NamedTuple):
    observations: Numbering
    plan: Plan


_solutions: dict[tuple[type, str], _Solution | str] = {}
_solving = threading.Lock()


class OptimalFromRules(ExactSolver[Game]):
    """The best legal play within the step limit. Its choice may depend on the steps that are left."""

    name = "optimal"

    _steps: Array | int = 0

    @classmethod
    def why_unsupported(cls, game: Game) -> str | None:
        return found if isinstance(found := _solution(game), str) else None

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
        return shaped_like(observation, self.at_step(steps)._best(compact)[1]), steps + 1

    def choose(self, compact: Array, noise: Array) -> Array:
        return self._best(compact)[1]

    def action_values(self, observation: Any) -> Array:
        """Each action's reward plus the best expected return after it, within the step limit."""
        return shaped_like(observation, self._best(self._read(observation))[0])

    def values(self, compact: Array) -> Array:
        """An illegal action counts for no more than the best legal one, which is what par takes."""
        values = self._best(compact)[0]
        return np.minimum(values, best_values(values, self.game.masks(compact))[:, None])

    def judge(self, compact: Array, actions: Array) -> Verdicts:
        (values, best), legal = self._best(compact), self.game.masks(compact)
        taken = np.arange(len(actions)), actions
        regrets = regrets_of(values, legal)[taken]
        return Verdicts(regrets, best, legal[taken] & (regrets == 0))

    def _best(self, compact: Array) -> tuple[Array, Array]:
        if isinstance(solution := _solution(self.game), str):
            raise UsageError(solution)
        if ((rows := solution.observations.find(compact)) == MISSING).any():
            raise UsageError(
                f"play cannot reach {compact[rows.argmin()].tolist()} in this {self.game.id}, "
                "so optimal does not know it; make it one of the game's starts, or write a solver"
            )
        return solution.plan.at(rows, self._steps)


def _solution(game: Game) -> _Solution | str:
    """The solved table, or why there is none. Either is kept, since finding it can take a while."""
    key = type(game), repr(game.rule_options())
    with _solving:
        if key not in _solutions:
            if len(_solutions) == _GAMES_KEPT:
                del _solutions[next(iter(_solutions))]
            try:
                _solutions[key] = _solved(game)
            except UsageError as error:
                _solutions[key] = str(error)
        return _solutions[key]


def _solved(game: Game) -> _Solution:
    if not (listing := list_positions(game, MAX_OUTCOMES)).shows_all:
        raise UsageError(
            f"the observation of {game.id} does not show all, so optimal needs a memory; "
            f'give pargym.tabulate("{game.id}") in place of the env'
        )
    if not np.isfinite((plan := Plan(listing.mdp)).mean()):
        raise UsageError(f"even the best play in {game.id} may pay for ever; give it max_steps")
    return _Solution(listing.observations, plan)
