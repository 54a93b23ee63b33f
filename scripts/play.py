"""`pargym play`."""

from argparse import ArgumentParser, Namespace

from pargym.scripts import arguments


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_env(parser)
    arguments.add_seed(parser)


def run(args: Namespace) -> None:
    from pargym.viewer.play import play

    print(play(args.env, seed=args.seed, env_kwargs=arguments.env_kwargs(args)))
