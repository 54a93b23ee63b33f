"""Judging the moves of a running batch of one of our games, for the wrappers of all three interfaces."""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from pargym.compiling.decorators import kernel
from pargym.envs.batch import Batch
from pargym.envs.engine import LOOK
from pargym.envs.game import MAX_STEP_LIMIT
from pargym.envs.lookup import make_game
from pargym.envs.sources.source import EnvSource
from pargym.envs.sources.wrappers import layers, step_limits
from pargym.errors import UsageError
from pargym.randomness.seeds import VALIDATION_SEED
from pargym.randomness.streams import consecutive_seeds
from pargym.rollouts.judging import choose_judge
from pargym.solvers.base import ExactSolver, best_action, checked_values, highest, regret_of
from pargym.solvers.catalog import ladder, list_solvers, make_solver
from pargym.types import Array

_REMEDY = "put record_regret beneath it, so that it sees each action that reaches the game"
_TRIAL_EPISODES = 100


class GameRegretTracker:
    """Call `before_step` and `after_step` around each step of the env, and `look` after a reset.

    It reads the game's own positions, so wrappers that change observations or rewards do not affect it.

    Attributes:
        best_actions: The lowest of the best legal actions in each env.
        totals: The regret of each env's episode so far.
        truncation_flatters: Whether the total of an episode that was cut short must be withheld, since
            illegal moves lose nothing.
    """

    def __init__(self, env: Any, size: int, *, restarts_at_once: bool) -> None:
        game = make_game(env)
        exact = [name for name in list_solvers(game) if issubclass(ladder(game)[name], ExactSolver)]
        if not exact:
            raise UsageError(
                f"record_regret needs an exact solver, and {game.id} has none with these options; "
                "`pargym list` shows the solvers"
            )
        for layer in layers(env):
            if isinstance(layer, gym.ActionWrapper | gym.vector.VectorActionWrapper):
                raise UsageError(f"{type(layer).__name__} changes the actions; {_REMEDY}")
        solver = make_solver(exact[-1], env)  # a table is slower to build than a rule, but quicker to ask
        assert isinstance(solver, ExactSolver)
        limit = min([*step_limits(env), game.max_steps or MAX_STEP_LIMIT])
        limited = EnvSource.of(game if limit == MAX_STEP_LIMIT else game.replace(max_steps=limit))
        if why := choose_judge(
            limited, consecutive_seeds(VALIDATION_SEED, _TRIAL_EPISODES), may_be_slow=True
        ).why_not:
            raise UsageError(f"no regrets can be recorded: {why}")
        self.truncation_flatters = game.illegal_moves_are_free
        self._solver, self._inner, self._restarts_at_once = solver, env.unwrapped, restarts_at_once
        self._copy = Batch(game.replace(observation="compact"), size, num_threads=1)
        self._outputs = self._copy.new_outputs(size)
        self._seen = bytearray(), bytearray()  # the batch's cells and slots when it was last weighed
        self._values, self._tops = np.zeros((size, game.n_actions)), np.zeros(size)
        self._steps = np.zeros(size, np.int64)
        self.best_actions, self.totals = np.zeros(size, np.int64), np.zeros(size)

    def look(self, *_reset: Any) -> None:
        """Weigh the actions in the positions that the envs hold now."""
        self._weigh(self._batch())

    def before_step(self) -> None:
        """Notice positions that were set behind the wrapper's back. Their episodes begin anew."""
        batch = self._batch()
        if self._seen != (batch.cells.data, batch.slots.data):  # type: ignore[comparison-overlap]
            compact, steps = self._outputs.compact.copy(), self._steps.copy()
            self._weigh(batch)
            self.totals[(compact != self._outputs.compact).any(axis=1) | (steps != self._steps)] = 0

    def after_step(self, actions: Any, *_step: Any) -> Array:
        """The regrets of the actions, which the env has accepted. They are added to `totals`."""
        batch, actions = self._batch(), np.asarray(actions, np.int64).reshape(self._copy.size)
        regrets, weighed = np.empty(batch.size), (self._values, self._tops, self._steps)
        if not _charge(*weighed, actions, batch.slots, self._restarts_at_once, regrets, self.totals):
            raise UsageError(f"a wrapper changed the action, or made one step into several moves; {_REMEDY}")
        self._weigh(batch)
        return regrets

    def _weigh(self, batch: Batch) -> None:
        compact = self._outputs.compact
        if batch is not self._copy and batch.game.engine.observes_cells:
            np.copyto(compact, batch.cells)
        else:
            batch.bound_engine()(np.full(batch.size, LOOK), *self._outputs, 0, batch.size)
        states = batch.cells.astype(np.int64) if batch.game.has_glimpses else compact
        values = self._solver.at_step(batch.slots["steps"]).values(states)
        self._values = checked_values(values, self._values.shape)
        self.best_actions = np.empty(batch.size, np.int64)
        _find_best(self._values, batch.slots, self._tops, self._steps, self.best_actions)
        self._seen = bytearray(batch.cells.data), bytearray(batch.slots.data)

    def _batch(self) -> Batch:
        """The env's own batch or, where it is made of separate envs, a copy of their states."""
        if (own := vars(self._inner).get("_batch")) is not None:
            own.require_started()
            return own
        call: Callable[[str], Sequence[Any]] = getattr(self._inner, "env_method", None) or self._inner.call
        states, copy = call("get_state"), self._copy
        copy.cells[:] = [state["cells"] for state in states]
        copy.slots["steps"] = [state["steps"] for state in states]
        for name in copy.game.scalar_names:
            copy.slots[name] = [state["scalars"][name] for state in states]
        return copy


@kernel(allocates=False)
def _find_best(values: Array, slots: Array, tops: Array, steps: Array, best_actions: Array) -> None:
    for i in range(len(slots)):
        tops[i], steps[i] = highest(values[i]), slots[i].steps
        best_actions[i] = best_action(values[i], tops[i], 0 if slots[i].terminated else slots[i].legal)


@kernel(allocates=False)
def _charge(
    values: Array,
    tops: Array,
    steps: Array,
    actions: Array,
    slots: Array,
    restarts_at_once: bool,
    regrets: Array,
    totals: Array,
) -> bool:
    """The first three are from before the step. Says whether each env took its action as one move."""
    for i in range(len(slots)):
        restarted = slots[i].steps == 0
        if not (0 <= actions[i] < values.shape[1] and (restarted or slots[i].steps == steps[i] + 1)):
            return False
        moved = restarts_at_once or not restarted
        regrets[i] = regret_of(values[i, actions[i]], tops[i]) if moved else 0.0
        totals[i] = regrets[i] + (totals[i] if steps[i] else 0.0)
    return True
