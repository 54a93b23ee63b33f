"""An agent that trained in a table. It is its network's logits for each observation, and needs no torch."""

import reprlib
from functools import cached_property
from typing import Any, NoReturn

import gymnasium as gym
import numpy as np

from pargym.agents.agent import Agent
from pargym.envs.game import Game
from pargym.envs.sources.source import EnvSource
from pargym.errors import UsageError
from pargym.tabular.model import Model, Origin
from pargym.tabular.numbering import MISSING
from pargym.tabular.observations import Observations
from pargym.tabular.storage import digest
from pargym.types import Array


class TableAgent(Agent):
    """Of `table` it reads the observations and their masks."""

    kind = "probabilities"

    def __init__(self, table: Model, logits: Array) -> None:
        self.game, self._random = None, None
        self._table, self.logits = table, logits
        if logits.shape != (len(table.observations), table.actions.count):
            raise UsageError(f"the logits do not fit the table of {table.name}")

    @property
    def observation_space(self) -> gym.Space[Any]:
        return self._table.observation_space

    @property
    def action_space(self) -> gym.Space[Any]:
        return self._table.actions.space

    def scores(self, compact: Array) -> Array:
        return self.logits[compact]

    def for_game(self, game: Game) -> NoReturn:
        raise UsageError(
            f"this agent was trained on {self._table.name}, not {game.id}; train one for {game.id}"
        )

    def _change_of_env(self, source: EnvSource) -> tuple[str, str] | None:
        own = self._table
        if source.table is not None and digest(source.table) == digest(own):
            return None
        unlisted = Origin.of(source.id, source.env_kwargs, source.wrapper_names())
        then, now = _described(own.origin), _described(source.table.origin if source.table else unlisted)
        if then == now:
            return None if source.table is None else (then, "one of that name whose table differs")
        return then, now

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[Any, Any]:
        columns, state = super().predict(observation, state, episode_start, deterministic, action_masks)
        actions = self._table.actions
        if columns.ndim:
            return actions.batch(columns), state
        action = actions[columns.item()]
        return action if actions.is_compound else np.asarray(action), state

    def _masked_scores(
        self, observation: Any, state: Any, episode_start: Any, masks: Any
    ) -> tuple[Array, Any]:
        known, actions = self._table.observations, self._table.actions
        assert isinstance(known, Observations)
        batch = known.unbatched(observation)
        numbers = np.array(list(map(self._number, [observation] if batch is None else batch)), np.int64)
        if masks is None:
            legal = self._ever_legal[numbers]
        else:
            legal = np.asarray(masks, np.bool_).reshape(len(numbers), -1)
            if actions.is_compound:
                legal = np.array(list(map(actions.legal, legal)))
        scores = np.where(legal | ~legal.any(axis=1, keepdims=True), self.scores(numbers), -np.inf)
        return scores[0] if batch is None else scores, state

    def _number(self, observation: Any) -> int:
        if (number := self._table.observations.find(observation)) == MISSING:
            raise UsageError(
                f"the {self._table.name} that this agent trained in never shows the observation "
                f"{reprlib.repr(observation)}; play that env, or train an agent in this one"
            )
        return number

    @cached_property
    def _ever_legal(self) -> Array:
        """For each observation, the actions that some state in play that shows it allows."""
        table, legal = self._table, np.zeros(self.logits.shape, np.bool_)
        playing = ~table.states.terminal
        np.logical_or.at(legal, table.shown[playing], table.states.legal[playing])
        return legal


def _described(origin: Origin) -> str:
    env = " ".join([origin.name, *sorted(origin.options)])
    return f"{env} in {', '.join(origin.wrappers)}" if origin.wrappers else env
