"""Fitting a preset to a budget that is shorter than its own.

A preset learns once from each large rollout, which is the quickest way where steps are plenty. A short run
would end after a handful of updates, so it keeps about the preset's number of rollouts and of updates: it has
fewer envs, smaller batches and more epochs.
"""

import math
from collections.abc import Collection

from pargym.agents.presets.base import Entries

# These stand in for a measured speed, so that the same call always gets the same hyperparameters.
_NETWORK_STEPS_A_MINUTE = 2_400_000
_NTUPLE_STEPS_A_MINUTE = 150_000_000

# Past these limits a run gets much slower, and learns little more.
_MIN_ROLLOUT = 1024  # steps
_MIN_BATCH = 512
_MAX_EPOCHS = 6
_MIN_DQN_ENVS = 16

_MIN_VALIDATIONS = 4
_MIN_VALIDATION_EPISODES = 100


def shortfall(algo: str, own_steps: int, steps: int | None, minutes: float | None) -> float:
    """How many times shorter than the preset's `own_steps` this budget is. It is never below 1."""
    speed = _NTUPLE_STEPS_A_MINUTE if algo == "ntuple" else _NETWORK_STEPS_A_MINUTE
    in_time = math.inf if minutes is None else max(minutes * speed, 1)
    return own_steps / min(own_steps, steps or own_steps, in_time)


def fitted(params: Entries, shortfall: float, kept: Collection[str]) -> Entries:
    """The hyperparameters for a budget that is `shortfall` times shorter. Those in `kept` do not change."""
    new, root = dict(params), math.sqrt(shortfall)

    def divide(name: str, divisor: float, least: int) -> None:
        if name in params and name not in kept:
            new[name] = min(params[name], max(round(params[name] / divisor), least))

    divide("validations", root, _MIN_VALIDATIONS)
    divide("validation_episodes", shortfall, _MIN_VALIDATION_EPISODES)
    if "n_epochs" in params:
        divide("batch_size", _power_of_two(root), _MIN_BATCH)
        fewest_envs = max(_MIN_ROLLOUT, new["batch_size"]) / params["n_steps"]
        divide("n_envs", _power_of_two(shortfall), 2 ** max(0, math.ceil(math.log2(fewest_envs))))
        if "n_epochs" not in kept:
            epochs = round(shortfall * new["batch_size"] / params["batch_size"])
            new["n_epochs"] = max(params["n_epochs"], min(epochs, _MAX_EPOCHS))
    elif "target_update_interval" in params:
        divide("n_envs", root, _MIN_DQN_ENVS)
        divide("target_update_interval", params["n_envs"] / new["n_envs"], 1)
    return new


def _power_of_two(number: float) -> int:
    """The nearest. Dividing by one of these leaves a whole number of batches in a rollout."""
    return 2 ** round(math.log2(number))
