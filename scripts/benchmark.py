"""`pargym benchmark`."""

from argparse import ArgumentParser, Namespace

from pargym.errors import UsageError
from pargym.files import target
from pargym.scripts import arguments


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "methods",
        nargs="*",
        default=[],
        metavar="MODULE:NAME",
        help="a function (task, seed) that returns a policy, or a baseline's name to run it again; "
        "with none, the published baselines are printed",
    )
    parser.add_argument("--suite", help="quick-v1 (the default), standard-v1, quick-v0 or standard-v0")
    seeds = parser.add_mutually_exclusive_group()
    seeds.add_argument("--seeds", type=int, default=3, metavar="N", help="runs on each task (default 3)")
    seeds.add_argument("--seed", type=int, nargs="+", metavar="S", help="only the runs with these seeds")
    parser.add_argument(
        "--tasks",
        nargs="+",
        metavar="TASK",
        help="published tasks' names, or module:name of a TaskSpec or a list of them",
    )
    parser.add_argument("--out", metavar="FOLDER", help="keep each finished run here")
    parser.add_argument("--resume", action="store_true", help="do only the runs that --out lacks")
    parser.add_argument("--fresh", action="store_true", help="replace this call's runs in --out")
    parser.add_argument(
        "--save",
        action="append",
        default=[],
        metavar="FILE",
        help="write the report as .html, .json, .csv, .md, .tex, .png, .pdf or .svg; may be repeated",
    )
    arguments.add_jobs(parser)


def run(args: Namespace) -> None:
    from pargym.evaluation.benchmarking.benchmark import benchmark
    from pargym.evaluation.benchmarking.saving import SUFFIXES

    files = [target(path, SUFFIXES) for path in args.save]
    settings = {key: vars(args)[key] for key in ("suite", "out", "resume", "fresh", "jobs", "ray")}
    tasks = args.tasks and [task for word in args.tasks for task in word.split(",") if task]
    report = benchmark(args.methods, tasks=tasks, seeds=args.seed or args.seeds, **settings)
    try:
        print(report)
    finally:  # a closed pipe must not cost the files
        for path in files:
            report.save(path)
    if failed := sum(map(len, report.failures.values())):
        raise UsageError(f"{failed} of the runs have no score; --save report.html keeps their tracebacks")
