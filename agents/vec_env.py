"""The native Stable-Baselines3 VecEnv."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np

from pargym.agents.vec_slot import GameVecSlot, VecSlot
from pargym.envs.base_batch import BaseBatch, Seeds
from pargym.envs.batch import Batch
from pargym.envs.engine import TERMINATED, TRUNCATED, Outputs
from pargym.envs.game import Game
from pargym.envs.lookup import make_game
from pargym.envs.planning import WithStates
from pargym.envs.rendering import METADATA, Renderer, checked_render_mode
from pargym.envs.sources.source import plain_game
from pargym.envs.states import States
from pargym.envs.table.batch import TableBatch
from pargym.errors import UsageError, integer, invalid, require
from pargym.randomness.streams import check_seed, consecutive_seeds, entropy
from pargym.tabular.model import Model
from pargym.types import Array

require("train", "stable_baselines3")

from stable_baselines3.common.monitor import Monitor  # noqa: E402
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices  # noqa: E402

_BATCH_SETTINGS = ("render_mode", "max_episode_steps", "num_threads")


def make_vec_env(
    env: Any, *, n_envs: int = 1, seed: int | None = None, env_kwargs: Mapping[str, Any] | None = None
) -> "GameVecEnv":
    """A monitored batch for Stable-Baselines3. Slot i plays `seed + i` from its first `reset`.

    Beside the game's options, `env_kwargs` may hold `render_mode`, `max_episode_steps` and `num_threads`.
    """
    if not isinstance(env, str):
        plain_game(env, env_kwargs, "give its id and options, or use Stable-Baselines3's make_vec_env")
    options = dict(env_kwargs or {})
    settings = {name: options.pop(name) for name in _BATCH_SETTINGS if name in options}
    envs = GameVecEnv(make_game(env, options), integer("n_envs", n_envs, 1), **settings)
    if seed is not None:
        envs.seed(seed)
    return envs


class BatchVecEnv(VecEnv):
    """Stable-Baselines3's conventions, for a game's batch or a table's.

    `envs` has a stand-in for each env, which cannot step alone.
    """

    _batch: BaseBatch
    _slot_class = VecSlot

    def __init__(self, batch: BaseBatch, render_mode: str | None) -> None:
        self._batch, self.render_mode = batch, render_mode
        seeds = consecutive_seeds(entropy(1).item(), batch.size)
        batch.reseed(seeds)
        self.envs = [self._slot_class(self, index, seed) for index, seed in enumerate(seeds.tolist())]
        super().__init__(batch.size, *batch.spaces())
        self._actions: Any = None
        self._returns = np.zeros(batch.size)
        self._born = time.time()

    def seed(self, seed: Seeds = None) -> Sequence[int | None]:
        """Seed the next `reset` with `seed + i`, or with a list that has a seed for each env.

        With no seed, it draws one from NumPy's global generator, as Stable-Baselines3's own classes do.
        """
        if isinstance(seed, Sequence | np.ndarray):
            if len(seed) != self.num_envs:
                raise invalid("seed", seed, f"an integer, or a list of {self.num_envs}")
            self._seeds = [None if each is None else check_seed(each) for each in seed]
        else:
            first = np.random.randint(2**32 - 1, dtype=np.uint32) if seed is None else seed  # noqa: NPY002
            self._seeds = consecutive_seeds(first, self.num_envs).tolist()
        return list(self._seeds)

    def reset(self) -> Any:
        options = self._options
        self._reset_options()  # first, so that a refused position does not spoil the next reset too
        if len(options) != self.num_envs:
            raise invalid("options", options, f"a dict, or a list of {self.num_envs}")
        outputs = self._batch.reset_each(self._seeds, options)
        for env, seed in zip(self.envs, self._seeds, strict=True):
            if seed is not None:
                env._note_seed(seed)
        self._reset_seeds()
        self._returns[:] = 0
        self.reset_infos = self._infos(outputs)
        if self.render_mode == "human":
            self.render()
        return self._batch.observations(outputs)

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Array, Array, list[dict[str, Any]]]:
        outputs = self._batch.step(self._actions)
        terminated, truncated = outputs.flags[TERMINATED], outputs.flags[TRUNCATED]
        dones = terminated | truncated
        infos = self._infos(outputs, {"TimeLimit.truncated": truncated & ~terminated})
        self._returns += outputs.rewards
        if self._batch.ended:
            self._finish_episodes(np.flatnonzero(dones), outputs, infos)
        if self.render_mode == "human":
            self.render()
        return self._batch.observations(outputs), outputs.rewards.astype(np.float32), dones, infos

    def action_masks(self) -> Array:
        """Which actions are legal now, as booleans, a row for each env."""
        return self._batch.masks()

    def close(self) -> None:
        pass

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self.envs[index], attr_name) for index in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        for index in self._get_indices(indices):
            setattr(self.envs[index], attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name != "action_masks":
            return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]
        return self._chosen(self.action_masks(), indices)

    def env_is_wrapped(self, wrapper_class: type[Any], indices: VecEnvIndices = None) -> list[bool]:
        """True for `Monitor`, whose `episode` entries this batch writes itself."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def _chosen(self, results: Any, indices: VecEnvIndices) -> list[Any]:
        return list(results) if indices is None else [results[index] for index in self._get_indices(indices)]

    def _infos(self, outputs: Outputs, more: Mapping[str, Array] = {}) -> list[dict[str, Any]]:
        columns = {**self._batch.infos(outputs), **more}
        masks = columns.pop("action_mask")
        # Most entries are False in most envs, so copying one dict and mending it beats building each.
        flags = {key: column for key, column in columns.items() if column.dtype == np.bool_}
        blank = dict.fromkeys(("action_mask", *columns), False)
        infos: list[dict[str, Any]] = [{**blank, "action_mask": mask} for mask in masks]
        for key, column in columns.items():
            if key in flags:
                for index in column.nonzero()[0].tolist():
                    infos[index][key] = True
            else:
                for info, value in zip(infos, column.tolist(), strict=True):
                    info[key] = value
        return infos

    def _finish_episodes(self, ended: Array, outputs: Outputs, infos: list[dict[str, Any]]) -> None:
        elapsed = round(time.time() - self._born, 6)
        returns, lengths = self._returns[ended].tolist(), self._batch.slots["steps"][ended].tolist()
        finals = self._batch.each_observation(outputs, ended)
        self._returns[ended] = 0
        restarted = self._batch.infos(self._batch.restart_ended(outputs))
        columns = {key: column[ended] for key, column in restarted.items()}
        rows = zip(
            *(column if column.ndim > 1 else column.tolist() for column in columns.values()), strict=True
        )
        for k, (index, row) in enumerate(zip(ended.tolist(), rows, strict=True)):
            infos[index]["terminal_observation"] = finals[k]
            infos[index]["episode"] = {"r": returns[k], "l": lengths[k], "t": elapsed}
            self.reset_infos[index] = dict(zip(columns, row, strict=True))


