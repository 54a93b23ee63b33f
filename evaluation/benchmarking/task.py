"""What a method is given."""

from __future__ import annotations

import zlib
from copy import deepcopy
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import TYPE_CHECKING, Any

import gymnasium as gym
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv

from pargym.agents.training.points import Point
from pargym.envs.game import Game
from pargym.envs.table.interfaces import TableVectorEnv
from pargym.envs.vector import GameVectorEnv
from pargym.errors import ArgumentError, integer, invalid, one_of
from pargym.evaluation.benchmarking.budget import Budget, UncountedLearningError
from pargym.evaluation.benchmarking.envs import TaskEnv, TaskWrapper, as_tasks_own
from pargym.evaluation.benchmarking.scoring import Problem
from pargym.rollouts.scale import Scale

if TYPE_CHECKING:
    from stable_baselines3.common.callbacks import BaseCallback
    from stable_baselines3.common.vec_env import VecEnv

CURVE_POINTS = 8


class Task:
    """One problem of a suite, for one run of a method. `benchmark` makes it.

    The steps of all the envs that it makes count against one budget. Whatever seed they are given is mixed
    with the run's, so that no two runs train on the same random streams, and none on those of the final
    score. They refuse given positions, states and starts, and `tabulate` refuses them.

    Attributes:
        name: Its name in the suite.
        skill: What it tests.
        env: The env's id.
        env_kwargs: The env's options. Where it has a split, they name the training one.
        steps: The budget of env steps. A run that passes it by more than 5% has no score.
        observation: The form of observation that the latest env was made with. A policy that has no
            `observation_space`, such as a function, is shown this form. It is None for an env that is not
            one of our games or has wrappers, which gives its own observations whatever form is asked for.
    """

    def __init__(self, problem: Problem, seed: int, budget: Budget) -> None:
        spec, source = problem.spec, problem.training
        self.name, self.skill, self.env, self.steps = spec.name, spec.skill, source.id, spec.steps
        self.env_kwargs = deepcopy(spec.env_kwargs)
        self._problem, self._game = problem, source.game if source.is_native else None
        self._seed, self._table = seed, source.table if source.is_only_a_table else None
        self._budget, self._salt = budget, zlib.crc32(ascii(spec.name)[1:-1].encode()) << 32 | seed
        self._points, self._notes, self._made = list[Point](), list[str](), 0
        self._refusal: UncountedLearningError | None = None

    def __repr__(self) -> str:
        return f"<Task {self.name}: {self.env} {self.env_kwargs}, {self.steps:,} steps>"

    @property
    def observation(self) -> str | None:
        return self._game.observation if self._game else None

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
        game, budget = self._training("make()", observation, refused)
        return TaskEnv(game, budget, self._salt) if game else self._wrapped(budget)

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
        num_envs = integer("num_envs", num_envs, 1)
        game, budget = self._training(f"make_vec({num_envs})", observation, refused)
        envs: VectorEnv[Any, Any, Any]
        if game:
            envs = GameVectorEnv(game.id, num_envs, autoreset_mode=autoreset_mode, **game.options())
        elif self._table:
            envs = TableVectorEnv(self._table, num_envs, autoreset_mode)
        else:
            return SyncVectorEnv([partial(self._wrapped, budget)] * num_envs, autoreset_mode=autoreset_mode)
        return as_tasks_own(envs, budget, self._salt)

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
        from pargym.agents.vec_env import GameVecEnv, TableVecEnv
        from pargym.evaluation.benchmarking.vec_env import separate_envs

        _require_mode("make_vec_env", autoreset_mode, AutoresetMode.SAME_STEP)
        n_envs = integer("n_envs", n_envs, 1)
        game, budget = self._training(f"make_vec_env({n_envs})", observation, refused)
        if game:
            return as_tasks_own(GameVecEnv(game, n_envs), budget, self._salt)
        if self._table:
            return as_tasks_own(TableVecEnv(self._table, n_envs), budget, self._salt)
        return separate_envs(partial(self._wrapped, budget), n_envs)

    def record(self, policy: Any) -> Point:
        """Add a point to the run's learning curve, at the steps taken so far.

        The policy plays 32 validation episodes, which cost nothing from the budget. So they teach
        nothing: what the policy changes in an episode is undone after it.

        Args:
            policy: Anything that `compare` takes.

        Returns:
            The point, with `step`, `mean`, `score`, `success` and `regret`.
        """
        scale = Scale.of(self._problem.spec.curve_means)
        try:
            _, figures, values = self._problem.validation.evaluate(
                policy, self.observation, run=self._seed, scale=scale
            )
        except UncountedLearningError as error:
            self._refusal = error
            raise
        score = scale.score(fmean(values)) if scale and not figures.unscored else None
        self._points.append(Point(self.steps_taken, figures.mean, score, figures.success, figures.regret))
        return self._points[-1]

    def callback(self, every: int | None = None, *, policy: Any = None) -> BaseCallback:
        """Make a Stable-Baselines3 callback that calls `record` as the model learns.

        It also ends the learning just before a step would pass the budget by 5%, as a long rollout can.

        Args:
            every: The steps between points. By default, an eighth of the budget.
            policy: What to record in place of the model, such as a `Policy` that holds it and has wrappers.
        """
        from pargym.evaluation.benchmarking.vec_env import TaskCallback

        every = max(1, self.steps // CURVE_POINTS) if every is None else every
        record = self.record if policy is None else lambda _model: self.record(policy)
        return TaskCallback(record, every, self._budget, self._notes)

    def _training(self, call: str, observation: str, refused: dict[str, Any]) -> tuple[Game | None, Budget]:
        if refused:
            raise ArgumentError(
                f"a task's envs take only observation= and autoreset_mode=, got {', '.join(refused)}; "
                "the env's options are part of the task"
            )
        if self._game:
            self._game = self._game.replace(observation=observation)
        else:
            one_of("observation", observation, ("onehot", "compact"))
        return self._game, replace(self._budget, spender=call)

    def _wrapped(self, budget: Budget) -> TaskWrapper:
        self._made += 1
        return TaskWrapper(self._problem.training.make(), budget, self._salt, self._made)


def _require_mode(maker: str, given: Any, only: AutoresetMode) -> None:
    if given not in (only, only.value):
        raise invalid(f"autoreset_mode of {maker}()", given, f"{only.value!r}; make_vec() takes any")
