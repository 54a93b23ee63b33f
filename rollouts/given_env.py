"""What is lost when a user gives an env that is already made: pargym reads its options and plays its own."""

import warnings
from collections.abc import Iterator
from typing import Any

from pargym.errors import UsageError

# These check, record or draw, and leave the episodes as they are.
_BYSTANDERS = frozenset(
    {
        "ActionMasker",
        "Autoreset",
        "DictInfoToList",
        "HumanRendering",
        "Monitor",
        "OrderEnforcing",
        "PassiveEnvChecker",
        "RecordEpisodeStatistics",
        "RecordVideo",
        "RenderCollection",
        "VecCheckNan",
        "VecMonitor",
        "VecVideoRecorder",
    }
)


def check_given_env(env: Any) -> list[str]:
    """Warn, at the public function's caller, of what will not apply. Returns the warnings."""
    if hasattr(env, "possible_agents"):
        raise UsageError("this plays games of one agent, not a parallel_env; for a lone shark, give WaTor-v0")
    lost = ", ".join(changes_to(env))
    if not lost:
        return []
    note = f"Warning: only the env's options are used, so this is without its {lost}."
    warnings.warn(note, stacklevel=3)
    return [note]


def changes_to(env: Any) -> list[str]:
    """The names of the env's wrappers and cuts that can change an episode."""
    return list(dict.fromkeys(_changes(env)))


def _changes(env: Any) -> Iterator[str]:
    held = getattr(env, "__dict__", {})  # not getattr, which some wrappers pass on to what they wrap
    if held.get("max_episode_steps"):
        yield "max_episode_steps"
    if getattr(held.get("_batch"), "starts", None) is not None:
        yield "set_starts"
    if (inner := held.get("env", held.get("venv"))) is not None:
        name = type(env).__name__
        if name not in _BYSTANDERS:
            yield "max_episode_steps" if name == "TimeLimit" else name
        yield from _changes(inner)
    for each in held.get("envs", ()):
        yield from _changes(each)
