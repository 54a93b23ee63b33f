"""Many envs of one table, under all three interfaces."""

import copy
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces

from pargym.envs.base_batch import BaseBatch, Options, checked_number
from pargym.envs.engine import Outputs
from pargym.envs.table.engine import SLOT, advance
from pargym.envs.table.simulator import Simulator
from pargym.errors import UsageError, invalid
from pargym.tabular.model import Model
from pargym.types import Array

_LIBRARY_OPTIONS = ("reset_mask", "minari_autoseed")  # which say nothing of where an episode begins


class TableBatch(BaseBatch):
    """A command is an action's column, and a compact observation is its number in the model."""

    def __init__(self, model: Model, size: int, *, autoreset: bool = False) -> None:
        self.model, self._simulator, actions = model, Simulator.of(model), model.actions
        footprint = SLOT.itemsize + actions.count + np.dtype(np.float64).itemsize
        super().__init__(
            size, SLOT, footprint, actions.count, first_action=actions.first_number, autoreset=autoreset
        )

    def spaces(self) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
        return copy.deepcopy(self.model.observation_space), copy.deepcopy(self.model.actions.space)

    def step(self, actions: Any) -> Outputs:
        commands = self._checked_actions(actions)
        self.require_playable(commands)
        return self.run(commands)

    def run(self, commands: Array, outputs: Outputs | None = None) -> Outputs:
        outputs = outputs or self.new_outputs(self.size)
        self.ended = self.bound_engine()(commands, *outputs, 0, self.size)
        return outputs

    def bound_engine(self, slots: slice = slice(None)) -> "partial[int]":
        return partial(advance, *self._simulator.dynamics, self.slots[slots], self.autoreset)

    def new_outputs(self, count: int) -> Outputs:
        return Outputs(
            np.empty((count, 1), np.int64),
            np.empty((count, 0), np.float32),
            np.empty((count, self._simulator.dynamics.masks.shape[1]), np.int8),
            np.empty(count, np.float64),
            np.empty((2, count), np.bool_),
            np.empty((0, count), np.int64),
        )

    def observations(self, outputs: Outputs) -> Any:
        return self._simulator.observations(outputs.compact[:, 0])

    def each_observation(self, outputs: Outputs, rows: Array | slice = slice(None)) -> list[Any]:
        return list(map(self._simulator.observation, outputs.compact[rows, 0].tolist()))

    def infos(self, outputs: Outputs) -> dict[str, Array]:
        return {"action_mask": outputs.masks}

    def masks(self) -> Array:
        self.require_started()
        return self.model.actions.mask(self.model.states.legal[self.slots["state"]])

    def column(self, action: Any) -> int:
        """That of one env's action, which is checked."""
        if self.model.actions.is_compound:
            return self._compound_columns([action], 1).item()
        return checked_number(action, self._n_actions, self._first_action) - self._first_action

    def require_playable(self, columns: Array) -> None:
        """Refuse a step whose outcome the table does not know."""
        self.require_running()
        simulator, slots = self._simulator, self.slots
        simulator.require_known_noise()
        if simulator.unlisted is not None:
            unlisted = simulator.unlisted[slots["state"] * np.int64(self._n_actions) + columns]
            if (unlisted & ~(slots["terminated"] | slots["truncated"])).any():
                raise self.model.unlisted_move()

    def _given_position(self, options: Options) -> None:
        super()._given_position(options)
        if given := [repr(name) for name in options or () if name not in _LIBRARY_OPTIONS]:
            raise UsageError(
                f"a table's episodes begin at its own starts, so reset takes no option {given[0]}; "
                "play the env itself for that"
            )

    def _checked_actions(self, actions: Any) -> Array:
        if self.model.actions.is_compound:
            return self._compound_columns(actions, self.size)
        return super()._checked_actions(actions)

    def _compound_columns(self, actions: Any, count: int) -> Array:
        """Whole floats count, since Stable-Baselines3 gives `MultiBinary` actions so."""
        space = self.model.actions.space
        is_tuple = isinstance(space, spaces.Tuple)
        try:
            given = np.stack(actions, -1) if is_tuple and isinstance(actions, tuple) else np.asarray(actions)
            shape = (len(space),) if is_tuple else space.shape
            fits = given.shape == (count, *shape) and (given == given.astype(np.float64).round()).all()
        except (TypeError, ValueError):
            fits = False
        if not fits:
            raise invalid("actions", actions, f"one member of {space} for each env")
        return self.model.actions.columns(given)

    def __deepcopy__(self, memo: dict[int, Any]) -> "TableBatch":
        """A copy shares the model, which never changes."""
        twin = copy.copy(self)
        vars(twin).update(copy.deepcopy(vars(self), memo | {id(self.model): self.model}))
        return twin
