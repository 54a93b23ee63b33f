"""`pargym compare`."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from pargym.files import PLOT_SUFFIXES, target
from pargym.scripts import arguments

_FILES = {"json": [".json"], "csv": [".csv"], "md": [".md"], "tex": [".tex"], "plot": list(PLOT_SUFFIXES)}


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_any_env(parser)
    parser.add_argument(
        "policies",
        nargs="*",
        default=[],
        metavar="POLICY",
        help=f"{arguments.POLICY_HELP}; where none is a solver, the game's solvers are added",
    )
    parser.add_argument(
        "--episodes", type=_episodes, default=100, metavar="N", help="for each policy (default 100), or all"
    )
    arguments.add_seed(parser)
    parser.add_argument("--positions", metavar="FILE", help="a JSON list with each episode's start")
    parser.add_argument("--par", metavar="POLICY", help="the policy that scores 1")
    parser.add_argument("--against", metavar="POLICY", help="show differences from this policy, not from par")
    parser.add_argument("--json", metavar="FILE", help="save everything, for Comparison.load")
    parser.add_argument("--csv", metavar="FILE", help="save a row for each episode")
    parser.add_argument("--md", metavar="FILE", help="save the tables as Markdown")
    parser.add_argument("--tex", metavar="FILE", help="save the tables as LaTeX")
    parser.add_argument("--plot", metavar="FILE", help="draw the returns, as .png, .pdf or .svg")
    parser.add_argument("--trace", metavar="FILE", help="save a line of JSON for each move")
    arguments.add_jobs(parser)


def run(args: Namespace) -> None:
    from pargym.evaluation.comparing import compare
    from pargym.evaluation.comparing.lineup import line_up
    from pargym.evaluation.comparing.playing import schedule

    source = arguments.env_source(args)
    files = [target(path, ends) for flag, ends in _FILES.items() if (path := vars(args)[flag]) is not None]
    positions = None if args.positions is None else arguments.read_json(args.positions)
    plan = schedule(source, args.episodes, args.seed, positions)
    lineup = line_up(source, args.policies, args.par, [] if args.against is None else [args.against])

    comparison = compare.run(source, lineup, plan, jobs=args.jobs, ray=args.ray, trace=args.trace)
    try:
        print(comparison.table(against=args.against))
    finally:  # a closed pipe must not cost the files
        for path in files:
            comparison.save(path)


def _episodes(text: str) -> int | str:
    try:
        return "all" if text.lower() == "all" else int(text)
    except ValueError:
        raise ArgumentTypeError(f"must be a whole number or all, got {text!r}") from None
