"""The `pargym` command."""

import argparse
import atexit
import errno
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from pargym.errors import MissingExtraError, UsageError
from pargym.version import VERSION

# Each has a module of its name here, with `add_arguments(parser)` and `run(args)`.
COMMANDS = {
    "list": "Show the games, their options and their solvers.",
    "solve": "Find the best play in a small env, check the env, and grade policies exactly.",
    "train": "Train an agent with the game's preset.",
    "compare": "Play policies on the same seeds, and measure them against par.",
    "benchmark": "Grade learning algorithms on a suite of tasks, beside published baselines.",
    "watch": "Show policies playing, in a window or as a GIF or MP4.",
    "play": "Play a game by hand.",
    "simulate": "Run Wa-Tor's sea with no player.",
    "dataset": "Write a policy's episodes as a Minari dataset.",
    "speed": "Measure steps a second on this machine.",
}

_USAGE_ERROR = 2
_INTERRUPTED = 130
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_OUT_OF_MEMORY = "out of memory; use a smaller game, fewer envs or fewer --jobs"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(_USAGE_ERROR, f"pargym: error: {message}; see '{self.prog} --help'\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status.

    A user's mistake or a fault of the machine is printed as one line. Anything else is a bug, and keeps
    its traceback.
    """
    argv = sys.argv[1:] if argv is None else list(argv)
    command = _overview().parse_args(argv[:1] or ["--help"]).command
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # Windows does not write to a pipe in UTF-8
    # Importing and compiling make a million objects that stay, and looking for cycles among them is slow.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            args = parser_of(command).parse_intermixed_args(argv[1:])
            import_module(f"pargym.scripts.{command}").run(args)
        sys.stdout.flush()
    except (UsageError, OSError, MissingExtraError, MemoryError) as error:
        if _is_broken_pipe(error):  # the reader, such as `head`, has seen enough
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0
        if os.environ.get("PARGYM_TRACEBACK"):
            raise
        message = _OUT_OF_MEMORY if isinstance(error, MemoryError) else " ".join(str(error).split())
        print(f"pargym: error: {message}", file=sys.stderr)
        return _USAGE_ERROR
    except KeyboardInterrupt:
        print("pargym: interrupted", file=sys.stderr)
        return _INTERRUPTED
    return 0


def _is_broken_pipe(error: Exception) -> bool:
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None  # with a file's name, it is that name that Windows refuses
    return isinstance(error, BrokenPipeError)


def parser_of(command: str) -> argparse.ArgumentParser:
    parser = _Parser(prog=f"pargym {command}", description=COMMANDS[command], allow_abbrev=False)
    import_module(f"pargym.scripts.{command}").add_arguments(parser)
    return parser


def _overview() -> argparse.ArgumentParser:
    """Only the chosen command's module is imported, so that help is quick."""
    parser = _Parser(prog="pargym", description="Reinforcement-learning games, each with a par.")
    parser.add_argument("--version", action="version", version=f"pargym {VERSION}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser


def _show_warning(message: Warning | str, *_where: Any, **_more: Any) -> None:
    print(f"pargym: {message}", file=sys.stderr)
