"""Checking hyperparameters. Each check returns its value as JSON holds it."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from numbers import Real
from typing import Any

from pargym.errors import UsageError, fraction, integer, invalid, is_integer, one_of

Check = Callable[[str, Any], Any]


def checked(
    algo: str, own_checks: Mapping[str, Check], defaults: Mapping[str, Any], given: Mapping[str, Any]
) -> dict[str, Any]:
    """`defaults`, with the entries of `given` in their places."""
    for name in given:
        if name not in defaults:
            raise UsageError(f"{algo} has no hyperparameter {name!r}; choose from {', '.join(defaults)}")
    checks = {**CHECKS, **own_checks}
    return {name: checks[name](name, value) for name, value in {**defaults, **given}.items()}


def positive(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise invalid(name, value, "a number above 0")
    return float(value)


def not_negative(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise invalid(name, value, "a number of at least 0")
    return float(value)


def _of_type(kind: type, allowed: str) -> Check:
    def check(name: str, value: Any) -> Any:
        if not isinstance(value, kind):
            raise invalid(name, value, allowed)
        return value

    return check


def _widths(name: str, value: Any) -> list[int]:
    widths = [value] if is_integer(value) else value
    if not isinstance(widths, list | tuple):
        raise invalid(name, value, "a list of the hidden layers' widths")
    return [integer(f"a width in {name}", width, 1, 8192) for width in widths]


_count = partial(integer, low=1)
switch = _of_type(bool, "true or false")
_options = _of_type(dict, "a dict of the env's options")

CHECKS: dict[str, Check] = {
    "validations": _count,
    "validation_episodes": partial(integer, low=1, high=1_000_000),
    "validation_options": _options,
    "training_options": _options,
    "training_options_share": fraction,
    "encoder": _of_type(str, "an encoder's name"),
    "net_arch": _widths,
    "normalize_reward": switch,
    "anneal": switch,
    "optimizer": lambda name, value: one_of(name, value, ("adam", "muon")),
    "weight_decay": not_negative,
    "late_starts": fraction,
    "bfloat16": switch,
    "n_envs": _count,
    "gamma": fraction,
    "learning_rate": positive,
    "batch_size": partial(integer, low=2),
    "max_grad_norm": positive,
    "n_steps": partial(integer, low=2),
    "n_epochs": _count,
    "ent_coef": not_negative,
    "gae_lambda": fraction,
    "clip_range": positive,
    "vf_coef": not_negative,
    "train_freq": _count,
    "gradient_steps": _count,
    "buffer_size": _count,
    "learning_starts": partial(integer, low=0),
    "target_update_interval": _count,
    "exploration_fraction": positive,
    "exploration_final_eps": fraction,
}
