"""The Gymnasium Env: a batch of one."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from pargym.envs import saved_state
from pargym.envs.base_batch import BaseBatch, checked_number
from pargym.envs.batch import Batch
from pargym.envs.encoding import PICTURES
from pargym.envs.engine import Outputs
from pargym.envs.lookup import make_game
from pargym.envs.planning import WithStarts
from pargym.envs.rendering import METADATA, Renderer, checked_render_mode
from pargym.envs.seeding import Seeded
from pargym.randomness.streams import check_seed
from pargym.types import Array


class BatchEnv(Seeded, gym.Env[Any, Any]):
    """What a game's Env and a table's share. Each has its own `step`, for speed.

    Python's overhead is most of a single step, so `_advance` reuses its buffers, and `step` copies from them.
    """

    _batch: BaseBatch

    def __init__(self, batch: BaseBatch) -> None:
        self._batch = batch
        self.observation_space, self.action_space = batch.spaces()
        self._seed_afresh()
        self._bind()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        seed = None if seed is None else check_seed(seed)
        outputs = self._batch.reset(seed, options)
        super().reset(seed=seed)
        if self.render_mode == "human":
            self.render()
        return self._batch.each_observation(outputs)[0], self._batch.info(outputs, 0)

    def action_masks(self) -> Array:
        """Which actions are legal now, as booleans."""
        return self._batch.masks()[0]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_advance", "_observe")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._bind()  # a copy's views no longer share memory with its buffers

    def _reseed(self, seed: int) -> None:
        self._batch.reseed(seed)

    def _bind(self) -> Outputs:
        batch, outputs = self._batch, self._batch.new_outputs(1)
        self._command = np.zeros(1, np.int64)
        self._advance = partial(batch.bound_engine(), self._command, *outputs, 0, 1)
        self._observe: Callable[[], Any] = lambda: batch.each_observation(outputs)[0]
        self._mask, self._reward, self._flags = outputs.masks[0], outputs.rewards, outputs.flags[:, 0]
        return outputs


class GameEnv(WithStarts, BatchEnv):
    """What `gym.make` gives for every pargym id. Stored datasets name this class and its `game` argument."""

    metadata = METADATA
    _batch: Batch

    def __init__(self, game: str, render_mode: str | None = None, **options: Any) -> None:
        self.game = make_game(game, options)
        self._renderer = Renderer()
        self.render_mode = checked_render_mode(render_mode)
        self.metadata = dict(METADATA)
        super().__init__(Batch(self.game, 1, num_threads=1))

    @property
    def max_steps(self) -> int | None:
        return self.game.max_steps

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Take one action.

        Args:
            action: An integer of the action space. An illegal one is allowed, and `info["illegal"]` tells.

        Returns:
            The observation, the reward, `terminated`, `truncated` and `info`, as in any Gymnasium env.

        Raises:
            UsageError: The action is not in the action space.
            gymnasium.error.ResetNeeded: The episode has ended, or has not begun.
        """
        batch = self._batch
        self._command[0] = checked_number(action, self.game.n_actions)
        batch.require_running()
        batch.ended = self._advance()
        terminated, truncated, illegal, success = self._flags.tolist()
        info = {"action_mask": self._mask.copy(), "illegal": illegal, "is_success": success}
        info.update(zip(self.game.info_names, self._info_values.tolist(), strict=True))
        if self.render_mode == "human":
            self.render()
        return self._observe(), self._reward.item(), terminated, truncated, info

    def get_state(self) -> dict[str, Any]:
        """All that decides the future, as a dict that JSON can hold."""
        return saved_state.get_state(self._batch, 0)

    def set_state(self, state: Mapping[str, Any], seed: int | None = None) -> tuple[Array, dict[str, Any]]:
        """Restore a state, and return its observation and info. A seed replaces its random stream."""
        outputs = saved_state.set_state(self._batch, 0, state, seed)
        return self._batch.observations(outputs)[0], self._batch.info(outputs, 0)

    def render(self) -> Any:
        return self._renderer.render(self._batch, self)[0]

    def close(self) -> None:
        self._renderer.close()

    def _bind(self) -> Outputs:
        outputs = super()._bind()
        if self.game.observation not in PICTURES:
            self._observe = outputs.observations[0].copy
        self._info_values = outputs.info_values[:, 0]
        return outputs
