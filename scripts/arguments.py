"""The flags that several commands share."""

import json
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_type_hints

from pargym.errors import UnknownGameError, UsageError
from pargym.literals import parse_settings
from pargym.randomness.seeds import DEFAULT_SEED
from pargym.registry import GAMES, find_game

if TYPE_CHECKING:
    from pargym.envs.sources.source import EnvSource
    from pargym.imports import ModuleLocation

_OTHER_ENVS = "any Gymnasium id, file.py:name or module:name of a class or function, or a saved table"
POLICY_HELP = "a solver (expectimax,depth=3), a run folder, a .zip, a .npy, pretrained, or module:name"


def add_env(parser: ArgumentParser, others: str = "") -> None:
    """ENV and --set. Read them with `args.env` and `env_kwargs(args)`."""
    parser.add_argument(
        "env", metavar="ENV", help=f"{', '.join(GAMES)}; any letter case, and -v0 is optional{others}"
    )
    add_set(parser)


def add_any_env(parser: ArgumentParser) -> None:
    """ENV and --set, for a command that takes more than the games. Read them with `env_source(args)`."""
    add_env(parser, f"; or {_OTHER_ENVS}")


def add_set(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="an option of the env; 'pargym list' shows the games' options",
    )


def add_seed(parser: ArgumentParser, default: int = DEFAULT_SEED) -> None:
    parser.add_argument(
        "--seed", type=int, default=default, metavar="S", help=f"the first seed (default {default})"
    )


def add_jobs(parser: ArgumentParser) -> None:
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="worker processes (default 1)")
    parser.add_argument("--ray", metavar="ADDRESS", help="send the jobs to this running Ray cluster")


def env_kwargs(args: Namespace, env: str | None = None) -> dict[str, Any]:
    """The --set pairs, each read by its option's type."""
    from pargym.envs.lookup import game_class
    from pargym.envs.sources.source import is_foreign

    env = env or args.env
    return parse_settings(args.set, None if is_foreign(env) else get_type_hints(game_class(env)))


def env_source(args: Namespace) -> "EnvSource":
    """ENV with its --set options. A game wins over a file of the same name."""
    from pargym.envs.sources.source import EnvSource, make_source
    from pargym.tabular.storage import is_saved_table, load_model

    text: str = args.env
    is_game = find_game(text) is not None
    if not is_game and text.lower().endswith(".py"):
        raise UsageError(f"name the env's class or function after the file, as in {text}:MyEnv")
    if not is_game and (text.endswith(".npz") or is_saved_table(text)):
        if args.set:
            raise UsageError("a saved table has its options already; leave out --set")
        return EnvSource.of(load_model(text))
    env, home = _imported_env(text) if ":" in text and not is_game else (text, None)
    try:
        options = env_kwargs(args, env) if isinstance(env, str) else parse_settings(args.set)
    except UnknownGameError:
        raise UsageError(
            f"there is no game {text!r}; choose from {', '.join(GAMES)}, or give {_OTHER_ENVS}"
        ) from None
    return replace(make_source(env, options), home=home)


def _imported_env(text: str) -> tuple[Any, "ModuleLocation"]:
    """After the colon is a name in the module, or else an id that importing the module registers."""
    import gymnasium as gym

    from pargym.imports import ModuleLocation, importing

    path, _, name = text.rpartition(":")
    with importing("env", text):
        module = (home := ModuleLocation.of(path)).load()
    if home.folder not in sys.path:  # The env may import its neighbours later, as it plays.
        sys.path.append(home.folder)
    with suppress(AttributeError):
        return attrgetter(name)(module), home
    if any(name in (id_, id_.rpartition("-v")[0]) for id_ in gym.registry):
        return name, home
    envs = [key for key, each in vars(module).items() if isinstance(each, type) and hasattr(each, "step")]
    raise UsageError(f"{path} has no {name!r}" + (f"; its envs are {', '.join(envs)}" if envs else ""))


def read_json(path: str) -> Any:
    return parse_json(Path(path).read_bytes(), path)


def parse_json(text: str | bytes, source: str) -> Any:
    """JSON that a user typed. `null` is refused, since it would pass for nothing given."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{source} is not JSON: {error}") from None
    if value is None:
        raise UsageError(f"{source} holds only null")
    return value
