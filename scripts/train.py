"""`pargym train`."""

import re
import sys
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from itertools import count
from pathlib import Path
from typing import Any

from pargym.errors import UsageError
from pargym.literals import parse_settings
from pargym.registry import find_game, registration
from pargym.scripts import arguments
from pargym.shell import command_line


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_any_env(parser)
    parser.add_argument("--algo", metavar="A", help="maskable-ppo, ppo, dqn, or for 2048 ntuple")
    parser.add_argument("--steps", type=_steps, metavar="N", help="the run's total, such as 200000 or 2e5")
    parser.add_argument("--minutes", type=float, metavar="M", help="this call's time spent learning")
    parser.add_argument(
        "--seed",
        type=int,
        nargs="+",
        metavar="S",
        help="several give a folder of runs (default 0, or with --resume the run's own)",
    )
    parser.add_argument("--out", metavar="DIR", help="the run folder (default: a new one in runs/)")
    parser.add_argument("--resume", action="store_true", help="go on from the run's last checkpoint")
    parser.add_argument(
        "--param",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="override one of the preset's entries",
    )
    parser.add_argument("--device", metavar="D", help="for torch (default cpu)")
    parser.add_argument("--threads", type=int, metavar="N", help="for each run")
    arguments.add_jobs(parser)


def _steps(text: str) -> int:
    try:
        if float(text).is_integer():
            return int(float(text))
    except ValueError:
        pass
    raise ArgumentTypeError(f"expected a whole number, got {text!r}")


def run(args: Namespace) -> None:
    began = time.monotonic()
    from pargym.agents.training.train import run_folders, train

    env: Any
    if find_game(args.env):  # It goes by its id, so that the preset fills in the options left open.
        env, options, name = args.env, arguments.env_kwargs(args), registration(args.env).short_name
    else:
        env, options = _other_env(args), None
        name = re.sub(r"-v\d+$|[^\w-]", "", env.id.rpartition("/")[2]).lower() or "env"
    out = Path(args.out) if args.out is not None else _default_folder(name, args.resume)
    seed = args.seed[0] if args.seed and len(args.seed) == 1 else args.seed
    try:
        train(
            env,
            algo=args.algo,
            steps=args.steps,
            minutes=args.minutes,
            seed=seed,
            out=out,
            resume=args.resume,
            env_kwargs=options,
            hyperparams=parse_settings(args.param),
            device=args.device,
            threads=args.threads,
            jobs=args.jobs,
            ray=args.ray,
        )
    except KeyboardInterrupt:
        if out.exists():
            print(f"pargym: --resume goes on from the last checkpoint in {out}", file=sys.stderr)
        raise
    for folder in run_folders(out, seed, resume=args.resume).values():
        _summarise(folder)
    print(f"Took {time.monotonic() - began:.0f} s.")
    sets = [word for pair in args.set for word in ("--set", pair)]
    policy = f"./{out}" if str(out) == out.name else out  # a bare name could also be a solver's
    print(
        "Next:",
        command_line(["pargym", "compare" if isinstance(env, str) else "solve", args.env, policy, *sets]),
    )


def _other_env(args: Namespace) -> Any:
    from pargym.agents.storage.runs import TABLE

    try:
        return arguments.env_source(args)
    except UsageError as error:
        if (
            args.resume
            and args.out
            and (table := Path(args.out, TABLE)).is_file()
            and table != Path(args.env)
        ):
            raise UsageError(f"{error}; to resume without the env, give {table} in its place") from error
        raise


def _default_folder(name: str, resume: bool) -> Path:
    """The first of runs/NAME, runs/NAME-2, ... that is not there, or to resume, the one before it."""

    def numbered(number: int) -> Path:
        return Path("runs", name if number <= 1 else f"{name}-{number}")

    free = next(number for number in count(1) if not numbered(number).exists())
    return numbered(free - 1 if resume else free)


def _summarise(folder: Path) -> None:
    from pargym.agents.storage.runs import Run
    from pargym.agents.training.session import brief, exactness

    run = Run.read(folder)
    figures = [] if run.best_return is None else [f"agent {brief(run.best_return)}"]
    for name, mean in run.baselines.items():
        caveat = f" (from {run.estimated[name]} episodes)" if name in run.estimated else ""
        figures.append(f"{name} {brief(mean)}{caveat}")
    learnt = f"{run.steps:,} steps, {run.seconds:.0f} s of learning"
    what = f"Mean return ({exactness(run)})" if run.table else "Validation return"
    print(f"{folder}: {learnt}. {what}: {', '.join(figures)}.")
