"""What a method is given."""

from __future__ import annotations

import zlib
from copy import deepcopy
from typing import TYPE_CHECKING, Any

import gymnasium as gym
from gymnasium.vector import AutoresetMode, VectorEnv

from pargym.agents.training.points import Point
from pargym.agents.training.validation import Validator
from pargym.envs.game import Game
from pargym.envs.lookup import make_game
from pargym.errors import ArgumentError, integer, invalid
from pargym.evaluation.benchmarking.budget import Budget
from pargym.evaluation.benchmarking.envs import TaskEnv, TaskVectorEnv
from pargym.evaluation.benchmarking.suites import MeasuredTask
from pargym.evaluation.tracking.tracker import measured

if TYPE_CHECKING:
    from stable_baselines3.common.callbacks import BaseCallback
    from stable_baselines3.common.vec_env import VecEnv

CURVE_EPISODES = 32  # few, so that a curve costs little beside the training
CURVE_POINTS = 8


class Task:
    """One problem of a suite, for one run of a method. `benchmark` makes it.

    The steps of all the envs that it makes count against one budget. Whatever seed they are given is mixed
    with the run's, so that no two runs train on the same random streams, and none on those of the final
    score. They refuse given positions, states and starts.

    Attributes:
        name: Its name in the suite.
        skill: What it tests.
        env: The game's id.
        env_kwargs: The game's options. Where the game has a split, they name the training one.
        steps: The budget of env steps. A run that passes it by more than 5% has no score.
        observation: The form of observation that the latest env was made with. A policy that has no
            `observation_space`, such as a function, is shown this form.
    """

    def __init__(self, spec: MeasuredTask, seed: int, budget: Budget) -> None:
        self.name, self.skill, self.env, self.steps = spec.name, spec.skill, spec.env, spec.steps
        self.env_kwargs = deepcopy(spec.env_kwargs)
        self._game = make_game(spec.env, spec.env_kwargs)
        self._budget, self._salt = budget, zlib.crc32(spec.name.encode()) << 32 | seed
        self._points: list[Point] = []
        self._curve_means = spec.curve_means

    def __repr__(self) -> str:
        return f"<Task {self.name}: {self.env} {self.env_kwargs}, {self.steps:,} steps>"

    @property
    def observation(self) -> str:
        return self._game.observation

    @property
    def steps_taken(self) -> int:
        """The steps that all the task's envs have taken so far, not counting next-step resets."""
        return self._budget.spent

    @property
    def points(self) -> list[Point]:
        """The learning curve so far."""
        return list(self._points)

    def make(
        self, *, observation: str = "onehot", autoreset_mode: Any = AutoresetMode.DISABLED, **refused: Any
    ) -> gym.Env[Any, Any]:
        """Make one Gymnasium env to train in.

        Args:
            observation: The form of its observations.
            autoreset_mode: Only `AutoresetMode.DISABLED`, since a single env is reset by its user.
            **refused: Any other option would change the task.

        Raises:
            UsageError: Another option was given.
        """
        _require_mode("make", autoreset_mode, AutoresetMode.DISABLED)
        return TaskEnv(self._training_game(observation, refused), self._budget, self._salt)

    def make_vec(
        self,
        num_envs: int = 1,
        *,
        observation: str = "onehot",
        autoreset_mode: Any = AutoresetMode.NEXT_STEP,
        **refused: Any,
    ) -> VectorEnv[Any, Any, Any]:
        """Make a Gymnasium `VectorEnv` to train in.

        Args:
            num_envs: How many envs it holds.
            observation: The form of its observations.
            autoreset_mode: Any of Gymnasium's. A step that only resets an env is not counted.
            **refused: Any other option would change the task.

        Raises:
            UsageError: Another option was given.
        """
        game = self._training_game(observation, refused)
        return TaskVectorEnv(game, num_envs, self._budget, self._salt, autoreset_mode=autoreset_mode)

    def make_vec_env(
        self,
        n_envs: int = 1,
        *,
        observation: str = "onehot",
        autoreset_mode: Any = AutoresetMode.SAME_STEP,
        **refused: Any,
    ) -> VecEnv:
        """Make a Stable-Baselines3 `VecEnv` to train in.

        Args:
            n_envs: How many envs it holds.
            observation: The form of its observations.
            autoreset_mode: Only `AutoresetMode.SAME_STEP`, which is how every `VecEnv` resets.
            **refused: Any other option would change the task.

        Raises:
            UsageError: Another option was given.
        """
        from pargym.evaluation.benchmarking.vec_env import TaskVecEnv

        _require_mode("make_vec_env", autoreset_mode, AutoresetMode.SAME_STEP)
        return TaskVecEnv(
            self._training_game(observation, refused), integer("n_envs", n_envs, 1), self._budget, self._salt
        )

    def record(self, policy: Any) -> Point:
        """Add a point to the run's learning curve, at the steps taken so far.

        The policy plays 32 validation episodes, which cost nothing from the budget.

        Args:
            policy: Anything that `compare` takes.

        Returns:
            The point, with `step`, `mean`, `score`, `success` and `regret`.
        """
        validator = Validator(self._game, CURVE_EPISODES, known=self._curve_means)
        self._points.append(measured(validator, policy, self.steps_taken))
        return self._points[-1]

    def callback(self, every: int | None = None) -> BaseCallback:
        """Make a Stable-Baselines3 callback that calls `record` as the model learns.

        Args:
            every: The steps between points. By default, an eighth of the budget.
        """
        from pargym.evaluation.tracking.callback import TrackerCallback

        every = self.steps // CURVE_POINTS if every is None else every
        return TrackerCallback(lambda policy, _step: self.record(policy), every)

    def _training_game(self, observation: str, refused: dict[str, Any]) -> Game:
        if refused:
            raise ArgumentError(
                f"a task's envs take only observation= and autoreset_mode=, got {', '.join(refused)}; "
                "the game's options are part of the task"
            )
        self._game = self._game.replace(observation=observation)
        return self._game


def _require_mode(maker: str, given: Any, only: AutoresetMode) -> None:
    if given not in (only, only.value):
        raise invalid(f"autoreset_mode of {maker}()", given, f"{only.value!r}; make_vec() takes any")
