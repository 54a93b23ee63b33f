"""`pargym watch`."""

from argparse import ArgumentParser, Namespace

from pargym.scripts import arguments


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_any_env(parser)
    parser.add_argument(
        "policies", nargs="*", default=[], metavar="POLICY", help=f"{arguments.POLICY_HELP}; par by default"
    )
    arguments.add_seed(parser)
    parser.add_argument(
        "--episodes", type=int, default=1, metavar="N", help="on consecutive seeds (default 1)"
    )
    parser.add_argument(
        "--record", metavar="FILE", help="write a .gif, an .mp4 or one frame as a .png; needs no display"
    )
    parser.add_argument("--explain", action="store_true", help="show each policy's reasoning and mistakes")
    parser.add_argument("--step", type=int, default=0, metavar="N", help="start after this many moves")
    parser.add_argument(
        "--position", metavar="JSON", help="start from it, such as '{\"pegs\": [0, 1, 2, 0]}'"
    )


def run(args: Namespace) -> None:
    from pargym.viewer.watch import watch

    path = watch(
        arguments.env_source(args),
        args.policies,
        episodes=args.episodes,
        seed=args.seed,
        record=args.record,
        explain=args.explain,
        step=args.step,
        position=None if args.position is None else arguments.parse_json(args.position, "--position"),
    )
    if path is not None:
        print(f"Wrote {path}")
