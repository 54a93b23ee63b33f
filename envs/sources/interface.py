"""Refusing an env that is not written for Gymnasium, with what to change."""

import dis
import inspect
from itertools import pairwise
from typing import Any

import gymnasium as gym

from pargym.envs.sources.wrappers import layers
from pargym.errors import UsageError

_RESET = (
    "write def reset(self, *, seed=None, options=None), which calls super().reset(seed=seed) and "
    "returns observation, info"
)
_STEP = "let step return observation, reward, terminated, truncated, info"


def is_single_env(given: Any) -> bool:
    """Whether it is meant as one env of one agent, for Gymnasium or for the old `gym`."""
    if isinstance(given, gym.Env):
        return True
    is_many = hasattr(given, "num_envs") or hasattr(given, "possible_agents")
    return hasattr(given, "reset") and hasattr(given, "step") and not (is_many or isinstance(given, type))


def check_interface(env: Any) -> None:
    """It only reads the env, since a trial step could write to a log or draw from a global generator."""
    for layer in layers(env):
        changes = [] if isinstance(layer, gym.Env) else ["make it a subclass of gymnasium.Env"]
        if not _takes_seed(layer.reset):
            changes.append(_RESET)
        if _returns_four(layer.step):
            changes.append(_STEP)
        if changes:
            raise UsageError(
                f"{type(layer).__name__} is not written for Gymnasium, but as for the old gym; "
                + ", and ".join(changes)
            )
    for name in ("observation_space", "action_space"):
        if not isinstance(space := getattr(env, name, None), gym.Space):
            found = f"no {name}" if space is None else f"an {name} that is not one of Gymnasium's spaces"
            raise UsageError(
                f"{type(env.unwrapped).__name__} has {found}; set one in __init__, such as "
                f"self.{name} = gymnasium.spaces.Discrete(4)"
            )


def _takes_seed(reset: Any) -> bool:
    try:
        inspect.signature(reset).bind(seed=0)
    except TypeError:
        return False
    except ValueError:  # compiled code may have no signature
        pass
    return True


def _returns_four(step: Any) -> bool:
    """Whether its code has a line such as `return observation, reward, done, info`."""
    code = getattr(inspect.unwrap(step), "__code__", None)
    return code is not None and any(
        (first.opname, first.arg, second.opname) == ("BUILD_TUPLE", 4, "RETURN_VALUE")
        for first, second in pairwise(dis.get_instructions(code))
    )
