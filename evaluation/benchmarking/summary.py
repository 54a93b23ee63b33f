"""A report as tables."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pargym.evaluation.benchmarking.results import SuiteResults
from pargym.evaluation.benchmarking.suites import OWN_SUITE
from pargym.evaluation.reports.cell import Cell
from pargym.evaluation.reports.documents import NOTHING, Document, Section, number, percent, span
from pargym.evaluation.statistics import Estimate
from pargym.types import Array

SCALE = "A score of 0 is random, and 1 is par."
KEY = "After ± is the standard deviation over a method's runs, and the best is in bold."

_COLUMNS = 6  # of skills or tasks; as many as fit a terminal or a paper
_METHODS_IN_PAIRS = 5
_ERRORS_SHOWN = 3
_LITTLE = 0.1  # of a budget


def document(results: SuiteResults) -> Document:
    sections = [skills(results), overall(results), scores(results)]
    if not has_ladders(results):
        sections = [scores(results), overall(results)]
    return Document(heading(results), [*sections, regrets(results), improvement(results)], notes(results))


def has_ladders(results: SuiteResults) -> bool:
    """If no skill has several tasks, the table of skills would repeat that of tasks."""
    return len(results.skills) < len(results.specs)


def heading(results: SuiteResults) -> str:
    return f"{_extent(results)}. {SCALE}"


def overall(results: SuiteResults) -> Section:
    names = list(results.methods)
    iqms = [results.iqm(name) for name in names]
    columns: dict[str, list[str] | list[Cell]] = {
        "method": names,
        "seeds": [str(len(method.seeds)) for method in results.methods.values()],
        "IQM": _marked([Cell(number(iqm.value, 2)) for iqm in iqms]),
        "95% interval": [span(iqm.interval, 2) for iqm in iqms],
        "mean": _marked([_mean(results.scores[name].mean(axis=1)) for name in names]),
        "optimality gap": _marked(
            [Cell(number(results.optimality_gap(name).value, 2)) for name in names], -1
        ),
        "at par": _marked([Cell(percent(results.share_at_par(name))) for name in names]),
        "budget used": [percent(budget_used(results, name)) for name in names],
    }
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    caption = f"{heading(results)} IQM is the interquartile mean, and the interval is the IQM's. {KEY}"
    return Section("Over all the tasks", rows, f"{results.suite}-aggregates", caption)


def budget_used(results: SuiteResults, name: str) -> float:
    """The mean share, over the runs that have a score."""
    shares = results.budget_shares[name]
    return math.nan if np.isnan(shares).all() else float(np.nanmean(shares))


def by_skill(results: SuiteResults) -> dict[str, dict[str, Array]]:
    """For each method and skill, each run's mean score."""
    return {
        name: {skill: scores[:, columns].mean(axis=1) for skill, columns in results.skills.items()}
        for name, scores in results.scores.items()
    }


def by_task(results: SuiteResults, figures: Mapping[str, Array]) -> dict[str, dict[str, Array]]:
    """For each method and task, each run's figure."""
    return {name: dict(zip(results.tasks, array.T, strict=True)) for name, array in figures.items()}


def skills(results: SuiteResults) -> Section:
    rows = _grid("skill", _means(by_skill(results)))
    return Section("Mean score in each skill", rows, f"{results.suite}-profile", _caption(results))


def scores(results: SuiteResults) -> Section:
    cells = _means(by_task(results, results.scores))
    for name, row in cells.items():
        if not results.methods[name].published:
            row |= {task: Cell("no score") for task, cell in row.items() if cell.text == NOTHING}
    return Section(
        "Mean score on each task", _grid("task", cells), f"{results.suite}-tasks", _caption(results)
    )


def regrets(results: SuiteResults) -> Section:
    cells = {
        name: {task: Cell(number(runs.mean(), 0 if runs.mean() >= 100 else 1)) for task, runs in row.items()}
        for name, row in by_task(results, results.regrets).items()
    }
    judged = [task for task in results.tasks if any(row[task].text != NOTHING for row in cells.values())]
    rows = _grid("task", {name: {task: row[task] for task in judged} for name, row in cells.items()}, -1)
    title = "Regret: the return that an episode's moves gave away"
    return Section(title, rows if judged else [], f"{results.suite}-regrets", f"{_extent(results)}.")


def improvement(results: SuiteResults) -> Section:
    """Each of the user's methods against each that follows it. Of many, only the one with the highest IQM."""
    names = [name for name in results.methods if not np.isnan(results.scores[name]).any()]
    own = [name for name in names if not results.methods[name].published]
    if len(own) > _METHODS_IN_PAIRS:
        own = [max(own, key=lambda name: results.iqm(name).value)]
    names = list(dict.fromkeys(own + names))
    rows = [
        {
            "method": a,
            "against": b,
            "difference": _with_interval(results.difference(a, b), "+"),
            "probability": _with_interval(results.probability_of_improvement(a, b)),
        }
        for index, a in enumerate(own)
        for b in names[index + 1 :]
    ]
    title = "Difference in mean score, and probability of improvement"
    return Section(title, rows, f"{results.suite}-differences", f"{_extent(results)}, with 95% intervals.")


