"""The flags that several commands share."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any, get_type_hints

from pargym.errors import UsageError
from pargym.literals import parse_settings
from pargym.randomness.seeds import DEFAULT_SEED
from pargym.registry import GAMES

POLICY_HELP = "a solver (expectimax,depth=3), a run folder, a .zip, pretrained, or module:name"


def add_env(parser: ArgumentParser, others: str = "") -> None:
    """ENV and --set. Read them with `args.env` and `env_kwargs(args)`."""
    parser.add_argument(
        "env", metavar="ENV", help=f"{', '.join(GAMES)}; any letter case, and -v0 is optional{others}"
    )
    add_set(parser)


def add_set(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="an option of the game; see 'pargym list'",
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
