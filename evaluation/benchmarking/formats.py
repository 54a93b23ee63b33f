"""A report as files."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from pargym.agents.policy_lookup import unused_name
from pargym.errors import NewerFormatError, UsageError
from pargym.evaluation.benchmarking import summary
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
from pargym.evaluation.reports.documents import write_csv
from pargym.files import PLOT_SUFFIXES, PathLike, atomic, target
from pargym.records import blaming, read_record, write_record

FORMAT = 2
SUFFIXES = (".json", ".csv", ".md", ".tex", ".html", *PLOT_SUFFIXES)


@dataclass(frozen=True)
class _ReportFile:
    suite: str
    tasks: list[MeasuredTask]
    methods: dict[str, Method]
    missing: list[Key] = field(default_factory=list)


def save(results: SuiteResults, path: PathLike) -> None:
    path = target(path, SUFFIXES)
    if path.suffix.lower() == ".json":
        write_record(
            path, _ReportFile(results.suite, results.specs, results.methods, results.missing), FORMAT
        )
        return
    texts: dict[str, Callable[[SuiteResults], str]] = {
        ".md": lambda results: summary.document(results).as_markdown(),
        ".tex": lambda results: summary.document(results).as_latex(),
        ".html": _as_page,
    }
    with atomic(path) as partial:
        if (suffix := path.suffix.lower()) in texts:
            partial.write_text(texts[suffix](results) + "\n", encoding="utf-8")
        elif suffix == ".csv":
            _write_csv(results, partial)
        else:
            from pargym.evaluation.benchmarking.plots import save_overview

            save_overview(results, partial)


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


def _as_page(results: SuiteResults) -> str:
    from pargym.evaluation.benchmarking.page import as_page

    return as_page(results)


def _write_csv(results: SuiteResults, path: Path) -> None:
    """A row for each run."""
    specs = {spec.name: spec for spec in results.specs}
    fields = ("seed", "mean", "success", "regret", "steps", "seconds", "error", "efficiency")
    rows = [
        (
            name,
            run.task,
            specs[run.task].skill,
            specs[run.task].score(run),
            *(getattr(run, each) for each in fields),
        )
        for name, method in results.methods.items()
        for run in method.runs
    ]
    write_csv(path, ("method", "task", "skill", "score", *fields), rows, results.methods)
