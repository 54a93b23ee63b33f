"""A report as JSON, and reports joined from files and folders."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from pargym.agents.policy_lookup import unused_name
from pargym.errors import NewerFormatError, UsageError
from pargym.evaluation.benchmarking.baselines import BASELINES
from pargym.evaluation.benchmarking.folder import Folder
from pargym.evaluation.benchmarking.results import SuiteResults
from pargym.evaluation.benchmarking.runs import Key, Method
from pargym.evaluation.benchmarking.suites import (
    DATA,
    OWN_SUITE,
    MeasuredTask,
    in_order,
    published_task,
    suite_names,
    suite_of,
)
from pargym.files import PathLike
from pargym.records import blaming, read_record, write_record

FORMAT = 2


@dataclass(frozen=True)
class _ReportFile:
    suite: str
    tasks: list[MeasuredTask]
    methods: dict[str, Method]
    missing: list[Key] = field(default_factory=list)


def write_json(results: SuiteResults, path: Path) -> None:
    write_record(path, _ReportFile(results.suite, results.specs, results.methods, results.missing), FORMAT)


def beside_published(methods: dict[str, Method], tasks: list[MeasuredTask]) -> dict[str, Method]:
    """The methods, and then the baselines' runs on these tasks."""
    names, methods = {task.name for task in tasks}, dict(methods)
    for name, method in (item for report in _published() for item in report.methods.items()):
        if runs := [run for run in method.runs if run.task in names]:
            shown = unused_name(f"{name} (published)" if name in methods else name, methods)
            methods[shown] = Method(runs, published=True)
    return methods


def read_joined(paths: PathLike | Iterable[PathLike], *more: PathLike) -> SuiteResults:
    files = [Path(path) for path in (*([paths] if isinstance(paths, str | os.PathLike) else paths), *more)]
    if not files:
        raise UsageError("give at least one benchmark's folder, or one file that Report.save wrote as .json")
    if len(files) == 1 and not files[0].expanduser().is_dir():
        return _read(files[0])  # as it was saved, perhaps with some baselines left out
    parts = {path: Folder(path).finished() if path.expanduser().is_dir() else _read(path) for path in files}
    tasks, methods = [task for part in parts.values() for task in part.specs], dict[str, Method]()
    suite = suite_of({task.name for task in tasks}, parts[files[0]].suite)
    tasks = in_order(suite, tasks)
    for path, part in parts.items():
        for name, method in part.methods.items():
            if method.published and name.split(" (")[0] in BASELINES:  # added below, on all the tasks
                continue
            if name not in methods:
                methods[name] = method
            elif merged := _merged(methods[name], method):
                methods[name] = merged
            elif method not in methods.values():
                methods[unused_name(f"{name} ({path.stem})", methods)] = method
    held = {Key(name, run.seed, run.task) for name, method in methods.items() for run in method.runs}
    missing = sorted({key for part in parts.values() for key in part.missing} - held)
    return SuiteResults(suite, tasks, beside_published(methods, tasks), missing)


def _merged(first: Method, second: Method) -> Method | None:
    """One method with the runs of both, unless they differ in a run that both have."""
    runs = {(run.seed, run.task): run for run in first.runs}
    for run in second.runs:
        held = runs.setdefault((run.seed, run.task), run)
        if held.mean != run.mean:
            return None
    return replace(first, runs=sorted(runs.values(), key=lambda run: run.seed))


@cache
def _published() -> list[SuiteResults]:
    return [_read(path) for path in sorted(DATA.glob("baselines-*.json"))]


def _read(path: Path) -> SuiteResults:
    file = read_record(path, _ReportFile, FORMAT, "a saved report")
    if file.suite not in (*suite_names(), OWN_SUITE):
        raise NewerFormatError(f"{path} is of the suite {file.suite!r}, which is not here; upgrade pargym")
    with blaming(path, "a saved report"):
        names = {task.name for task in file.tasks}
        if suite_of(names, file.suite) != file.suite or any(
            task != published_task(task.name) for task in file.tasks if not task.is_users_own
        ):
            raise ValueError(f"its tasks are not those of {file.suite}")
        if any(run.task not in names for method in file.methods.values() for run in method.runs):
            raise ValueError("it has a run of an unknown task")
    return SuiteResults(file.suite, file.tasks, file.methods, file.missing)
