"""Turning whatever a user calls a policy into one thing that can play."""

import os
import re
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from gymnasium import spaces

from pargym.agents.agent import Agent, same_spaces
from pargym.agents.sb3_zip import saw_normalized
from pargym.agents.storage.loading import load_agent
from pargym.agents.storage.runs import find_runs
from pargym.envs.game import Game
from pargym.errors import ArgumentError, UsageError, refusal
from pargym.literals import parse_settings
from pargym.rollouts.player import Player
from pargym.solvers import list_solvers, make_solver
from pargym.solvers.base import Solver
from pargym.solvers.catalog import names_solver

_IMPORT_PATH = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")


def resolve(policy: Any, game: Game) -> Player:
    """One policy: a solver's name, whatever `load_agent` takes, `module:name`, an object or a function."""
    (name, players), *_ = resolve_all([policy], game).items()
    if len(players) > 1:
        raise UsageError(f"{name} holds {len(players)} runs; name one of them")
    return players[0]


def resolve_all(policies: Any, game: Game) -> dict[str, list[Player]]:
    """A list of policies or a dict that names them. A group has several players under its name."""
    if isinstance(policies, Mapping):
        for name in policies:
            if not isinstance(name, str) or not name.strip():
                raise refusal("a policy's name", name, "text")
        entries = [(name, _group(name, policy, game)) for name, policy in policies.items()]
    else:
        listed = policies if isinstance(policies, list | tuple) else [policies]
        entries = [(players[0].name, players) for players in (_players(policy, game) for policy in listed)]

    named: dict[str, list[Player]] = {}
    for wanted, players in entries:
        name = unused_name(wanted, named)
        named[name] = [replace(player, name=name) for player in players]
    return named


def unused_name(wanted: str, taken: Mapping[str, Any]) -> str:
    numbered = (f"{wanted} ({number})" for number in range(2, len(taken) + 3))
    return next(name for name in (wanted, *numbered) if name not in taken)


def _group(name: str, policy: Any, game: Game) -> list[Player]:
    members = policy if isinstance(policy, list | tuple) else [policy]
    if not members:
        raise UsageError(f"the group {name!r} is empty; give it at least one policy")
    players = [player for member in members for player in _players(member, game)]
    return [replace(player, in_group=True) for player in players] if members is policy else players


def _players(policy: Any, game: Game) -> list[Player]:
    if isinstance(policy, Player):
        return [policy]
    if not isinstance(policy, str | os.PathLike):
        return [_from_object(policy, game)]
    text = os.fspath(policy)
    found = _from_text(text, game) if isinstance(policy, str) else _from_path(text, game, {})
    return [
        replace(_from_object(each, game), name=text, source=text, in_group=len(found) > 1) for each in found
    ]


def _from_text(text: str, game: Game) -> list[Any]:
    """A solver's name wins over a path, and a path that exists over an extra solver and `module:name`."""
    head, *pairs = re.split(r",(?=\s*\w+\s*=)", text)
    if names_solver(head, game):
        return [make_solver(head, game, **parse_settings(pairs))]
    if text and os.path.exists(text):  # noqa: PTH110  (Path.exists raises on a name that is too long)
        return _from_path(text, game, {})
    if head == "pretrained" or os.path.exists(head):  # noqa: PTH110
        return _from_path(head, game, parse_settings(pairs))
    if _IMPORT_PATH.fullmatch(text):
        return [_imported(text)]
    raise UsageError(
        f"{text!r} is no solver of {game.id} ({', '.join(list_solvers(game, extra=True))}), "
        "and no run folder, .zip, pretrained or module:name"
    )


def _from_path(path: str, game: Game, settings: Mapping[str, Any]) -> list[Any]:

    sources: list[Any] = find_runs(Path(path)) or [path]
    return [load_agent(source, env=game, **settings) for source in sources]


def _imported(path: str) -> Any:
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, here)
    try:
        return resolve_name(path)
    except Exception as error:
        raise UsageError(f"cannot import the policy {path}: {type(error).__name__}: {error}") from error


def _from_object(policy: Any, game: Game) -> Player:
    if isinstance(policy, Solver):
        if policy.game.id != game.id or not same_spaces(policy.game, game):
            raise UsageError(f"{policy!r} was made for another game or size; make it for this env")
        return Player(policy.label, make_solver(policy.name, game, **policy.settings), "compact")
    if isinstance(policy, type):
        raise UsageError(f"the policy {policy.__name__} is a class; give an instance of it")
    if not hasattr(policy, "predict") and not callable(policy):
        raise ArgumentError(
            "a policy is a name, a path, an object with predict() or a function (a group goes in a dict), "
            f"got {policy!r}"
        )
    name = getattr(policy, "name", None) or getattr(policy, "__name__", None)
    name = name if isinstance(name, str) else type(policy).__name__
    encoding = _encoding(name, policy, game)
    if saw_normalized(policy):
        raise UsageError(
            f"{name} trained on normalised observations, and would get plain ones here; give a function "
            "such as lambda obs: model.predict(venv.normalize_obs(obs), deterministic=True)[0]"
        )
    return Player(name, policy.for_game(game) if isinstance(policy, Agent) else policy, encoding)


def _encoding(name: str, policy: Any, game: Game) -> str:
    actions = getattr(policy, "action_space", None)
    if isinstance(actions, spaces.Space) and actions != spaces.Discrete(game.n_actions):
        raise UsageError(
            f"{name} is for another game or size: it has {actions}, not {game.n_actions} actions"
        )
    trained_on = getattr(policy, "game", None)
    if isinstance(trained_on, Game) and trained_on.id != game.id:
        raise UsageError(f"{name} is for {trained_on.id}, not {game.id}")
    space = getattr(policy, "observation_space", None)
    if space is None:
        return game.observation
    if encoding := game.encoding_of(space):
        return encoding
    raise UsageError(
        f"{name} is for another game or size, or for a wrapper's observations: "
        f"its own have shape {space.shape}, and are no form of the observations of this {game.id}"
    )
