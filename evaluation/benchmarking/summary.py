"""A report as tables."""

import math
from collections.abc import Callable

import numpy as np

from pargym.evaluation.benchmarking.results import SuiteResults
from pargym.evaluation.benchmarking.suites import OWN_SUITE
from pargym.evaluation.reports.documents import NOTHING, Document, Section, number, percent, span

_METHODS_A_TABLE = 6  # as many as fit 80 columns
_METHODS_IN_PAIRS = 5
_ERRORS_SHOWN = 3


def document(results: SuiteResults) -> Document:
    sections = [*skills(results), overall(results), *scores(results), *regrets(results), improvement(results)]
    return Document(heading(results), sections, notes(results))


def heading(results: SuiteResults) -> str:
    count = len(results.specs)
    tasks = f"{count} task{'s' * (count > 1)}"
    suite = "Your own suite" if results.suite == OWN_SUITE else results.suite + ", partial" * results.partial
    return f"{suite}: {tasks}. A score of 0 is random, and 1 is par."


def overall(results: SuiteResults) -> Section:
    rows = [
        {
            "method": name,
            "seeds": str(len(method.seeds)),
            "IQM": number((iqm := results.iqm(name)).value, 2),
            "95% interval": span(iqm.interval, 2),
            "mean": number(results.mean(name).value, 2),
            "optimality gap": number(results.optimality_gap(name).value, 2),
            "at par": percent(results.share_at_par(name)),
        }
        for name, method in results.methods.items()
    ]
    return Section("Over all the tasks", rows)


def skills(results: SuiteResults) -> list[Section]:
    def cell(name: str, skill: str) -> str:
        return number(results.profiles[name][skill], 2)

    return _by_method(results, "Mean score in each skill", "skill", list(results.skills), cell)


def scores(results: SuiteResults) -> list[Section]:
    def cell(name: str, task: str) -> str:
        mean = results.scores[name][:, results.tasks.index(task)].mean()
        return "no score" if math.isnan(mean) and not results.methods[name].published else number(mean, 2)

    return _by_method(results, "Mean score on each task", "task", results.tasks, cell)


def regrets(results: SuiteResults) -> list[Section]:
    def cell(name: str, task: str) -> str:
        return number(results.regrets[name][:, results.tasks.index(task)].mean(), 1)

    judged = [task for task in results.tasks if any(cell(name, task) != NOTHING for name in results.methods)]
    return _by_method(results, "Regret: the return that an episode's moves gave away", "task", judged, cell)


def improvement(results: SuiteResults) -> Section:
    """Each of the user's methods against each that follows it. Of many, only the one with the highest IQM."""
    names = [name for name in results.methods if not np.isnan(results.scores[name]).any()]
    own = [name for name in names if not results.methods[name].published]
    if len(own) > _METHODS_IN_PAIRS:
        own = [max(own, key=lambda name: results.iqm(name).value)]
        names = list(dict.fromkeys(own + names))
    rows = [
        {"method": a, "against": b, "probability": number(value, 2), "95% interval": span(interval, 2)}
        for index, a in enumerate(own)
        for b in names[index + 1 :]
        for value, interval in [results.probability_of_improvement(a, b)]
    ]
    return Section("Probability of improvement", rows)


def notes(results: SuiteResults) -> list[str]:
    lines = ["IQM is the mean of the middle half of a method's scores, over all its runs and tasks."]
    if published := [name for name, method in results.methods.items() if method.published]:
        lines.append(f"Published with pargym: {', '.join(published)}.")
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


def _by_method(
    results: SuiteResults, title: str, header: str, labels: list[str], cell: Callable[[str, str], str]
) -> list[Section]:
    """A column for each method, in as many tables as that takes."""
    names = list(results.methods)
    first = f"{header} " if header in names else header
    return [
        Section(title, [{first: label} | {name: cell(name, label) for name in part} for label in labels])
        for start in range(0, len(names), _METHODS_A_TABLE)
        for part in [names[start : start + _METHODS_A_TABLE]]
    ]
