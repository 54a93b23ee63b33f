"""What every trained agent does: take any form of observation, apply the masks, and choose."""

import copy
from abc import ABC, abstractmethod
from typing import Any, Literal, Self

import gymnasium as gym
import numpy as np
from scipy.special import softmax

from pargym.envs.encoding import is_single
from pargym.envs.game import Game
from pargym.errors import UsageError
from pargym.hints import Array

Kind = Literal["probabilities", "values"]


def same_spaces(one: Game, other: Game) -> bool:
    """A 2x3 board and a 3x2 one have equal Gymnasium spaces, but their entries are other cells."""
    alike = (one.n_actions, one.grid) == (other.n_actions, other.grid)
    return alike and np.array_equal(one.levels, other.levels)


class Agent(ABC):
    """A trained policy, with Stable-Baselines3's `predict`.

    `game` is the game that it trained on, or None where that is not known.
    """

    kind: Kind

    def __init__(self, game: Game) -> None:
        self.game: Game | None = game
        self._playing = game
        self._random = np.random.default_rng()

    @abstractmethod
    def scores(self, compact: Array) -> Array:
        """Each action's logit or value, as `kind` says, for a batch of compact observations."""

    @property
    def model(self) -> Any:
        """The Stable-Baselines3 object, where there is one."""
        return None

    @property
    def observation_space(self) -> gym.Space[Any]:
        """The encoding that costs least. `predict` takes the others too."""
        return gym.spaces.MultiDiscrete(self._playing.levels)

    def for_game(self, game: Game) -> Self:
        """This agent under `game`'s masks. A game with other spaces is refused."""
        own = self._playing
        if game.id != own.id:
            raise UsageError(f"this agent was trained on {own.id}, not {game.id}; train one for {game.id}")
        if not same_spaces(game, own):
            wanted = game.options()
            sizes = ", ".join(
                f"{name}={value}"
                for name, value in own.options().items()
                if wanted[name] != value and name not in ("observation", "max_steps")
            )
            raise UsageError(
                f"this agent was trained on another size of {own.id} ({sizes}); use that, or train a new one"
            )
        agent = copy.copy(self)
        agent._playing = game
        return agent

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[Array, Any]:
        """A legal action for each observation. An agent that learnt values always takes the best."""
        scores = self._masked_scores(observation, action_masks)
        if not deterministic and self.kind == "probabilities":
            scores = scores + self._random.gumbel(size=scores.shape)  # its argmax samples the softmax
        return np.asarray(scores.argmax(axis=-1)), state

    def preferences(self, observation: Any) -> tuple[Kind, Array]:
        """Each action's probability or value. An illegal action has 0 or minus infinity."""
        scores = self._masked_scores(observation, None)
        return self.kind, softmax(scores, axis=-1) if self.kind == "probabilities" else scores

    def _masked_scores(self, observation: Any, masks: Any) -> Array:
        compact = self._playing.compact(observation)
        scores = self.scores(compact)
        legal = self._playing.masks(compact) if masks is None else np.reshape(masks, scores.shape)
        scores = np.where(legal, scores, -np.inf)
        return scores[0] if is_single(observation) else scores
