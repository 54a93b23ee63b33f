"""Judging the moves of a running batch. The wrappers of all three interfaces share this."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from pargym.envs.batch import Batch
from pargym.envs.engine import LOOK
from pargym.envs.lookup import make_game
from pargym.errors import UsageError
from pargym.hints import Array
from pargym.solvers.base import ExactSolver, weigh
from pargym.solvers.catalog import ladder, list_solvers, make_solver

_REMEDY = "put record_regret beneath it, so that it sees each action that reaches the game"


class Ledger:
    """Call `before_step` and `after_step` around each step of the env, and `look` after a reset.

    It reads the game's own positions, so wrappers that change observations or rewards do not affect it.

    Attributes:
        best_actions: The lowest of the best legal actions in each env.
        totals: The regret of each env's episode so far.
    """

    def __init__(self, env: Any, size: int, *, restarts_at_once: bool) -> None:
        game = make_game(env)
        exact = [name for name in list_solvers(game) if issubclass(ladder(game)[name], ExactSolver)]
        if not exact:
            raise UsageError(
                f"record_regret needs an exact solver, and {game.id} has none with these options; "
                "`pargym list` shows the solvers"
            )
        for layer in _layers(env):
            if isinstance(layer, gym.ActionWrapper | gym.vector.VectorActionWrapper):
                raise UsageError(f"{type(layer).__name__} changes the actions; {_REMEDY}")
        solver = make_solver(exact[-1], game)  # a table is slower to build than a rule, but quicker to ask
        assert isinstance(solver, ExactSolver)
        self._solver, self._inner, self._restarts_at_once = solver, env.unwrapped, restarts_at_once
        self._copy = Batch(game.replace(observation="compact"), size, num_threads=1)
        self._outputs, self._looks = self._copy.new_outputs(size), np.full(size, LOOK)
        self._rows = np.arange(size) * game.n_actions
        self._seen: tuple[bytes, bytes] | None = None
        self._steps = np.zeros(size, np.int64)
        self._regrets = np.zeros((size, game.n_actions))
        self.best_actions, self.totals = np.zeros(size, np.int64), np.zeros(size)

    def look(self) -> None:
        """Weigh the actions in the positions that the envs hold now."""
        self._weigh(self._batch())

    def before_step(self) -> None:
        """Notice positions that were set behind the wrapper's back. Their episodes begin anew."""
        batch = self._batch()
        if _contents(batch) != self._seen:
            compact, steps = self._outputs.compact.copy(), self._steps
            self._weigh(batch)
            self.totals[(compact != self._outputs.compact).any(axis=1) | (steps != self._steps)] = 0
        self.totals *= self._steps != 0

    def after_step(self, actions: Any) -> Array:
        """The regrets of the actions, which the env has accepted. They are added to `totals`."""
        regrets, steps = self._regrets.take(self._rows + np.asarray(actions, np.int64)), self._steps
        self.look()
        moved = self._steps != 0
        if ((self._steps != steps + 1) & moved).any():
            raise UsageError(f"a wrapper made one step into several moves, or none; {_REMEDY}")
        if not self._restarts_at_once:  # then a step that resets makes no move
            regrets = np.where(moved, regrets, 0.0)
        self.totals += regrets
        return regrets

    def _weigh(self, batch: Batch) -> None:
        outputs = self._outputs
        batch.bound_engine()(self._looks, *outputs, 0, batch.size)
        values = self._solver.values(outputs.compact)
        self._regrets, self.best_actions = weigh(values, outputs.masks.view(np.bool_))
        self._seen, self._steps = _contents(batch), batch.slots["steps"].copy()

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


def _contents(batch: Batch) -> tuple[bytes, bytes]:
    return batch.cells.tobytes(), batch.slots.tobytes()


def _layers(env: Any) -> Iterator[Any]:
    yield env
    held = vars(env)  # not getattr, which some wrappers pass on to what they wrap
    for inner in (held.get("env"), held.get("venv"), *held.get("envs", ())):
        if inner is not None:
            yield from _layers(inner)
