"""`pargym simulate`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from pargym.errors import UsageError, integer
from pargym.files import PLOT_SUFFIXES, target
from pargym.scripts import arguments

_TICKS = 1000
_MAX_TICKS = 10**7  # every tick's counts are kept


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_set(parser)
    parser.add_argument("--world", type=Path, metavar="FILE", help="start from rows of . (water), f and S")
    parser.add_argument(
        "--ticks", type=int, metavar="N", help=f"default {_TICKS}, or with --watch until the window closes"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="default 0")
    parser.add_argument("--csv", metavar="FILE", help="save the populations at each tick")
    parser.add_argument("--plot", metavar="FILE", help="draw them over time and in the phase plane")
    parser.add_argument("--watch", action="store_true", help="show the sea live in a window")


def run(args: Namespace) -> None:
    from pargym.envs.drawing import has_display
    from pargym.viewer.simulating import live
    from pargym.viewer.simulating.census import Census
    from pargym.viewer.simulating.worlds import make_world

    ticks = None if args.ticks is None else integer("--ticks", args.ticks, 0, _MAX_TICKS)
    if args.watch and not has_display():
        raise UsageError("there is no display to show on; leave out --watch, and use --plot or --csv")
    census = Census(make_world(arguments.env_kwargs(args, "WaTor"), args.seed, args.world))
    csv = None if args.csv is None else target(args.csv, [".csv"])
    plot = None if args.plot is None else target(args.plot, PLOT_SUFFIXES)

    if args.watch:
        live.show(census, ticks)
    else:
        census.run(_TICKS if ticks is None else ticks)
    if csv:
        census.save_csv(csv)
    if plot:
        from pargym.viewer.simulating.plot import save_plot

        save_plot(census, plot)
    print(census.summary())
