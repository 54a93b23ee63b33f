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
        "--full", action="store_true", help="also the VecEnv, two threads, and growth with size"
    )
    parser.add_argument("--json", metavar="FILE", help="save the figures")


def run(args: Namespace) -> None:
    from pargym.scripts.measuring import cases, timing

    rounds = integer("--rounds", args.rounds, 1, 1000)
    path = args.json and writable(args.json)
    with ExitStack() as stack:
        report = timing.time_cases(cases.all_cases(stack, full=args.full), rounds, _SECONDS_A_CASE)
    if path:
        timing.save(report, path)
    print(timing.as_text(report))
