"""`pargym list`."""

import dataclasses
import textwrap
from argparse import ArgumentParser, Namespace

from pargym.registry import GAMES


def add_arguments(parser: ArgumentParser) -> None:
    """It takes none."""


def run(args: Namespace) -> None:
    from pargym.envs.lookup import make_game
    from pargym.literals import as_typed
    from pargym.solvers import par_name
    from pargym.solvers.catalog import ladder

    for env_id in GAMES:
        game = make_game(env_id)
        options = [f"{field.name}={as_typed(field.default)}" for field in dataclasses.fields(game)]
        solvers = [
            name
            + " (par)" * (name == par_name(game))
            + " (with other options)" * bool(solver.why_unsupported(game))
            for name, solver in ladder(game).items()
        ]
        print(f"{env_id}\n  {game.summary}")
        for title, text in (("options", "  ".join(options)), ("solvers", ", ".join(solvers))):
            print(textwrap.fill(text, 80, initial_indent=f"  {title}: ", subsequent_indent=" " * 11))
        print()
    print("Change an option with --set KEY=VALUE. max_steps=none means the game's own limit.")
