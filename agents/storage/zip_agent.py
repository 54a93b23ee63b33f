"""A Stable-Baselines3 `.zip`, with what the RL Zoo recorded beside it, and as an agent."""

from pathlib import Path
from typing import Any

import numpy as np

from pargym.agents.agent import Agent, Kind
from pargym.agents.storage import zoo_runs
from pargym.agents.storage.runs import reading
from pargym.envs.game import Game
from pargym.errors import UsageError
from pargym.policies.sb3 import introspection
from pargym.policies.sb3.normalization import read_statistics, require_plain_inputs, saw_normalized
from pargym.policies.sb3.zip_model import UnloadableError, ZipModel
from pargym.types import Array


def read_zip(path: Path, env_id: str, game: Game | None, normalize: Any = None) -> ZipModel:
    """The model in a file, to play `env_id`, which is `game` if it is one of ours."""
    with reading(path.parent, "has a damaged args.yml or config.yml"):
        trained_on, wrapped = zoo_runs.trained_on(path.parent), zoo_runs.had_wrappers(path.parent, env_id)
    try:
        with reading(path, "is damaged, or is not a Stable-Baselines3 model"):
            policy = ZipModel(path.read_bytes())
    except UnloadableError as error:
        raise UnloadableError(f"cannot load {path}: {error}") from error
    beside = zoo_runs.statistics_path(path.parent, trained_on.id if trained_on else env_id)
    # Statistics in the same folder may be another model's.
    if normalize is None and beside.is_file() and saw_normalized(policy.model, game) is not False:
        normalize = beside
    policy.game, policy.trained_in_wrappers = trained_on, wrapped
    policy.normalize = normalize if normalize is None or normalize is False else read_statistics(normalize)
    return policy


class ZipAgent(Agent):
    """A saved model that plays `game` with masks."""

    def __init__(self, saved: ZipModel, game: Game) -> None:
        super().__init__(game := saved.game or game)
        self.saved, self.game = saved, saved.game
        self.kind = "values" if introspection.learnt_values(self.model) else "probabilities"
        seen, actions = self.model.observation_space, self.model.action_space
        encoding = game.encoding_of(seen)
        if encoding is None or actions != self.action_space:
            cause = "" if self.game else "for another game or size, or "
            remedy = "" if self.game else "use the options it trained with, or "
            raise UsageError(
                f"the model is {cause}for a wrapper such as frame_stack: it has observations of shape "
                f"{seen.shape} and actions {actions}, and {game.id} has ({game.levels.sum()},) or "
                f"{game.levels.shape} and {self.action_space}; {remedy}give compare or watch "
                "Policy(path, frame_stack=) or Policy(path, wrappers=)"
            )
        self._encoding = encoding
        saved.require_no_wrappers("the model")
        if saved.normalize is None:
            require_plain_inputs("the model", self.model, game)

    @property
    def model(self) -> Any:
        return self.saved.model

    def scores(self, compact: Array) -> Array:
        return self._scores_and_state(compact, None, None)[0]

    def preferences(self, observation: Any) -> tuple[Kind, Array]:
        if introspection.is_recurrent(self.model):
            raise UsageError("a recurrent model's preferences depend on the episode so far; use predict")
        return super().preferences(observation)

    def _scores_and_state(self, compact: Array, state: Any, episode_start: Any) -> tuple[Array, Any]:
        seen = self._playing.encode(compact, self._encoding)
        if self.saved.normalize:
            seen = self.saved.normalize.normalize_obs(seen)
        starts = None if episode_start is None else np.asarray(episode_start)
        return introspection.action_scores(self.model, seen, state, starts)
