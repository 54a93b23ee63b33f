"""Reading a Stable-Baselines3 `.zip`. It holds pickles, so reading one runs its code."""

import io
import json
import zipfile
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
from gymnasium import spaces

from pargym.envs.game import Game
from pargym.errors import UsageError, require
from pargym.imports import on_path
from pargym.policies.sb3 import introspection
from pargym.randomness.global_rng import preserved_global_rng
from pargym.types import Array, StochasticPolicy

# A `.zip` does not name its algorithm. Most are told by where the policy's class, or a base of it, is from.
_BY_PACKAGE = {
    "sb3_contrib.common.recurrent": "sb3_contrib:RecurrentPPO",
    "sb3_contrib.common.maskable": "sb3_contrib:MaskablePPO",
    "sb3_contrib.qrdqn": "sb3_contrib:QRDQN",
    "sb3_contrib.ars": "sb3_contrib:ARS",
    "sb3_contrib.tqc": "sb3_contrib:TQC",
    "sb3_contrib.crossq": "sb3_contrib:CrossQ",
    "stable_baselines3.dqn": "stable_baselines3:DQN",
    "stable_baselines3.sac": "stable_baselines3:SAC",
    "stable_baselines3.td3": "stable_baselines3:TD3",
}


class UnloadableError(UsageError):
    """A `.zip` is sound, and needs something that is not here."""


class ZipModel(StochasticPolicy):
    """The model in a `.zip`, which takes masks whatever its algorithm. It pickles as the file's bytes.

    Attributes:
        game: The game that it trained on, where that is known.
        normalize: The statistics that it trained under, or False if the user says that there were none.
        trained_in_wrappers: Whether the RL Zoo's records say that it did.
    """

    game: Game | None = None
    normalize: Any = None
    trained_in_wrappers = False

    def __init__(self, archive: bytes) -> None:
        self._archive, self._folder = archive, str(Path.cwd())
        self.observation_space, self.action_space = self.model.observation_space, self.model.action_space

    @cached_property
    def model(self) -> Any:
        with on_path(self._folder):  # the user's own network classes may be there
            return read_model(self._archive)

    @property
    def trained_with_masks(self) -> bool:
        return any(base.__name__.startswith("Mask") for base in type(self.model.policy).__mro__)

    def require_no_wrappers(self, name: str) -> None:
        if self.trained_in_wrappers:
            raise UsageError(
                f"the RL Zoo trained {name} in wrappers; give them as Policy(path, wrappers=), or if they "
                "left its observations and actions as they were, load it with its own class and pass that"
            )

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
        action_masks: Any = None,
    ) -> tuple[Array, Any]:
        """For a batch. With masks it takes the best legal action."""
        if action_masks is None or np.all(action_masks) or not isinstance(self.action_space, spaces.Discrete):
            more = (
                {"action_masks": action_masks}
                if hasattr(self.model.policy, "action_dist") and self.trained_with_masks
                else {}
            )
            return self.model.predict(observation, state, episode_start, deterministic, **more)
        scores, state = introspection.action_scores(self.model, observation, state, episode_start)
        return np.where(action_masks, scores, -np.inf).argmax(axis=1), state

    def action_probabilities(
        self, observation: Any, state: Any = None, episode_start: Any = None, action_masks: Any = None
    ) -> tuple[Array, Any]:
        scores, state = introspection.action_scores(self.model, observation, state, episode_start)
        return introspection.sampling_chances(self.model, scores, action_masks), state

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "model"}


def read_model(archive: bytes) -> Any:
    """The model, in its own algorithm's class. A file that is not one raises what reading does."""
    require("train", "sb3_contrib")
    from stable_baselines3.common.save_util import json_to_data

    with zipfile.ZipFile(io.BytesIO(archive)) as files:
        saved = json.loads(files.read("data"))
        described = json.dumps({"policy_class": saved["policy_class"]})
        if damaged := files.testzip():
            raise zipfile.BadZipFile(f"bad checksum for {damaged}")
        files.getinfo("policy.pth")
    try:
        with preserved_global_rng():  # loading seeds them all
            algorithm = resolve_name(_algorithm(json_to_data(described)["policy_class"], saved))
            return algorithm.load(io.BytesIO(archive), device="cpu")
    except ModuleNotFoundError as error:
        raise UnloadableError(
            f"it needs the module {error.name}, as it did in training; "
            "run this from the folder that has it, or install it"
        ) from error
    except Exception as error:
        raise UnloadableError(
            f"Stable-Baselines3 could not load it ({type(error).__name__}: "
            f"{' '.join(str(error).split())[:300]}); "
            "load it with its own class, and with custom_objects= or env= if need be, and pass the model"
        ) from error


def _algorithm(policy: type, saved: dict[str, Any]) -> str:
    packages = (base.__module__.rpartition(".")[0] for base in policy.__mro__)
    if found := next(filter(None, map(_BY_PACKAGE.get, packages)), None):
        return "stable_baselines3:DDPG" if saved.get("target_noise_clip") == 0 else found
    if "cg_max_steps" in saved:
        return "sb3_contrib:TRPO"
    return "stable_baselines3:PPO" if "clip_range" in saved else "stable_baselines3:A2C"