def notes(results: SuiteResults) -> list[str]:
    lines = ["IQM is the mean of the middle half of a method's scores, over all its runs and tasks."]
    if published := [name for name, method in results.methods.items() if method.published]:
        lines.append(f"Published with pargym: {', '.join(published)}.")
    if not has_ladders(results) and (named := [spec for spec in results.specs if spec.skill != spec.name]):
        lines.append(f"Skills: {', '.join(f'{spec.skill} ({spec.name})' for spec in named)}.")
    if any(spec.by_efficiency for spec in results.specs):
        lines.append(
            "Published Hanoi and BricRobo tasks are scored by the fewest moves over the moves taken."
        )
    if own := [spec.name for spec in results.specs if spec.is_users_own]:
        lines.append(
            f"Your own tasks: {', '.join(own)}. No baselines are published for them, and these aggregates "
            "are not those of a published suite."
        )
    if results.missing:
        lines.append(f"Missing, since they have not finished: {_some(list(map(str, results.missing)))}.")
    if resumed := sum(method.resumed for method in results.methods.values()):
        lines.append(f"{resumed} of the runs were resumed: an earlier call made them.")
    if results.partial:
        lines.append(
            f"Partial: some tasks are left out, so these aggregates are not those of {results.suite}."
        )
    if single := [name for name, method in results.methods.items() if len(method.seeds) == 1]:
        lines.append(
            f"No interval for {', '.join(single)}: one seed says nothing about the luck of training. "
            "2 seeds or more give one."
        )
    if stalled := _stalled(results):
        lines.append(
            f"Some regrets of {', '.join(stalled)} are withheld: episodes were cut short on illegal moves, "
            "which have no regret and so would flatter the policy."
        )
    for name, method in results.methods.items():
        shares = by_task(results, results.budget_shares)[name]
        if sparing := [task for task, runs in shares.items() if (runs < _LITTLE).any()]:
            lines.append(
                f"{name} used under a tenth of its budget on {', '.join(sparing)}. Only steps in a task's "
                "envs are counted, so say what else it learnt from, such as a solver or envs of its own."
            )
        for note in dict.fromkeys(run.note for run in method.runs if run.note):
            tasks = dict.fromkeys(run.task for run in method.runs if run.note == note)
            lines.append(f"{name} on {', '.join(tasks)}: {note}")
        if not method.published and (unscored := int(np.isnan(results.scores[name]).sum())):
            errors = {(run.seed, run.task): run.error for run in method.runs}
            causes = [
                f"{task}, seed {seed}: {error}"
                for seed in method.seeds
                for task in results.tasks
                if (error := errors.get((seed, task), "not run"))
            ]
            lines.append(
                f"No aggregates for {name}: {unscored} of its {len(method.seeds) * len(results.specs)} runs "
                f"have no score, and leaving them out would flatter it ({_some(causes, _ERRORS_SHOWN)})."
            )
    if results.failures:
        lines.append("The tracebacks are in report.failures, and in the .json and .html files.")
    return lines


def _some(items: list[str], most: int = 12) -> str:
    return "; ".join(items[:most]) + f"; and {len(items) - most} more" * (len(items) > most)


def _stalled(results: SuiteResults) -> list[str]:
    """The methods with a run that has a score and no regret, on a task where other runs have one."""
    judged = np.any([~np.isnan(each).all(axis=0) for each in results.regrets.values()], axis=0)
    return [
        name
        for name, regrets in results.regrets.items()
        if (np.isnan(regrets) & ~np.isnan(results.scores[name]) & judged).any()
    ]


def _extent(results: SuiteResults) -> str:
    suite = "Your own suite" if results.suite == OWN_SUITE else results.suite
    count = "1 task" if len(results.specs) == 1 else f"{len(results.specs)} tasks"
    return f"{suite}, partial: {count}" if results.partial else f"{suite}: {count}"


def _caption(results: SuiteResults) -> str:
    counts = sorted({len(method.seeds) for method in results.methods.values()}) or [0]
    runs = str(counts[0]) if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"
    return f"{_extent(results)}, with {runs} {'run' if runs == '1' else 'runs'} of each method. {SCALE} {KEY}"


def _with_interval(estimate: Estimate, sign: str = "") -> str:
    value, interval = f"{estimate.value:{sign}z.2f}", span(estimate.interval, 2)
    return value if interval == NOTHING else f"{value} {interval}"


def _mean(runs: Array) -> Cell:
    has_spread = len(runs) > 1 and not np.isnan(runs).any()
    return Cell(number(runs.mean(), 2), number(runs.std(ddof=1), 2) if has_spread else "")


def _means(figures: dict[str, dict[str, Array]]) -> dict[str, dict[str, Cell]]:
    return {name: {label: _mean(runs) for label, runs in row.items()} for name, row in figures.items()}


def _marked(cells: list[Cell], sign: int = 1) -> list[Cell]:
    """The best is the highest, or with a `sign` of -1 the lowest. Those that print alike share the mark."""
    figures = {cell.text for cell in cells if cell.text[-1] in "0123456789%"}
    if not figures or len({cell.text for cell in cells}) < 2:
        return cells
    best = max(figures, key=lambda text: sign * float(text.removesuffix("%")))
    return [replace(cell, is_best=cell.text == best) for cell in cells]


def _grid(header: str, cells: dict[str, dict[str, Cell]], sign: int = 1) -> list[dict[str, str | Cell]]:
    """One table. It has a row for each method, unless the skills or tasks are too many to go across."""
    names, labels = list(cells), list(next(iter(cells.values()), ()))
    lines = {
        label: dict(zip(names, _marked([cells[name][label] for name in names], sign), strict=True))
        for label in labels
    }
    if len(labels) <= max(_COLUMNS, len(names)):
        header, lines = "method", {name: {label: lines[label][name] for label in labels} for name in names}
    while header in (*names, *labels):  # two columns cannot share a header
        header += " "
    return [{header: first, **line} for first, line in lines.items()]
