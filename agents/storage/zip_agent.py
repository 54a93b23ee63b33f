"""A Stable-Baselines3 `.zip` as an agent."""

import pickle
from functools import cached_property
from pathlib import Path
from typing import Any

from pargym.agents.agent import Agent
from pargym.agents.sb3_zip import read_model, saw_normalized
from pargym.agents.storage.zoo_runs import statistics_path
from pargym.envs.game import Game
from pargym.errors import UsageError
from pargym.hints import Array


class ZipAgent(Agent):
    """`statistics` is the saved `VecNormalize` that the model trained under, if there was one.

    `known` says that it trained on `game`, which is otherwise only the game that it is to play.
    """

    def __init__(self, archive: bytes, game: Game, statistics: bytes | None, *, known: bool) -> None:
        super().__init__(game)
        self._archive, self._statistics = archive, statistics
        self.game = game if known else None
        self.kind = "values" if hasattr(self.model, "q_net") else "probabilities"
        seen, actions = self.model.observation_space, self.model.action_space
        encoding = game.encoding_of(seen)
        if encoding is None or getattr(actions, "n", None) != game.n_actions:
            cause = "" if known else "for another game or size, or "
            remedy = "" if known else "use the options it trained with, or "
            raise UsageError(
                f"the model is {cause}for a wrapper such as frame_stack: it has observations of shape "
                f"{seen.shape} and actions {actions}, and {game.id} has ({game.levels.sum()},) or "
                f"{game.levels.shape} and Discrete({game.n_actions}); {remedy}give a policy of your "
                "own that does the wrapper's work"
            )
        self._encoding = encoding
        if self._normalizer is None and saw_normalized(self.model):
            raise UsageError(
                "the model trained on normalised observations, and their statistics are missing; "
                f"put its saved VecNormalize beside the .zip, as {statistics_path(Path(), game)}"
            )

    @cached_property
    def model(self) -> Any:
        return read_model(self._archive)

    @cached_property
    def _normalizer(self) -> Any:
        return None if self._statistics is None else pickle.loads(self._statistics)

    def scores(self, compact: Array) -> Array:
        import torch

        policy = self.model.policy
        policy.set_training_mode(False)
        seen = self._playing.encode(compact, self._encoding)
        if self._normalizer is not None:
            seen = self._normalizer.normalize_obs(seen)
        observations, _ = policy.obs_to_tensor(seen)
        with torch.no_grad():
            if self.kind == "values":
                return policy.q_net(observations).numpy()
            return policy.get_distribution(observations).distribution.logits.numpy()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("model", "_normalizer")}
