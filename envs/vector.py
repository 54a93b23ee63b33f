"""The native Gymnasium VectorEnv."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from pargym.envs.base_batch import BaseBatch, Seeds
from pargym.envs.batch import Batch
from pargym.envs.engine import TERMINATED, TRUNCATED, Outputs
from pargym.envs.lookup import make_game
from pargym.envs.planning import WithStates
from pargym.envs.rendering import METADATA, Renderer, checked_render_mode
from pargym.envs.seeding import Seeded
from pargym.envs.states import States
from pargym.errors import invalid, is_integer
from pargym.types import Array


class BatchVectorEnv(Seeded, VectorEnv):
    """Gymnasium's conventions, for a game's batch or a table's. `make_batch` takes `autoreset`."""

    _batch: BaseBatch

    def __init__(self, make_batch: Callable[..., BaseBatch], autoreset_mode: AutoresetMode | str) -> None:
        self.autoreset_mode = _checked_mode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self._batch = make_batch(autoreset=self.autoreset_mode is AutoresetMode.NEXT_STEP)
        self.num_envs = self._batch.size
        self.single_observation_space, self.single_action_space = self._batch.spaces()
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._everyone = np.ones(self.num_envs, np.bool_)
        self._seed_afresh()

    def __len__(self) -> int:
        return self.num_envs

    @cached_property
    def observation_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        """Made when asked for: its bounds take twice the memory of the observations themselves."""
        return batch_space(self.single_observation_space, self.num_envs)

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        chosen = self._reset_mask(options)
        outputs = self._batch.reset(seed, options, chosen)
        if is_integer(seed):
            super().reset(seed=int(seed))  # type: ignore[arg-type]
        elif seed is not None and (given := [int(each) for each in seed if each is not None]):  # type: ignore[union-attr]
            self._np_random, self._np_random_seed = np.random.default_rng(given[0]), -1
        if self.render_mode == "human":
            self.render()
        return self._batch.observations(outputs), self._infos(outputs, chosen)

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        outputs = self._batch.step(actions)
        terminated, truncated = outputs.flags[TERMINATED], outputs.flags[TRUNCATED]
        if self.autoreset_mode is AutoresetMode.SAME_STEP and self._batch.ended:
            infos = self._finals(outputs, terminated | truncated)
            infos |= self._infos(self._batch.restart_ended(outputs), self._everyone)
        else:
            infos = self._infos(outputs, self._everyone)
        if self.render_mode == "human":
            self.render()
        return self._batch.observations(outputs), outputs.rewards, terminated, truncated, infos

    def action_masks(self) -> Array:
        """Which actions are legal now, as booleans, a row for each env."""
        return self._batch.masks()

    def _reseed(self, seed: int) -> None:
        self._batch.reseed(seed)

    def _infos(self, outputs: Outputs, present: Array) -> dict[str, Any]:
        infos = self._batch.infos(outputs)
        return infos | {f"_{key}": present.copy() for key in infos}

    def _finals(self, outputs: Outputs, ended: Array) -> dict[str, Any]:
        final_obs = np.full(self.num_envs, None, object)
        rows = np.flatnonzero(ended)
        finals = self._batch.each_observation(outputs, rows)
        for index, observation in zip(rows.tolist(), finals, strict=True):
            final_obs[index] = observation
        return {
            "final_obs": final_obs,
            "_final_obs": ended,
            "final_info": self._infos(outputs, ended),
            "_final_info": ended.copy(),
        }

    def _reset_mask(self, options: dict[str, Any] | None) -> Array:
        if not isinstance(options, dict) or "reset_mask" not in options:
            return self._everyone
        mask = np.asarray(options["reset_mask"])
        if mask.shape != (self.num_envs,) or mask.dtype != np.bool_:
            raise invalid("reset_mask", options["reset_mask"], f"an array of {self.num_envs} booleans")
        return mask


class GameVectorEnv(WithStates, BatchVectorEnv):
    """What `gym.make_vec` gives for every pargym id. Stored datasets name this class too."""

    metadata = METADATA
    _batch: Batch

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        num_threads: int | None = None,
        render_mode: str | None = None,
        disable_env_checker: bool | None = None,  # make_vec passes it on, though a batch has no checker
        **options: Any,
    ) -> None:
        self.game = make_game(game, options)
        self._renderer = Renderer()
        self.render_mode = checked_render_mode(render_mode)
        settings: Any = {"max_episode_steps": max_episode_steps, "num_threads": num_threads}
        super().__init__(partial(Batch, self.game, num_envs, **settings), autoreset_mode)
        self.num_threads = self._batch.num_threads
        self.max_episode_steps = self._batch.max_episode_steps

    @property
    def max_steps(self) -> int | None:
        return self.game.max_steps

    def set_states(self, states: States, *, seeds: Seeds = None) -> tuple[Array, dict[str, Any]]:
        """Put a state in every env. No `reset` is needed first.

        A state whose episode is over stays so: the next step resets that env, or is refused where automatic
        resets are disabled.

        Args:
            states: One for each env, from `get_states` or `states_of` of a batch with the same options.
            seeds: An integer, or one for each env, as `reset` takes. They replace the states' random streams,
                so that a planner cannot see what chance will bring.

        Returns:
            The observations and the infos, as `reset` gives them.

        Raises:
            UsageError: The states are damaged, too few or too many, or from another game or other options;
                or one has ended, in a batch that resets in the same step. Nothing changes then.
        """
        same_step = self.autoreset_mode is AutoresetMode.SAME_STEP
        outputs, _ = self._batch.set_states(states, seeds, same_step=same_step)
        return self._batch.observations(outputs), self._infos(outputs, self._everyone)

    def render(self) -> Any:
        return self._renderer.render(self._batch, self)

    def close(self, **kwargs: Any) -> None:
        # Not in close_extras, which runs only once: a reset opens the window again.
        if hasattr(self, "_renderer"):  # Gymnasium 1.2 also closes an env whose options were refused
            self._renderer.close()
        super().close(**kwargs)


def _checked_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        allowed = ", ".join(repr(known.value) for known in AutoresetMode)
        raise invalid("autoreset_mode", mode, f"an AutoresetMode or one of {allowed}") from None
