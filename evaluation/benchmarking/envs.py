"""A task's Gymnasium envs: the usual ones, but counted, seeded apart, and kept to the game's own starts."""

from typing import Any, NoReturn

import numpy as np

from pargym.envs.batch import Batch, Options
from pargym.envs.game import Game
from pargym.envs.single import GameEnv
from pargym.envs.vector import GameVectorEnv
from pargym.errors import UsageError
from pargym.evaluation.benchmarking.budget import Budget
from pargym.randomness.seeds import TRAINING_SEED
from pargym.randomness.streams import hashed
from pargym.types import Array


class TaskBatch(Batch):
    """Takes the place of a new env's batch. Every way to seed an env or to place it passes through here."""

    def __init__(self, batch: Batch, salt: int) -> None:
        vars(self).update(vars(batch))
        self._salt = salt

    def _refuse(self, *_args: Any, **_kwargs: Any) -> NoReturn:
        """Choosing where an episode starts would make the task an easier one."""
        raise UsageError("a task's episodes begin at the game's own starts: no position, state or starts")

    restore = set_states = set_starts = _refuse

    def _given_position(self, options: Options) -> None:
        if super()._given_position(options) is not None:
            self._refuse()

    def _streams(self, seeds: Any) -> tuple[Any, Array]:
        """The streams of training seeds, which no evaluation uses. They differ from run to run."""
        seeded, words = super()._streams(seeds)
        return seeded, hashed(hashed(words, self._salt) | np.uint64(TRAINING_SEED))


class TaskEnv(GameEnv):
    """What `Task.make` gives."""

    def __init__(self, game: Game, budget: Budget, salt: int) -> None:
        super().__init__(game.id, **game.options())
        self._budget, self._batch = budget, TaskBatch(self._batch, salt)
        self._seed_afresh()
        self._bind()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        result = super().step(action)
        self._budget.spend(1)
        return result


class TaskVectorEnv(GameVectorEnv):
    """What `Task.make_vec` gives."""

    def __init__(self, game: Game, num_envs: int, budget: Budget, salt: int, **settings: Any) -> None:
        super().__init__(game.id, num_envs, **settings, **game.options())
        self._budget, self._batch = budget, TaskBatch(self._batch, salt)
        self._seed_afresh()

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        moving = self.num_envs - self._batch.ended  # the others spend this step on their reset
        result = super().step(actions)
        self._budget.spend(moving)
        return result
