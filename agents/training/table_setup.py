"""Training in a table: which envs have one, what the learner is shown of it, and what is refused."""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from pargym.agents.training import network_algorithm
from pargym.agents.training.learners import BaseSetup, Learner
from pargym.envs.sources.source import EnvSource, is_game, make_source
from pargym.envs.table.simulator import Simulator
from pargym.errors import UsageError
from pargym.listing.plain.stand_ins import sparing_generators
from pargym.listing.tabulating import tabulated
from pargym.tabular.actions import Actions
from pargym.tabular.mdp import Objective
from pargym.tabular.model import Model
from pargym.tabular.observations import Observations
from pargym.tabular.storage import digest, is_saved_table, load_model

# Where an env has no step limit, a training episode is cut after this many steps, or else this many for each
# state. A trap would otherwise hold ever more of the envs for good.
_FEWEST_STEPS, _STEPS_A_STATE = 1000, 4


def source_to_train(env: Any, env_kwargs: Mapping[str, Any] | None) -> EnvSource | None:
    """The source with its table, unless it is a game's. None where `env` is a game's id or env."""
    is_path = isinstance(env, os.PathLike)
    if is_path or (isinstance(env, str) and (env.endswith(".npz") or is_saved_table(env))):
        env = EnvSource.of(load_model(env))
    if is_game(env):
        return None
    with sparing_generators(env):
        source = make_source(env, env_kwargs)
    if source.game or source.listed_game:
        return source
    try:
        source = tabulated(source)
        assert source.table is not None
        Simulator.of(source.table).require_known_noise()
        digest(source.table)  # It refuses what a run's folder could not hold.
    except UsageError as error:
        raise UsageError(
            f"{error}. train learns in an env's table; without one, train in a loop of your own, and let "
            "pargym.Tracker draw its curve"
        ) from error.__cause__
    return source


@dataclass(frozen=True)
class TableSetup(BaseSetup):
    """The table simulates and grades. The learner sees only observations, masks and rewards."""

    table: Model
    env_kwargs: Mapping[str, Any]
    algo: str
    hyperparams: Mapping[str, Any]
    seed: int
    device: str | None
    threads: int | None

    @cached_property
    def played(self) -> Model:
        """The table as the learner plays it: an observation is its number, and an action is its column."""
        table, numbers = self.table, Observations()
        for number in range(len(table.observations)):
            numbers.add(number)
        return replace(
            table,
            states=replace(table.states, legal=table.actions.as_masked(table.states.legal)),
            observations=numbers,
            observation_space=spaces.MultiDiscrete([len(numbers)]),
            actions=Actions(spaces.Discrete(table.actions.count)),
            max_steps=table.max_steps or self._cut,
        )

    @cached_property
    def objective(self) -> Objective:
        """What the curve measures: the plain return, or where par's has no bound, the discounted one."""
        table = self.table
        try:
            if np.isfinite(table.optimum(table.objective()).mean()):
                return table.objective()
        except UsageError:
            if self.hyperparams["gamma"] == 1:
                raise
        return table.objective(self.hyperparams["gamma"])

    def identity(self) -> dict[str, Any]:
        return {
            "env": self.table.name,
            "env_kwargs": dict(self.env_kwargs),
            "table": digest(self.table),
            "curve_gamma": self.objective.gamma,
        }

    def check(self) -> None:
        network_algorithm.check_torch(self)
        network_algorithm.check_memory(self, "n_steps", 64 + 4 * self.table.actions.count)
        played, limit = self.played, self.table.max_steps or np.inf
        unlisted = np.isnan(played.states.rewards)
        # Where the listing stopped at the step limit, no move of a state was listed, and none is made.
        unlisted &= ~unlisted.all(axis=1, keepdims=True) | np.isinf(limit)
        if (unlisted & (played.states.legal | (self.algo == "ppo"))).any():
            raise UsageError(
                f"{self.algo} would take masked actions whose outcomes the table of {played.name} does not "
                "list; use maskable-ppo, and give compound actions a mask for each part"
            )

    def uses(self) -> list[str]:
        inputs = "outputs of its own for each observation that the table lists"
        return [inputs, *network_algorithm.aids(self)]

    def start(self, steps: int, checkpoint: Path | None) -> AbstractContextManager[Learner]:
        from pargym.agents.training.sb3 import learning
        from pargym.agents.training.table_learner import TableLearner

        return learning(TableLearner, self, steps, checkpoint)

    def training_changes(self) -> str:
        return "" if self.table.max_steps else f"with episodes cut at {self._cut:,} steps"

    @property
    def _cut(self) -> int:
        return max(_FEWEST_STEPS, _STEPS_A_STATE * len(self.table.shown))
