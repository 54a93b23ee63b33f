"""Writing a report, or a part of it, in the format that a file's extension names."""

import math
from pathlib import Path
from typing import Any

from pargym.errors import UsageError, one_of
from pargym.evaluation.benchmarking import summary
from pargym.evaluation.benchmarking.formats import write_json
from pargym.evaluation.benchmarking.results import SuiteResults
from pargym.evaluation.reports.documents import Document, write_csv
from pargym.evaluation.reports.plot_style import PAPER_STYLE
from pargym.files import PLOT_SUFFIXES, PathLike, atomic, target

SUFFIXES = (".json", ".csv", ".md", ".tex", ".html", *PLOT_SUFFIXES)

_TABLES = {"profile": summary.skills, "tasks": summary.scores, "aggregates": summary.overall}
_PARTS = (*_TABLES, "curves")

_Rows = tuple[tuple[str, ...], list[tuple[Any, ...]]]  # the headers, and the rows


def save(results: SuiteResults, path: PathLike, part: str | None) -> None:
    suffixes: tuple[str, ...] = SUFFIXES
    if part is not None:
        unsuited = (".json",) if one_of("part", part, _PARTS) in _TABLES else (".json", ".md", ".tex")
        suffixes = tuple(suffix for suffix in SUFFIXES if suffix not in unsuited)
    if part == "curves" and not any(method.has_curves for method in results.methods.values()):
        raise UsageError("no method recorded a curve; call task.record as it learns, or use task.callback()")
    path = target(path, suffixes)
    if (suffix := path.suffix.lower()) == ".json":
        write_json(results, path)
        return
    with atomic(path) as partial:
        if suffix == ".csv":
            write_csv(partial, *_numbers(results, part))
        elif suffix in (".md", ".tex"):
            document = _document(results, part)
            text = document.as_markdown() if suffix == ".md" else document.as_latex(only_tables=bool(part))
            partial.write_text(text + "\n", encoding="utf-8")
        else:
            _write_pictures(results, partial, part)


def _document(results: SuiteResults, part: str | None) -> Document:
    if part is None:
        whole = summary.document(results)
        return Document(f"{whole.heading} {summary.KEY}", whole.sections, whole.notes)
    table = _TABLES[part](results)
    return Document(table.caption, [table], summary.notes(results))


def _write_pictures(results: SuiteResults, path: Path, part: str | None) -> None:
    """A figure, or a page with figures. Only these need matplotlib, which is slow to import."""
    import matplotlib as mpl

    from pargym.evaluation.benchmarking import page, plots

    with mpl.rc_context(PAPER_STYLE):
        if path.suffix.lower() != ".html":
            (plots.part_figure(results, part) if part else plots.overview(results)).savefig(path, dpi=200)
        elif part is None:
            path.write_text(page.as_page(results) + "\n", encoding="utf-8")
        else:
            table = _TABLES[part](results) if part in _TABLES else None
            path.write_text(
                page.part_as_page(results, table, plots.part_figure(results, part)) + "\n", "utf-8"
            )


def _numbers(results: SuiteResults, part: str | None) -> _Rows:
    if part is None:
        return _runs(results)
    if part == "aggregates":
        return _aggregates(results)
    if part == "curves":
        runs = [(name, run) for name, method in results.methods.items() for run in method.runs]
        points = [(name, run.task, run.seed, *point) for name, run in runs for point in run.curve]
        return ("method", "task", "seed", "step", "score"), points
    scores = summary.by_skill(results) if part == "profile" else summary.by_task(results, results.scores)
    means = [
        (name, label, len(runs), _known(runs.mean()), _known(runs.std(ddof=1)) if len(runs) > 1 else None)
        for name, row in scores.items()
        for label, runs in row.items()
    ]
    return ("method", "skill" if part == "profile" else "task", "runs", "score", "standard_deviation"), means


def _runs(results: SuiteResults) -> _Rows:
    specs = {spec.name: spec for spec in results.specs}
    fields = ("seed", "mean", "success", "regret", "steps", "seconds", "error", "efficiency")
    rows = []
    for name, method in results.methods.items():
        for run in method.runs:
            spec = specs[run.task]
            rows.append(
                (name, run.task, spec.skill, spec.score(run), *(getattr(run, each) for each in fields))
            )
    return ("method", "task", "skill", "score", *fields), rows


def _aggregates(results: SuiteResults) -> _Rows:
    estimates = {"iqm": results.iqm, "mean": results.mean, "optimality_gap": results.optimality_gap}
    rows = []
    for name, method in results.methods.items():
        figures = []
        for estimate in estimates.values():
            value, interval = estimate(name)
            figures += [value, *interval]
        figures += [results.share_at_par(name), summary.budget_used(results, name)]
        rows.append((name, len(method.seeds), *map(_known, figures)))
    headers = [f"{figure}{end}" for figure in estimates for end in ("", "_low", "_high")]
    return ("method", "seeds", *headers, "at_par", "budget_used"), rows


def _known(value: float) -> float | None:
    """A spreadsheet takes an empty cell for a missing number, and "nan" for text."""
    return None if math.isnan(value) else float(value)
