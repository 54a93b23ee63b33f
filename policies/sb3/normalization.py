"""Whether a Stable-Baselines3 model trained behind `VecNormalize`, and that wrapper's statistics."""

import copy
import os
import pickle
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from pargym.envs.game import Game
from pargym.errors import UsageError, invalid, require


def saw_normalized(model: Any, game: Game | None) -> bool | None:
    """None where its records cannot tell. They hold its last observation, and often an original one."""
    if (live := getattr(model, "_vec_normalize_env", None)) is not None and live.norm_obs:
        return True
    last, original = getattr(model, "_last_obs", None), getattr(model, "_last_original_obs", None)
    space = model.observation_space
    if live is not None or original is None or not isinstance(space, spaces.Box | spaces.Dict):
        return False
    if isinstance(last, np.ndarray):
        if not all(map(space.contains, last)):
            return True
        if game and isinstance(space, spaces.Box) and (space.high == 1).all():
            return not np.isin(last, (0, 1)).all()
    if last is not None and np.array_equal(last, original):
        return False
    # An off-policy model always keeps an original, and its last observation tells, unless loading onto an
    # env has dropped that. An on-policy one has an original only behind a VecNormalize.
    return False if hasattr(model, "replay_buffer") and last is not None else None


def require_plain_inputs(name: str, model: Any, game: Game | None) -> None:
    """Refuse a model that has no statistics here, unless it is known to need none."""
    if (seen := saw_normalized(model, game)) is not False:
        raise UsageError(
            f"{name} {'trained' if seen else 'may have trained'} on normalised observations, and would get "
            "plain ones here; give its VecNormalize, or the saved file, as Policy(normalize=), or as "
            f",normalize=FILE after a path{'' if seen else '. If it did not, say so with normalize=False'}"
        )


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
