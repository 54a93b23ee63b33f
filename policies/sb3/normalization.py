"""Whether a Stable-Baselines3 model trained behind `VecNormalize`, and that wrapper's statistics."""

import copy
import enum
import os
import pickle
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from pargym.envs.game import Game
from pargym.errors import UsageError, invalid, require


class Normalized(enum.Enum):
    """What a model's records say of its observations in training."""

    YES = enum.auto()
    LIKELY = enum.auto()  # it had a VecNormalize, which may have been for the rewards alone
    UNKNOWN = enum.auto()
    NO = enum.auto()


def saw_normalized(model: Any, game: Game | None) -> Normalized:
    """A model keeps its last observation, and behind a `VecNormalize` an original one too."""
    if (live := getattr(model, "_vec_normalize_env", None)) is not None:
        return Normalized.YES if live.norm_obs else Normalized.NO
    last, original = getattr(model, "_last_obs", None), getattr(model, "_last_original_obs", None)
    if original is None:
        return Normalized.NO
    if isinstance(last, np.ndarray):
        if not all(map(model.observation_space.contains, last)):
            return Normalized.YES
        if game and isinstance(space := model.observation_space, spaces.Box) and (space.high == 1).all():
            return Normalized.NO if np.isin(last, (0, 1)).all() else Normalized.YES
    if last is not None and np.array_equal(last, original):
        return Normalized.NO
    if not hasattr(model, "replay_buffer"):
        return Normalized.LIKELY
    # An off-policy model always keeps an original. Loading onto an env drops the last observation.
    return Normalized.UNKNOWN if last is None else Normalized.NO


def read_statistics(given: Any) -> Any:
    """A frozen copy of a `VecNormalize`, or the one in a file. Reading the file runs its code."""
    require("train", "stable_baselines3")
    from stable_baselines3.common.vec_env import VecEnv, VecNormalize, unwrap_vec_normalize

    if isinstance(given, str | os.PathLike):
        if not Path(given).is_file():
            raise UsageError(f"there is no file {given}; normalize takes what VecNormalize.save wrote")
        try:
            found = pickle.loads(Path(given).read_bytes())
        except Exception as error:
            raise UsageError(f"{given} is damaged, or is not a saved VecNormalize ({error})") from error
    else:
        found = unwrap_vec_normalize(given) if isinstance(given, VecEnv) else None
    if not isinstance(found, VecNormalize):
        raise invalid("normalize", given, "a VecNormalize, or the file that its save() wrote")
    # Only what normalising needs: a VecNormalize that has lost its env cannot be pickled again.
    kept = ("norm_obs", "obs_rms", "norm_obs_keys", "clip_obs", "epsilon", "observation_space")
    return Statistics(**copy.deepcopy({name: vars(found).get(name) for name in kept}))


class Statistics:
    """The part of a `VecNormalize` that normalises observations."""

    def __init__(self, **attributes: Any) -> None:
        vars(self).update(attributes)

    def normalize_obs(self, observations: Any) -> Any:
        from stable_baselines3.common.vec_env import VecNormalize

        wrapper = object.__new__(VecNormalize)
        vars(wrapper).update(vars(self))
        return wrapper.normalize_obs(observations)
