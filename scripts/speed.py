"""`pargym speed`."""

from argparse import ArgumentParser, Namespace
from contextlib import ExitStack

from pargym.errors import integer
from pargym.files import writable

_SECONDS_A_CASE = 0.1


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--rounds", type=int, default=7, metavar="N", help="times that each case is timed (default 7)"
    )
    parser.add_argument(
        "--full", action="store_true", help="also the VecEnv, threads, sizes, states, pictures and regret"
    )
    parser.add_argument("--training", action="store_true", help="time the presets' training instead")
    parser.add_argument("--json", metavar="FILE", help="save the figures")


def run(args: Namespace) -> None:
    from pargym.scripts.measuring import cases, planning, timing, training

    rounds = integer("--rounds", args.rounds, 1, 1000)
    path = args.json and writable(args.json)
    with ExitStack() as stack:
        if args.training:
            chosen = list(training.presets(stack))
        else:
            chosen = cases.all_cases(stack, full=args.full) + (planning.all_cases() if args.full else [])
        report = timing.time_cases(chosen, rounds, _SECONDS_A_CASE)
    if path:
        timing.save(report, path)
    print(timing.as_text(report))
