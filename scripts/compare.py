"""`pargym compare`."""

from argparse import ArgumentParser, Namespace

from pargym.files import PLOT_SUFFIXES, target
from pargym.scripts import arguments


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_env(parser)
    parser.add_argument(
        "policies",
        nargs="*",
        default=[],
        metavar="POLICY",
        help=f"{arguments.POLICY_HELP}; where none is a solver, the game's solvers are added",
    )
    parser.add_argument(
        "--episodes", type=int, default=100, metavar="N", help="for each policy (default 100)"
    )
    arguments.add_seed(parser)
    parser.add_argument("--against", metavar="POLICY", help="show differences from this policy, not from par")
    parser.add_argument("--json", metavar="FILE", help="save everything, for Comparison.load")
    parser.add_argument("--csv", metavar="FILE", help="save a row for each episode")
    parser.add_argument("--plot", metavar="FILE", help="draw the returns, as .png, .pdf or .svg")
    arguments.add_jobs(parser)


def run(args: Namespace) -> None:
    from pargym.envs.lookup import make_game
    from pargym.evaluation.comparing import compare
    from pargym.evaluation.policies import resolve_all

    game = make_game(args.env, arguments.env_kwargs(args))
    wanted = ((args.json, [".json"]), (args.csv, [".csv"]), (args.plot, PLOT_SUFFIXES))
    files = [target(path, suffixes) for path, suffixes in wanted if path is not None]
    lineup, slow = compare.line_up(game, args.policies)
    if args.against is not None and args.against not in lineup:
        lineup |= resolve_all([args.against], game)

    comparison = compare.run(
        game, lineup, slow, episodes=args.episodes, seed=args.seed, jobs=args.jobs, ray=args.ray
    )
    try:
        print(comparison.table(against=args.against))
    finally:  # a closed pipe must not cost the files
        for path in files:
            comparison.save(path)
