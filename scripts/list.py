"""`pargym list`."""

import dataclasses
import textwrap
import warnings
from argparse import ArgumentParser, Namespace

from pargym.errors import UsageError
from pargym.registry import GAMES


def add_arguments(parser: ArgumentParser) -> None:
    """It takes none."""


def run(args: Namespace) -> None:
    for env_id, registration in GAMES.items():
        try:
            text = _described(env_id)
        except Exception as error:  # another package's fault must not hide the other games
            if registration.is_ours:
                raise
            cause = str(error) if isinstance(error, UsageError) else f"{type(error).__name__}: {error}"
            warnings.warn(f"{env_id} is left out: {' '.join(cause.split())}", stacklevel=1)
        else:
            print(text, end="\n\n")
    print("Change an option with --set KEY=VALUE. max_steps=none means the game's own limit.")
    print("An extra solver is never par, and plays only when it is named.")


def _described(env_id: str) -> str:
    from pargym.envs.lookup import make_game
    from pargym.literals import as_typed
    from pargym.solvers.catalog import extras, ladder, par_name

    game = make_game(env_id)
    rows = {"options": "  ".join(f"{f.name}={as_typed(f.default)}" for f in dataclasses.fields(game))}
    for title, solvers in (("solvers", ladder(game)), ("extra", extras(game))):
        rows[title] = ", ".join(
            name
            + " (par)" * (name == par_name(game))
            + " (with other options)" * bool(solver.why_unsupported(game))
            for name, solver in solvers.items()
        )
    lines = [
        textwrap.fill(text, 80, initial_indent=f"  {title}:".ljust(11), subsequent_indent=" " * 11)
        for title, text in rows.items()
        if text
    ]
    return "\n".join([env_id, f"  {game.summary}", *lines])
