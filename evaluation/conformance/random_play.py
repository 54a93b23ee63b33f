"""Random play, recorded once for all the checks."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pargym.envs.batch import Batch
from pargym.envs.engine import Outputs
from pargym.envs.game import Game, Position
from pargym.errors import UsageError
from pargym.types import Array

_ENVS = 32
_STEPS = 200
_SHARE_OF_ANY_ACTION = 0.2  # the others are legal


class ConformanceError(UsageError, AssertionError):
    """A game does not keep the contract."""


def expect(holds: Any, problem: str) -> None:
    if not holds:
        raise ConformanceError(problem)


class Moment(NamedTuple):
    """A row for each env at each step."""

    cells: Array
    slots: Array
    compact: Array
    masks: Array

    def rows(self, chosen: Any) -> "Moment":
        return Moment(*(array[chosen] for array in self))


class Play(NamedTuple):
    """A row for each move."""

    before: Moment
    actions: Array
    rewards: Array
    after: Moment


class RandomPlay:
    def __init__(self, game: Game) -> None:
        self.game = game.replace(observation="compact")

    @cached_property
    def play(self) -> Play:
        batch, random = Batch(self.game, _ENVS), np.random.default_rng(0)
        outputs = batch.reset(0)
        before, actions, rewards, after = [], [], [], []
        for _ in range(_STEPS):
            expect(not batch.ended, "reset gave a position in which the game is already over")
            before.append(moment(batch, outputs))
            allowed = (outputs.masks != 0) | (random.random((_ENVS, 1)) < _SHARE_OF_ANY_ACTION)
            actions.append((allowed * (1 + random.random(allowed.shape))).argmax(axis=1))
            outputs = batch.step(actions[-1])
            rewards.append(outputs.rewards)
            after.append(moment(batch, outputs))
            outputs = batch.restart_ended(outputs)
        return Play(_joined(before), np.concatenate(actions), np.concatenate(rewards), _joined(after))

    @cached_property
    def seen(self) -> Moment:
        """Every position of `play`, the starts and the final ones too."""
        return _joined([self.play.before.rows(self.play.before.slots["steps"] == 0), self.play.after])

    def position(self, cells: Array, slot: Any) -> Position:
        return Position(cells, {name: int(slot[name]) for name in self.game.scalar_names})


def moment(batch: Batch, outputs: Outputs) -> Moment:
    return Moment(batch.cells.copy(), batch.slots.copy(), outputs.compact.copy(), outputs.masks.copy())


def _joined(moments: list[Moment]) -> Moment:
    return Moment(*map(np.concatenate, zip(*moments, strict=True)))
