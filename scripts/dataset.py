"""`pargym dataset`."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from pargym.randomness.seeds import DATASET_SEED
from pargym.scripts import arguments


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_env(parser)
    parser.add_argument("policy", metavar="POLICY", help=arguments.POLICY_HELP)
    parser.add_argument("--id", required=True, help="the new dataset's, such as hanoi/optimal-v0")
    parser.add_argument("--episodes", type=int, default=100, metavar="N", help="how many (default 100)")
    arguments.add_seed(parser, DATASET_SEED)
    parser.add_argument(
        "--epsilon",
        type=float,
        default=0.0,
        metavar="E",
        help="the chance that a step takes a random legal action instead (default 0)",
    )
    parser.add_argument(
        "--reference-scores",
        action=BooleanOptionalAction,
        help="play random and par for Minari's normalised score (default: unless that takes minutes)",
    )


def run(args: Namespace) -> None:
    from pargym.agents.datasets import write_dataset

    dataset = write_dataset(
        args.env,
        args.policy,
        args.id,
        episodes=args.episodes,
        seed=args.seed,
        epsilon=args.epsilon,
        env_kwargs=arguments.env_kwargs(args),
        reference_scores=args.reference_scores,
    )
    folder = dataset.storage.data_path.parent
    print(f"{folder}: {dataset.total_episodes:,} episodes, {dataset.total_steps:,} steps.")
    print(f"Next, in Python: minari.load_dataset({args.id!r})")
