"""The wrappers around an env: which there are, which of them change its episodes, and adding more."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from pargym.envs.game import MAX_STEP_LIMIT
from pargym.errors import ArgumentError, invalid

Env = gym.Env[Any, Any]
Wrapper = Callable[[Env], Env]

# These check, record or draw, and leave the episodes as they are.
_WATCHER = re.compile(
    "Autoreset|DataCollector|DictInfoToList|HumanRendering|(Vec)?Monitor|OrderEnforcing|PassiveEnvChecker"
    "|RecordEpisodeStatistics|(Vec|Vector)?RecordRegret|RecordVideo|RenderCollection|VecCheckNan|VecVideoRecorder"
)
# These only pass on the masks, so no heading names them.
_MASKERS = ("ActionMasker", "MasksInInfo")
_LIBRARIES = ("gymnasium.", "stable_baselines3.", "sb3_contrib.", "minari.", "pargym.")


def layers(env: Any) -> Iterator[Any]:
    """An Env, a VectorEnv or a VecEnv, and all that it holds in this process, outermost first."""
    yield env
    held = getattr(env, "__dict__", {})  # not getattr, which some wrappers pass on to what they wrap
    if isinstance(env, gym.Wrapper) or not isinstance(env, gym.Env):
        for inner in (held.get("env"), held.get("venv"), *held.get("envs", ())):
            if inner is not None:
                yield from layers(inner)


def is_watcher(layer: Any) -> bool:
    """Whether it is a library's wrapper that only looks on."""
    return type(layer).__module__.startswith(_LIBRARIES) and bool(_WATCHER.fullmatch(type(layer).__name__))


def step_limits(env: Any) -> list[int]:
    """Those of its TimeLimit wrappers, and of one of our batches."""
    held = [getattr(layer, "__dict__", {}) for layer in layers(env)]
    limits = (each.get("_max_episode_steps") or each.get("max_episode_steps") for each in held)
    return [limit for limit in limits if isinstance(limit, int) and limit > 0]


def changes_to(env: Any, usual_limit: int | None = None) -> list[str]:
    """The names of all that changes an env's episodes. A limit of `usual_limit` or more does not."""
    names, limits = [], step_limits(env)
    for layer in layers(env):
        held = getattr(layer, "__dict__", {})
        batches = [held.get("_batch")]
        if "remotes" in held or "parent_pipes" in held:  # its envs are in other processes
            call = getattr(layer, "env_method", None) or layer.call
            inside = [name for text in call("__str__") for name in re.findall(r"<(\w+)(?=<)", text)]
            names += [name for name in inside if name != "GameEnv" and not _WATCHER.fullmatch(name)]
            batches = layer.get_attr("_batch")
        elif isinstance(layer, gym.Wrapper) or (not isinstance(layer, gym.Env) and {"env", "venv"} & {*held}):
            names += [type(layer).__name__] * (
                not is_watcher(layer) and type(layer) is not gym.wrappers.TimeLimit
            )
        elif batches[0] is not None and not type(layer).__module__.startswith("pargym."):
            names.append(type(layer).__name__)  # a user's subclass of our env
        names += ["set_starts" for batch in batches if getattr(batch, "starts", None) is not None]
    if limits and min(limits) < (usual_limit or MAX_STEP_LIMIT):
        names.append(f"max_episode_steps={min(limits)}")
    return [name for name in dict.fromkeys(names) if name not in _MASKERS]


class MasksInInfo(gym.Wrapper[Any, Any, Any, Any]):
    """Puts what sb3-contrib's method `action_masks` gives into `info`, where tables and the log look."""

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        observation, info = self.env.reset(seed=seed, options=options)
        return observation, self._masked(info)

    def step(self, action: Any) -> Any:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, reward, terminated, truncated, info if terminated else self._masked(info)

    def _masked(self, info: dict[str, Any]) -> dict[str, Any]:
        return {"action_mask": np.array(self.env.get_wrapper_attr("action_masks")(), np.int8)} | info


def with_masks_in_info(make: Callable[[], Env]) -> Env:
    """The wrapper goes right around the layer that has the method, so that a TimeLimit stays outermost."""
    chain = list(layers(env := make()))
    owner = next(k for k, layer in enumerate(chain) if "action_masks" in dir(layer))
    if owner == 0:
        return MasksInInfo(env)
    chain[owner - 1].env = MasksInInfo(chain[owner])
    return env


def checked_wrappers(wrappers: Any) -> tuple[Wrapper, ...]:
    if not isinstance(wrappers, list | tuple) or not all(map(callable, wrappers)):
        allowed = "a list of functions from an env to an env, such as [lambda env: StickyAction(env, 0.25)]"
        raise invalid("wrappers", wrappers, allowed)
    return tuple(wrappers)


def wrapped(env: Env, wrappers: Sequence[Wrapper]) -> Env:
    for wrapper in wrappers:
        try:
            env = wrapper(env)
        except TypeError as error:
            raise ArgumentError(
                f"a wrapper failed on the env alone ({error}); give it its settings, as in "
                "lambda env: StickyAction(env, 0.25)"
            ) from error
        if not isinstance(env, gym.Env):
            raise invalid("what a wrapper returns", env, "a Gymnasium Env")
    return env
