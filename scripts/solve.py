"""`pargym solve`."""

from argparse import ArgumentParser, Namespace
from glob import glob
from pathlib import Path
from typing import Any

from pargym.errors import UsageError, fraction, invalid
from pargym.files import PLOT_SUFFIXES, target, writable
from pargym.scripts import arguments


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_any_env(parser)
    parser.add_argument(
        "policies",
        nargs="*",
        default=[],
        metavar="POLICY",
        help="a .npy, a run folder, a .zip, a solver or file.py:name, with settings after commas "
        "(q.npy,masks=false); with none, the env's summary is shown",
    )
    parser.add_argument("--gamma", type=float, default=1.0, metavar="G", help="a discount (default 1)")
    parser.add_argument("--max-steps", type=int, metavar="N", help="a step limit, in place of the env's")
    parser.add_argument("--state", metavar="MODULE:NAME", help="a function from the env to its state")
    parser.add_argument("--plot", metavar="FILE", help="draw the policy, or par, as .png, .pdf or .svg")
    parser.add_argument("--save", metavar="FILE", help="save the table, which can then be given as ENV")
    parser.add_argument("--csv", metavar="FILE", help="save a row for each policy, or for par and random")


def run(args: Namespace) -> None:
    from pargym.evaluation.tables import grades
    from pargym.evaluation.tables.tabulate import tabulate

    gamma = fraction("--gamma", args.gamma)
    policies = [each for policy in args.policies for each in _expanded(policy)]
    plot = None if args.plot is None else target(args.plot, PLOT_SUFFIXES)
    csv = None if args.csv is None else target(args.csv, [".csv"])
    saved = None if args.save is None else _table_file(args.save)
    if plot and len(policies) > 1:
        raise UsageError("--plot draws one policy; name one, or none for par")

    table = tabulate(arguments.env_source(args), state=_state(args.state), max_steps=args.max_steps)
    if saved:
        table.save(saved)
    graded = [grades.grade(table, policy, gamma) for policy in policies]
    if csv:
        grades.save_csv(csv, graded or [grades.grade(table, name, gamma) for name in ("optimal", "random")])
    if len(graded) == 1 and (error := graded[0].error):
        raise error
    try:
        if not graded:
            table.summary(gamma=gamma)
        else:
            print(graded[0].found if len(graded) == 1 else grades.document(graded).as_text())
    finally:  # a closed pipe must not cost the picture
        if plot:
            table.plot(policies[0] if policies else None, path=plot, gamma=gamma)
    if failed := sum(each.found is None for each in graded):
        raise UsageError(f"{failed} of the {len(graded)} policies could not be graded")


def _expanded(policy: str) -> list[str]:
    """A folder of runs stands for each run, and a pattern for each file, since Windows leaves that to us."""
    from pargym.agents.storage.runs import find_runs

    if "*" in policy and (paths := glob(policy)):  # noqa: PTH207  (Path.glob takes no absolute pattern)
        return sorted(paths)
    return [str(run) for run in find_runs(Path(policy))] or [policy]


def _table_file(text: str) -> Path:
    """A forgotten file name would leave a policy's or the env's own file after the flag."""
    from pargym.tabular.storage import is_saved_table

    if (path := writable(text)).exists() and not is_saved_table(path):
        raise UsageError(f"{path} exists, and is not a saved table; give --save another name")
    return path


def _state(text: str | None) -> Any:
    from pargym.imports import IMPORT_PATH, imported

    if text is not None and not IMPORT_PATH.fullmatch(text):
        raise invalid("--state", text, "module:function or file.py:function")
    return None if text is None else imported("function", text)[0]
