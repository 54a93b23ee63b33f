"""Reading a Stable-Baselines3 `.zip`. It holds pickles, so reading one runs its code."""

import io
import json
import zipfile
from pkgutil import resolve_name
from typing import Any

from pargym.errors import UsageError, require


def saw_normalized(model: Any) -> bool:
    """A model keeps its last observations, which only normalising takes out of their space."""
    if getattr(getattr(model, "_vec_normalize_env", None), "norm_obs", False):
        return True  # loading onto an env drops the last observations
    last = getattr(model, "_last_obs", None)
    return last is not None and not all(map(model.observation_space.contains, last))


def read_model(archive: bytes) -> Any:
    require("train", "sb3_contrib")
    with zipfile.ZipFile(io.BytesIO(archive)) as files:
        saved = json.loads(files.read("data"))
    return resolve_name(_algorithm(saved)).load(io.BytesIO(archive), device="cpu")


def _algorithm(saved: dict[str, Any]) -> str:
    """A `.zip` does not name its algorithm, so tell it by what was saved."""
    if "_last_lstm_states" in saved or "qrdqn" in saved["policy_class"].get("__module__", ""):
        raise UsageError(
            "only PPO, MaskablePPO, A2C and DQN are read from a .zip; load it and pass the model"
        )
    if "exploration_rate" in saved:
        return "stable_baselines3:DQN"
    if "Maskable" in json.dumps([saved["policy_class"], saved.get("rollout_buffer_class")]):
        return "sb3_contrib:MaskablePPO"
    return "stable_baselines3:PPO" if "clip_range" in saved else "stable_baselines3:A2C"
