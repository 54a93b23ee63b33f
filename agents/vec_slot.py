"""One env of the native VecEnv, as `get_attr`, `set_attr` and `env_method` see it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pargym.envs import saved_state
from pargym.envs.engine import Outputs
from pargym.envs.seeding import Seeded
from pargym.randomness.streams import check_seed
from pargym.types import Array

_SHARED = ("game", "max_steps", "render_mode", "metadata", "spec", "observation_space", "action_space")


class VecSlot(Seeded):
    """It does all that a single env does but `step`, since the envs of a batch move together."""

    def __init__(self, owner: Any, index: int, seed: int) -> None:
        vars(self).update(_owner=owner, _index=index, _np_random=None, _np_random_seed=seed)

    def __getattr__(self, name: str) -> Any:
        if name in _SHARED:
            return getattr(self._owner, name)
        raise AttributeError(f"the envs of a native batch have no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "render_mode":
            self._owner.render_mode = value
        elif name in _SHARED:
            raise _fixed(name)
        else:
            super().__setattr__(name, value)

    @property
    def unwrapped(self) -> "VecSlot":
        return self

    def get_wrapper_attr(self, name: str) -> Any:
        return getattr(self, name)

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        batch = self._owner._batch
        batch.reset(self._only_here(seed), options, np.arange(batch.size) == self._index)
        if seed is not None:
            self._note_seed(check_seed(seed))
        return self._restarted(batch.look(self._index))

    def action_masks(self) -> Array:
        return self._owner.action_masks()[self._index]

    def close(self) -> None:
        self._owner.close()

    def _restarted(self, outputs: Outputs) -> tuple[Array, dict[str, Any]]:
        self._owner._returns[self._index] = 0
        return self._owner._batch.each_observation(outputs)[0], self._owner._batch.info(outputs, 0)

    def _reseed(self, seed: int) -> None:
        self._owner._batch.reseed(self._only_here(seed))

    def _only_here(self, seed: int | None) -> list[int | None]:
        return [seed if index == self._index else None for index in range(self._owner.num_envs)]


class GameVecSlot(VecSlot):
    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_") and name in self.game.options():
            raise _fixed(name)
        super().__setattr__(name, value)

    def get_state(self) -> dict[str, Any]:
        return saved_state.get_state(self._owner._batch, self._index)

    def set_state(self, state: Mapping[str, Any], seed: int | None = None) -> tuple[Array, dict[str, Any]]:
        return self._restarted(saved_state.set_state(self._owner._batch, self._index, state, seed))

    def render(self) -> Any:
        return self._owner.env_method("render", indices=self._index)[0]


def _fixed(name: str) -> AttributeError:
    return AttributeError(f"cannot set {name!r}: a batch's options are fixed when it is made")
