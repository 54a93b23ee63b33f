"""The flags that several commands share."""

from argparse import ArgumentParser, Namespace
from typing import Any, get_type_hints

from pargym.literals import parse_settings
from pargym.registry import GAMES
from pargym.rollouts.seeds import DEFAULT_SEED

POLICY_HELP = "a solver (expectimax,depth=3), a run folder, a .zip, pretrained, or module:name"


def add_env(parser: ArgumentParser) -> None:
    """ENV and --set. Read them with `args.env` and `env_kwargs(args)`."""
    parser.add_argument(
        "env", metavar="ENV", help=f"{', '.join(GAMES)}; any letter case, and -v0 is optional"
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

    return parse_settings(args.set, get_type_hints(game_class(env or args.env)))