class GameVecEnv(WithStates, BatchVecEnv):
    """What `make_vec_env` gives."""

    _batch: Batch
    _slot_class = GameVecSlot

    def __init__(
        self, game: Game, n_envs: int, *, render_mode: str | None = "rgb_array", **settings: Any
    ) -> None:
        self.game = game
        self.max_steps = game.max_steps
        spec = gym.spec(game.id)
        self.spec = replace(spec, kwargs=spec.kwargs | game.options())
        self._renderer = Renderer()
        super().__init__(Batch(game, n_envs, **settings), checked_render_mode(render_mode))
        self.max_episode_steps = self._batch.max_episode_steps
        self.metadata = dict(METADATA)

    def get_states(self) -> States:
        """Copy every env's state, with what its episode has earned so far.

        Returns:
            One state for each env.

        Raises:
            gymnasium.error.ResetNeeded: The envs have not begun.
        """
        return self._batch.get_states(self._returns)

    def set_states(self, states: States, *, seeds: Seeds = None) -> tuple[Array, list[dict[str, Any]]]:
        """Put a state in every env, as the VectorEnv's `set_states` does.

        Args:
            states: One for each env. None may be at the end of its episode.
            seeds: An integer, or one for each env. They replace the states' random streams.

        Returns:
            The observations, and an info for each env.

        Raises:
            UsageError: The states or the seeds do not fit this batch. Nothing changes then.
        """
        outputs, self._returns[:] = self._batch.set_states(states, seeds, same_step=True)
        return self._batch.observations(outputs), self._infos(outputs)

    def get_images(self) -> Sequence[Array | None]:
        if self.render_mode != "rgb_array":
            raise UsageError(f"images need render_mode='rgb_array', and this env has {self.render_mode!r}")
        return self._renderer.render(self._batch, self)

    def close(self) -> None:
        self._renderer.close()

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name == "set_starts":
            if indices is not None:
                raise UsageError("the envs of a native batch share their starts; leave out indices")
            self.set_starts(*args, **kwargs)
            return [None] * self.num_envs
        if method_name == "render":
            return self._chosen(self._renderer.render(self._batch, self), indices)
        return super().env_method(method_name, *args, indices=indices, **kwargs)


class TableVecEnv(BatchVecEnv):
    """What `Table.make_vec_env` gives."""

    spec = None

    def __init__(self, model: Model, n_envs: int) -> None:
        super().__init__(TableBatch(model, n_envs), None)
