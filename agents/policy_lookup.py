"""Turning whatever a user calls a policy into one thing that can play."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from numbers import Number
from pathlib import Path
from typing import Any

from pargym.agents.storage.loading import check_settings, load_agent, located, require_table_run
from pargym.agents.storage.runs import find_runs
from pargym.agents.storage.zip_agent import read_zip
from pargym.envs.game import Game
from pargym.envs.sources.source import EnvSource
from pargym.errors import UsageError, invalid
from pargym.imports import IMPORT_PATH, ModuleLocation, imported
from pargym.literals import parse_settings
from pargym.policies.compatibility import fit
from pargym.policies.npy import read_npy
from pargym.policies.player import Player
from pargym.policies.settings import Policy
from pargym.policies.tabular import SAY_WHICH, ActionTable, is_written_out
from pargym.policies.text.player import with_own_replies
from pargym.solvers.references import references_of
from pargym.tabular.actions import Actions

_BEFORE_A_SETTING = re.compile(r",(?=\s*\w+\s*=)")

# The settings of a Policy that can follow a name after commas, with their defaults.
_TYPED = {"deterministic": True, "masks": True, "normalize": None, "frame_stack": None}


def resolve(policy: Any, where: Game | EnvSource) -> Player:
    """One policy: a solver's name, a path, `module:name`, an object, a function or a `Policy`."""
    (name, players), *_ = resolve_all([policy], where).items()
    if len(players) > 1:
        raise UsageError(f"{name} holds {len(players)} runs; name one of them")
    return players[0]


def resolve_all(policies: Any, where: Game | EnvSource) -> dict[str, list[Player]]:
    """A list of policies or a dict that names them. A group has several players under its name."""
    source, entries = EnvSource.of(where), []
    if isinstance(policies, Mapping):
        for name, policy in policies.items():
            if not isinstance(name, str) or not name.strip():
                raise invalid("a policy's name", name, f"text (for a dict by observation, {SAY_WHICH})")
            entries.append((name, _group(name, policy, source)))
    else:
        for policy in policies if isinstance(policies, list | tuple) else [policies]:
            players = _players(policy, source, None)
            entries.append((players[0].name, players))

    named: dict[str, list[Player]] = {}
    for wanted, players in entries:
        name = unused_name(wanted, named)
        named[name] = [replace(player, name=name) for player in players]
    return with_own_replies(named)


def unused_name(wanted: str, taken: Mapping[str, Any]) -> str:
    numbered = (f"{wanted} ({number})" for number in range(2, len(taken) + 3))
    return next(name for name in (wanted, *numbered) if name not in taken)


def _group(name: str, policy: Any, source: EnvSource) -> list[Player]:
    if (
        isinstance(policy, Policy)
        and isinstance(policy.policy, list | tuple)
        and not _is_nested_list(policy.policy)
    ):
        policy = [replace(policy, policy=member) for member in policy.policy]
    members = policy if isinstance(policy, list | tuple) else [policy]
    if not members:
        raise UsageError(f"the group {name!r} is empty; give it at least one policy")
    players = [player for member in members for player in _players(member, source, name)]
    return [replace(player, in_group=True) for player in players] if members is policy else players


def _players(policy: Any, source: EnvSource, name: str | None) -> list[Player]:
    if isinstance(policy, Player):
        return [policy]
    how = policy if isinstance(policy, Policy) else Policy(policy)
    if not isinstance(how.policy, str | os.PathLike):
        return [fit(_marked(how.policy) if how is policy else policy, how, source, name)]
    text: str = os.fspath(how.policy)
    is_path = not isinstance(how.policy, str)
    # A path that exists is taken whole, whatever commas it has.
    head, *pairs = [text] if _is_path(text) or is_path else _BEFORE_A_SETTING.split(text)
    settings = parse_settings(pairs, {"normalize": str})
    if settings.get("normalize", "").lower() == "false":
        settings["normalize"] = False
    typed = {key: settings.pop(key) for key in _TYPED if key in settings}
    more = "".join(
        f",{key}={_as_text(getattr(how, key))}" for key in _TYPED if _is_set(how, key) and key not in typed
    )
    how = replace(how, **typed)
    can_be_typed = not how.wrappers and isinstance(how.normalize, str | os.PathLike | bool | None)
    found, home = _named(head, settings, how, source, is_path=is_path)
    if home and len(found) == 1 and isinstance(inner := found[head], Policy):  # module:name gave a Policy
        how, found = replace(inner, **typed), {head: inner.policy}
        if isinstance(inner.policy, str | os.PathLike):
            return [replace(player, name=name or text) for player in _players(how, source, name or text)]
    name = name or (text + more if can_be_typed else text)
    return [
        replace(
            fit(_marked(each), how, source, name),
            name=name,
            command_name=",".join([command, *pairs]) + more if can_be_typed else None,
            in_group=len(found) > 1,
            home=home,
        )
        for command, each in found.items()
    ]


def _named(
    text: str, settings: dict[str, Any], how: Policy, source: EnvSource, *, is_path: bool
) -> tuple[dict[str, Any], ModuleLocation | None]:
    """Each policy by the text that names it alone. A solver wins over a path, and that over a module."""
    references = references_of(source)
    if not is_path and references.knows(text):
        return {text: references.make(text, **settings)}, None
    if text.lower().endswith(".npy"):
        check_settings(settings, ["as", *_TYPED], text)
        actions = source.actions or Actions.of(source.sample.action_space)
        return {text: read_npy(text, settings.get("as"), actions.count if actions else None)}, None
    if is_path or text == "pretrained" or _is_path(text) or _is_path(f"{text}.zip"):
        paths = [str(run) for run in find_runs(Path(text))] or [text]
        return {command: _loaded(command, settings, how, source) for command in paths}, None
    if IMPORT_PATH.fullmatch(text):
        check_settings(settings, list(_TYPED), text)
        policy, home = imported("policy", text)
        return {text: policy}, home
    raise UsageError(
        f"{text!r} is no solver of {source.id} ({', '.join(references.all_names())}), "
        "and no run folder, .zip, .npy, pretrained or module:name"
    )


def _loaded(command: str, settings: dict[str, Any], how: Policy, source: EnvSource) -> Any:
    if command != "pretrained" and (path := located(Path(command))).is_file():
        check_settings(settings, list(_TYPED), command)
        return read_zip(path, source.id, source.game, how.normalize)
    if source.game is None:
        require_table_run(command, source)
    return load_agent(command, env=source.game, **settings)


def _marked(policy: Any) -> Any:
    """A dict or an array that is named as a policy holds actions."""
    return ActionTable(policy) if is_written_out(policy) else policy


def _is_nested_list(given: Any) -> bool:
    """Whether it is made of numbers alone. A list of arrays or dicts is a group."""
    if isinstance(given, list | tuple):
        return bool(given) and all(map(_is_nested_list, given))
    return isinstance(given, Number)


def _is_path(text: str) -> bool:
    return os.path.exists(text)  # noqa: PTH110  (Path.exists raises on a name that is too long)


def _is_set(how: Policy, key: str) -> bool:
    return getattr(how, key) is not _TYPED[key]


def _as_text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
