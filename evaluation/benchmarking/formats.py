"""A report as files."""

import json
import os
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any

from pargym.errors import NewerFormatError, UsageError, check_format, check_type
from pargym.evaluation.benchmarking import summary
from pargym.evaluation.benchmarking.results import Results
from pargym.evaluation.benchmarking.runs import Method, run_as_json, run_from_json
from pargym.evaluation.benchmarking.suites import DATA, TaskSpec, suite_names, suite_tasks
from pargym.evaluation.policies import unused_name
from pargym.evaluation.reports.documents import write_csv
from pargym.files import PLOT_SUFFIXES, PathLike, atomic, target

FORMAT = 1
PUBLISHED_FILE = DATA / "baselines.json"
SUFFIXES = (".json", ".csv", ".md", ".tex", ".html", *PLOT_SUFFIXES)


def save(results: Results, path: PathLike) -> None:
    path = target(path, SUFFIXES)
    texts: dict[str, Callable[[Results], str]] = {
        ".json": _as_json,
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
    return {name: method.only(tasks) for name, method in _published().items()}


def read_joined(paths: PathLike | Iterable[PathLike], *more: PathLike) -> Results:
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
    return Results(suite, suite_tasks(suite, tasks), in_order)


def _merged(first: Method, second: Method) -> Method | None:
    """One method with the runs of both, unless their code differs, or a run that both have."""
    if (first.fingerprint, first.published) != (second.fingerprint, second.published):
        return None
    runs = {(run.seed, run.task): run for run in first.runs}
    for run in second.runs:
        held = runs.setdefault((run.seed, run.task), run)
        if held.mean != run.mean:
            return None
    return replace(first, runs=sorted(runs.values(), key=lambda run: run.seed))


@cache
def _published() -> dict[str, Method]:
    return _read(PUBLISHED_FILE).methods if PUBLISHED_FILE.exists() else {}


def _as_json(results: Results) -> str:
    methods = {
        name: vars(method) | {"runs": list(map(run_as_json, method.runs))}
        for name, method in results.methods.items()
    }
    stored = {"format": FORMAT, "suite": results.suite, "tasks": list(map(asdict, results.specs))}
    return json.dumps(stored | {"methods": methods})


def _read(path: Path) -> Results:
    try:
        stored = json.loads(path.read_bytes())
        check_format(path, stored["format"], FORMAT)
        suite, specs = stored["suite"], [TaskSpec(**task) for task in stored["tasks"]]
        if suite not in suite_names():
            raise NewerFormatError(f"{path} is of the suite {suite!r}, which is not here; upgrade pargym")
        if specs != suite_tasks(suite, [spec.name for spec in specs]):
            raise ValueError(f"its tasks are not those of {suite}")
        tasks = {spec.name for spec in specs}
        return Results(suite, specs, {name: _method(each, tasks) for name, each in stored["methods"].items()})
    except NewerFormatError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise UsageError(
            f"{path} is damaged, or not a saved report: {type(error).__name__}: {error}"
        ) from error


def _method(stored: dict[str, Any], tasks: set[str]) -> Method:
    runs = list(map(run_from_json, stored["runs"]))
    if not runs or len({(run.seed, run.task) for run in runs if run.task in tasks}) != len(runs):
        raise ValueError("a method has no runs, a run twice, or a run of an unknown task")
    return Method(check_type("fingerprint", stored["fingerprint"], ""), runs, bool(stored["published"]))


def _as_page(results: Results) -> str:
    from pargym.evaluation.benchmarking.page import as_page

    return as_page(results)


def _write_csv(results: Results, path: Path) -> None:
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
