"""Some of a report's methods and tasks."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

from pargym.errors import UsageError, invalid, one_of
from pargym.evaluation.benchmarking.results import SuiteResults
from pargym.evaluation.benchmarking.runs import Method
from pargym.evaluation.benchmarking.suites import suite_of


def selected(results: SuiteResults, methods: Any, tasks: Any) -> SuiteResults:
    tasks = results.tasks if tasks is None else _chosen("task", tasks, results.tasks)
    if methods is None:
        methods = [name for name, each in results.methods.items() if any(r.task in tasks for r in each.runs)]
    names = _chosen("method", methods, results.methods)
    renamed = {name: methods[name] if isinstance(methods, Mapping) else name for name in names}
    for name in renamed.values():
        if not isinstance(name, str) or not name.strip():
            raise invalid("a method's new name", name, "text")
    _require_different("method", renamed.values())
    return SuiteResults(
        suite_of(tasks, results.suite),
        [results.specs[results.tasks.index(task)] for task in tasks],
        {new: _on_tasks(old, results.methods[old], tasks) for old, new in renamed.items()},
        [
            key._replace(method=renamed[key.method])
            for key in results.missing
            if key.method in renamed and key.task in tasks
        ],
    )


def _chosen(what: str, given: Any, known: Collection[str]) -> list[str]:
    """A `TaskSpec` stands for its name."""
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    names = [one_of(f"a {what}", getattr(each, "name", each), known) for each in listed]
    if not names:
        raise UsageError(f"{what}s is empty; leave it out, or choose from {', '.join(map(repr, known))}")
    _require_different(what, names)
    return names


def _require_different(what: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise UsageError(f"{count} {what}s would be named {name!r}; give each name once")


def _on_tasks(name: str, method: Method, tasks: list[str]) -> Method:
    runs = [run for run in method.runs if run.task in tasks]
    if not runs:
        raise UsageError(f"{name!r} has no run on these tasks; leave it out")
    # Which runs were resumed is not kept, so this counts only those that must have been.
    return replace(method, runs=runs, resumed=max(0, method.resumed - (len(method.runs) - len(runs))))
