"""What all solvers share, and the one that every game has."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np

from pargym.bits import nth_bit
from pargym.compiler import kernel
from pargym.envs.game import Game
from pargym.hints import Array
from pargym.streams import check_seed, pick

G = TypeVar("G", bound=Game)

# Expected scores are sums of floats, so two equally good moves can differ by their rounding.
_TIE = 1e-9


class Solver(ABC, Generic[G]):
    """A policy that sees only the observation, in either encoding, and remembers nothing."""

    name: ClassVar[str]
    samples: ClassVar[bool] = False

    def __init__(self, game: G, seed: int | None = None) -> None:
        self.game = game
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
    ) -> tuple[Array, None]:
        """Stable-Baselines3's `predict`, for one observation or a batch. It ignores all else."""
        compact = self.game.compact(observation)
        noise = self._random.bit_generator.random_raw(len(compact) * self.samples)
        return shaped_like(observation, self.choose(compact, noise)), None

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
        return shaped_like(observation, self.values(self.game.compact(observation)))

    def choose(self, compact: Array, noise: Array) -> Array:
        return self._best(compact, self.values(compact)).argmax(axis=1)

    def judge(self, compact: Array, actions: Array) -> Verdicts:
        """Each action's regret. An illegal action is never optimal, even where it loses nothing."""
        values, rows = self.values(compact), np.arange(len(compact))
        best = self._best(compact, values)
        was_optimal = best[rows, actions]
        regrets = np.where(was_optimal, 0.0, values.max(axis=1) - values[rows, actions])
        return Verdicts(regrets, best.argmax(axis=1), was_optimal)

    def _best(self, compact: Array, values: Array) -> Array:
        return self.game.masks(compact) & (values >= values.max(axis=1, keepdims=True) - _TIE)


class Random(Solver[Game]):
    """Uniform over the legal actions."""

    name = "random"
    samples = True

    def choose(self, compact: Array, noise: Array) -> Array:
        actions = np.empty(len(compact), np.int64)
        _choose_uniformly(self.game.masks(compact), noise, actions)
        return actions


@kernel(name="random", allocates=False)
def _choose_uniformly(masks: Array, noise: Array, actions: Array) -> None:
    for i in range(len(masks)):
        legal = count = 0
        for action in range(masks.shape[1]):
            legal |= masks[i, action] << action
            count += masks[i, action]
        actions[i] = nth_bit(legal, pick(noise[i], count))


def shaped_like(observation: Any, results: Array) -> Array:
    """Drop the batch axis if the observation had none."""
    return results if np.ndim(observation) == 2 else results[0, ...]
