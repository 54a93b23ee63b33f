"""A report as files."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from pargym.agents.policy_lookup import unused_name
from pargym.errors import NewerFormatError, UsageError
from pargym.evaluation.benchmarking import summary
from pargym.evaluation.benchmarking.results import SuiteResults
from pargym.evaluation.benchmarking.runs import Method
from pargym.evaluation.benchmarking.suites import DATA, MeasuredTask, suite_names, suite_tasks
from pargym.evaluation.reports.documents import write_csv
from pargym.files import PLOT_SUFFIXES, PathLike, atomic, target
from pargym.records import blaming, read_record, write_record

FORMAT = 2
PUBLISHED_FILE = DATA / "baselines.json"
SUFFIXES = (".json", ".csv", ".md", ".tex", ".html", *PLOT_SUFFIXES)


@dataclass(frozen=True)
class _ReportFile:
    suite: str
    tasks: list[MeasuredTask]
    methods: dict[str, Method]


def save(results: SuiteResults, path: PathLike) -> None:
    path = target(path, SUFFIXES)
    if path.suffix.lower() == ".json":
        write_record(path, _ReportFile(results.suite, results.specs, results.methods), FORMAT)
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


def published(tasks: set[str]) -> dict[str, Method]:
    """The baselines' runs on these tasks. A task is the same in every suite that has it."""
    kept = {name: [run for run in each.runs if run.task in tasks] for name, each in _published().items()}
    return {name: Method(runs, published=True) for name, runs in kept.items()}


def read_joined(paths: PathLike | Iterable[PathLike], *more: PathLike) -> SuiteResults:
    files = [Path(path) for path in (*([paths] if isinstance(paths, str | os.PathLike) else paths), *more)]
    if not files:
        raise UsageError("give at least one file that Report.save wrote as .json")
    parts = {path: _read(path) for path in files}
    suite, methods = parts[files[0]].suite, dict[str, Method]()
    for path, part in parts.items():
        if part.suite != suite:
            raise UsageError(f"{files[0]} is of {suite} and {path} of {part.suite}, so they cannot be joined")
        for name, method in part.methods.items():
            if name not in methods:
                methods[name] = method
            elif merged := _merged(methods[name], method):
                methods[name] = merged
            elif method not in methods.values():
                methods[unused_name(f"{name} ({path.stem})", methods)] = method
    tasks = {task for part in parts.values() for task in part.tasks}
    in_order = dict(sorted(methods.items(), key=lambda item: item[1].published))
    return SuiteResults(suite, suite_tasks(suite, tasks), in_order)


def _merged(first: Method, second: Method) -> Method | None:
    """One method with the runs of both, unless they differ in a run that both have."""
    if first.published != second.published:
        return None
    runs = {(run.seed, run.task): run for run in first.runs}
    for run in second.runs:
        held = runs.setdefault((run.seed, run.task), run)
        if held.mean != run.mean:
            return None
    return replace(first, runs=sorted(runs.values(), key=lambda run: run.seed))


@cache
def _published() -> dict[str, Method]:
    return _read(PUBLISHED_FILE).methods


def _read(path: Path) -> SuiteResults:
    file = read_record(path, _ReportFile, FORMAT, "a saved report")
    if file.suite not in suite_names():
        raise NewerFormatError(f"{path} is of the suite {file.suite!r}, which is not here; upgrade pargym")
    with blaming(path, "a saved report"):
        names = {task.name for task in file.tasks} | {
            run.task for m in file.methods.values() for run in m.runs
        }
        if file.tasks != suite_tasks(file.suite, names):
            raise ValueError(f"its tasks are not those of {file.suite}")
    return SuiteResults(file.suite, file.tasks, file.methods)


def _as_page(results: SuiteResults) -> str:
    from pargym.evaluation.benchmarking.page import as_page

    return as_page(results)


def _write_csv(results: SuiteResults, path: Path) -> None:
    """A row for each run."""
    specs = {spec.name: spec for spec in results.specs}
    fields = ("seed", "mean", "success", "regret", "steps", "seconds", "error")
    rows = [
        (name, run.task, specs[run.task].skill, score, *(getattr(run, field) for field in fields))
        for name, method in results.methods.items()
        for run in method.runs
        for score in [None if run.mean is None else specs[run.task].score(run.mean)]
    ]
    write_csv(path, ("method", "task", "skill", "score", *fields), rows, results.methods)
