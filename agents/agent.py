"""What every trained agent does: take any form of observation, apply the masks, and choose."""

import copy
from abc import abstractmethod
from typing import Any, Literal, Self

import gymnasium as gym
import numpy as np
from scipy.special import softmax

from pargym.envs.encoding import is_single
from pargym.envs.game import Game
from pargym.envs.lookup import same_spaces
from pargym.errors import UsageError
from pargym.policies.sb3.introspection import certain_of_best
from pargym.randomness.streams import check_seed
from pargym.types import Array, StochasticPolicy

Kind = Literal["probabilities", "values"]


class Agent(StochasticPolicy):
    """A trained policy, with Stable-Baselines3's `predict`.

    `game` is the game that it trained on, or None where that is not known.
    """

    kind: Kind

    def __init__(self, game: Game) -> None:
        self.game: Game | None = game
        self._playing = game
        self._random: np.random.Generator | None = None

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

    @property
    def action_space(self) -> gym.Space[Any]:
        """The game's actions."""
        return gym.spaces.Discrete(self._playing.n_actions)

    def for_game(self, game: Game) -> Self:
        """This agent under `game`'s masks. A game with other spaces is refused."""
        own = self._playing
        if game.id != own.id:
            raise UsageError(f"this agent was trained on {own.id}, not {game.id}; train one for {game.id}")
        if not same_spaces(game, own):
            wanted, had = game.options(), own.options()
            sizes = ", ".join(
                f"{name}={had.get(name, getattr(own, name))}"
                for name in had | wanted
                if wanted.get(name) != had.get(name) and name not in ("observation", "max_steps")
            )
            raise UsageError(
                f"this agent was trained on another size of {own.id} ({sizes}); use that, or train a new one"
            )
        agent = copy.copy(self)
        agent._playing = game
        return agent

    def _change_of_env(self, source: Any) -> tuple[str, str] | None:
        """The env that it trained in and an `EnvSource`'s, in words, if they differ and are not games."""
        return None

    def set_random_seed(self, seed: int | None = None) -> None:
        """Seed the agent's sampling. Until then it draws from NumPy's global generator.

        Args:
            seed: The seed. None changes nothing, as in Stable-Baselines3.
        """
        if seed is not None:
            self._random = np.random.default_rng(check_seed(seed))

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[Array, Any]:
        """Choose a legal action for one observation, or for each in a batch.

        Args:
            observation: In any of the game's forms.
            state: A recurrent model's state, from the last call.
            episode_start: For a recurrent model, which episodes have just begun.
            deterministic: Whether to take the likeliest action, and not sample one. An agent that learnt
                values always takes the best.
            action_masks: The actions to choose from. By default, those that the rules allow.

        Returns:
            The actions, and the next state.
        """
        scores, state = self._masked_scores(observation, state, episode_start, action_masks)
        if not deterministic and self.kind == "probabilities":
            scores = scores + (self._random or np.random).gumbel(size=scores.shape)  # its argmax is a sample
        return np.asarray(scores.argmax(axis=-1)), state

    def preferences(self, observation: Any) -> tuple[Kind, Array]:
        """Say what the agent thinks of each action.

        Args:
            observation: One observation or a batch.

        Returns:
            `"probabilities"` or `"values"`, and those. An illegal action has 0 or minus infinity.
        """
        scores, _ = self._masked_scores(observation, None, None, None)
        return self.kind, softmax(scores, axis=-1) if self.kind == "probabilities" else scores

    def action_probabilities(
        self, observation: Any, state: Any = None, episode_start: Any = None, action_masks: Any = None
    ) -> tuple[Array, Any]:
        """Give the chances with which `predict` samples, and the next state. The arguments are its own."""
        scores, state = self._masked_scores(observation, state, episode_start, action_masks)
        sampled = self.kind == "probabilities"
        return softmax(scores.astype(np.float64), axis=-1) if sampled else certain_of_best(scores), state

    def _scores_and_state(self, compact: Array, state: Any, episode_start: Any) -> tuple[Array, Any]:
        return self.scores(compact), state

    def _masked_scores(
        self, observation: Any, state: Any, episode_start: Any, masks: Any
    ) -> tuple[Array, Any]:
        compact = self._playing.compact(observation)
        scores, state = self._scores_and_state(compact, state, episode_start)
        if masks is None:
            legal = self._playing.masks(compact)
        else:  # with none allowed, all are, as in MaskablePPO
            legal = np.asarray(masks, np.bool_).reshape(scores.shape)
            legal = legal | ~legal.any(axis=1, keepdims=True)
        scores = np.where(legal, scores, -np.inf)
        return scores[0] if is_single(observation) else scores, state
