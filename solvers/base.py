"""What all solvers share, and the one that every game has."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np

from pargym.compiling.bits import count_bits, lowest_bit, nth_bit
from pargym.compiling.decorators import inline, kernel
from pargym.envs.encoding import is_single
from pargym.envs.game import Game
from pargym.errors import UsageError
from pargym.randomness.streams import check_seed, pick
from pargym.tabular.mdp import TIE
from pargym.types import Array

G = TypeVar("G", bound=Game)


class Solver(ABC, Generic[G]):
    """A policy that sees only the observation, in either encoding, and remembers nothing."""

    name: ClassVar[str]
    samples: ClassVar[bool] = False

    def __init__(self, game: G, seed: int | None = None) -> None:
        self.game, self._played = game.in_full_view, game
        self.settings: dict[str, Any] = {}
        self._random = np.random.default_rng(None if seed is None else check_seed(seed))

    @classmethod
    def why_unsupported(cls, game: G) -> str | None:
        """Why this solver does not apply with the game's options, if it does not."""
        return None

    @classmethod
    def is_quick(cls, game: G) -> bool:
        """Whether a hundred episodes take no more than about a minute."""
        return game.step_work * (game.max_steps or 0) <= 5 * 10**7

    @abstractmethod
    def choose(self, compact: Array, noise: Array) -> Array:
        """An action for each checked observation. `noise` has a random word for each, if it `samples`."""

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[Array, Any]:
        """Stable-Baselines3's `predict`, for one observation or a batch. It ignores all else."""
        compact = self._read(observation)
        noise = self._random.bit_generator.random_raw(len(compact) * self.samples)
        return shaped_like(observation, self.choose(compact, noise)), None

    def at_step(self, steps: Array | int) -> Self:
        """The solver for positions after so many steps. Only one that plans for a step limit differs."""
        return self

    def plans_for(self, step_limit: int | None) -> bool:
        """Whether its play is the best within this step limit, however short that is."""
        return False

    def _read(self, observation: Any) -> Array:
        return self._played.position_in(observation)

    def __repr__(self) -> str:
        return f"<{self.label} solver of {self.game.id}>"

    @property
    def label(self) -> str:
        """The name and settings, as the command line takes them."""
        return ",".join([self.name, *(f"{key}={value}" for key, value in self.settings.items())])


class Verdicts(NamedTuple):
    regrets: Array
    best_actions: Array
    was_optimal: Array


class ExactSolver(Solver[G]):
    """Knows every action's true value, and plays the lowest of the best legal ones."""

    @abstractmethod
    def values(self, compact: Array) -> Array:
        """`action_values` for a checked batch."""

    def action_values(self, observation: Any) -> Array:
        """Each action's reward plus the best expected return after it, with no discount or step limit."""
        return shaped_like(observation, self.values(self._read(observation)))

    def choose(self, compact: Array, noise: Array) -> Array:
        return weigh(self.values(compact), self.game.masks(compact))[1]

    def judge(self, compact: Array, actions: Array) -> Verdicts:
        """Each action's regret. An illegal action is never optimal, even where it loses nothing."""
        return verdicts(self.values(compact), self.game.masks(compact), actions)


def verdicts(values: Array, masks: Array, actions: Array) -> Verdicts:
    """Judge an action in each position, from the true values of all of its actions."""
    (regrets, best_actions), taken = weigh(values, masks), (np.arange(len(values)), actions)
    return Verdicts(regrets[taken], best_actions, masks[taken] & (regrets[taken] == 0))


def weigh(values: Array, masks: Array) -> tuple[Array, Array]:
    """Every action's regret, and the lowest of the best legal actions, from the true values."""
    regrets, best_actions = np.empty(masks.shape), np.empty(len(masks), np.int64)
    _weigh(checked_values(values, masks.shape), masks, regrets, best_actions)
    return regrets, best_actions


def checked_values(values: Any, shape: tuple[int, ...]) -> Array:
    """A solver's values as compiled code takes them."""
    if np.shape(values) != shape:
        raise UsageError(f"an exact solver's values must have shape {shape}, not {np.shape(values)}")
    return np.ascontiguousarray(values, np.float64)


@inline
def highest(values: Array) -> float:
    top = values[0]
    for action in range(1, len(values)):
        top = values[action] if values[action] > top else top
    return top


@inline
def regret_of(value: float, top: float) -> float:
    return 0.0 if value >= top - TIE else top - value


@inline
def best_action(values: Array, top: float, legal: int) -> int:
    """The lowest of the best actions in the set `legal`, or 0 if there is none."""
    best = 0
    for action in range(len(values)):
        best |= (values[action] >= top - TIE) << action
    return lowest_bit(best & legal) if best & legal else 0


@inline
def _as_set(mask: Array) -> int:
    legal = 0
    for action in range(len(mask)):
        legal |= mask[action] << action
    return legal


@kernel(allocates=False)
def _weigh(values: Array, masks: Array, regrets: Array, best_actions: Array) -> None:
    for i in range(len(values)):
        top = highest(values[i])
        best_actions[i] = best_action(values[i], top, _as_set(masks[i]))
        for action in range(values.shape[1]):
            regrets[i, action] = regret_of(values[i, action], top)


class Random(Solver[Game]):
    """Uniform over the actions that are marked legal. Unlike other solvers, it knows only what is shown."""

    name = "random"
    samples = True

    def choose(self, compact: Array, noise: Array) -> Array:
        return self.among(self._played.masks(compact), noise)

    @property
    def sees_less_than_the_position(self) -> bool:
        """Whether the position's own masks would tell it more than it is shown."""
        return self._played.has_glimpses

    @staticmethod
    def among(masks: Array, noise: Array) -> Array:
        actions = np.empty(len(masks), np.int64)
        _choose_uniformly(masks, noise, actions)
        return actions

    def _read(self, observation: Any) -> Array:
        return self._played.compact(observation)


@kernel(name="random", allocates=False)
def _choose_uniformly(masks: Array, noise: Array, actions: Array) -> None:
    for i in range(len(masks)):
        legal = _as_set(masks[i])
        actions[i] = nth_bit(legal, pick(noise[i], count_bits(legal)))


def shaped_like(observation: Any, results: Array) -> Array:
    """Drop the batch axis if the observation had none."""
    return results[0, ...] if is_single(observation) else results
