"""Telling whether two env objects are the same env, by their classes, wrappers and constant attributes."""

from collections.abc import Collection, Hashable, Iterable
from typing import Any

import gymnasium as gym

from pargym.envs.sources.source import EnvSource, table_played
from pargym.envs.sources.wrappers import changes_to, is_watcher, layers
from pargym.errors import UsageError
from pargym.listing.plain.state.reach import Reach
from pargym.listing.plain.state.values import MISSING, Walk

_NO_OPTIONS = {"env", "render_mode", "close", "_np_random", "_elapsed_steps"}


class _ValueWalk(Walk):
    """Its keys are the same for equal values in two envs."""

    def on_running(self, value: Any) -> Hashable:
        return None

    def on_function(self, value: Any) -> Hashable:
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        return value.__code__, self.key(tuple(each for each in cells if isinstance(each, int | float | str)))


def prefixed(chain: list[Any]) -> list[tuple[str, Any]]:
    """Each layer with what stands before its attributes in a message."""
    return [*((f"{type(layer).__name__}.", layer) for layer in chain[:-1]), ("", chain[-1])]


def differences(one: Any, other: Any, ignored: Collection[str] = ()) -> list[str]:
    """The attributes in which two envs differ. One that only the first has does not count."""
    mine, theirs = _attributes(one), _attributes(other)
    return [label for label in outside(theirs, ignored) if mine.get(label, MISSING) != theirs[label]]


def outside(labels: Iterable[str], attributes: Collection[str]) -> list[str]:
    """The labels that name none of those attributes, nor a part of one."""
    parts = tuple(f"{attribute}." for attribute in attributes)
    return [label for label in labels if label not in attributes and not label.startswith(parts)]


def require_same_env(env: Any, source: EnvSource) -> None:
    """Refuse an Env, a VectorEnv or a VecEnv that is not the one that the source's table lists."""
    table, sample = source.table, source.sample
    assert table is not None
    if table_played(env) is table:
        return
    singles = _single_envs(env)
    if source.is_only_a_table:
        for one in singles:
            if (one.observation_space, one.action_space) != (table.observation_space, table.actions.space):
                raise UsageError(
                    f"the table of {source.id} has the spaces {table.observation_space} and "
                    f"{table.actions.space}, and this env has {one.observation_space} and "
                    f"{one.action_space}; give the env that it lists"
                )
        return
    own, listed = changes_to(env, source.step_limit), changes_to(sample, source.step_limit)
    if extra := [name for name in own if name not in listed]:
        raise UsageError(
            f"the table of {source.id} is without the env's {', '.join(extra)}; "
            "tabulate the env with that, or put record_regret beneath it"
        )
    if lacking := [name for name in listed if name not in own]:
        raise UsageError(
            f"the table of {source.id} is with {', '.join(lacking)}, and this env is not; tabulate this env"
        )
    for one in singles:
        kinds = [type(each.unwrapped) for each in (one, sample)]
        if len({(kind.__module__, kind.__qualname__) for kind in kinds}) > 1:
            raise UsageError(
                f"the table lists a {kinds[1].__name__}, and this is a {kinds[0].__name__}; tabulate this env"
            )
        if names := differences(one, sample, table.origin.changing):
            raise UsageError(
                f"this env has other options than the one in the table of {source.id}: they differ in "
                f"{', '.join(names[:3])}; tabulate this env"
            )


def _single_envs(env: Any) -> list[Any]:
    """The envs in a batch. Those in other processes are fetched without their wrappers."""
    if isinstance(env, gym.Env):
        return [env]
    for layer in layers(env):
        if envs := vars(layer).get("envs"):
            return list(envs)
        if "remotes" in vars(layer) or "parent_pipes" in vars(layer):
            return list(layer.get_attr("unwrapped"))
    return []


def _attributes(env: Any) -> dict[str, Hashable]:
    chain = [
        layer for layer in layers(env) if not is_watcher(layer) and type(layer) is not gym.wrappers.TimeLimit
    ]
    reach = Reach(prefixed(chain), with_code=False)
    found = {}
    for namespace in reach.namespaces:
        for name in set(namespace.names) - namespace.inner.keys() - _NO_OPTIONS:
            walk = _ValueWalk({})
            walk.seen |= dict.fromkeys(reach.objects, -1)
            value = namespace.holder.get(name)
            # What is None until the env is drawn, such as its window, is no option.
            if value is not None and not isinstance(key := walk.key(value), type):
                found[namespace.prefix + name] = key
    return dict(sorted(found.items()))
