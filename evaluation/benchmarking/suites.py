"""The suites: fixed lists of tasks, with the results of `random` and par that turn a result into a score."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pargym.errors import UsageError, one_of
from pargym.evaluation.benchmarking.runs import TaskRun
from pargym.rollouts.scale import Scale

DATA = Path(__file__).with_name("data")
SUITES_FILE = DATA / "suites.json"

DEFAULT_SUITE = "quick-v1"
LARGEST_SUITE = "standard-v1"
OWN_SUITE = "custom"  # any list of tasks that has one of the user's own

MEASURING_ERROR = 0.02  # about the standard error of a score on a task's episodes


@dataclass(frozen=True)
class MeasuredTask:
    """A task as a report holds it: what it is, and the two ends of its scale.

    Attributes:
        name: Its name in the suite.
        skill: What it tests.
        size: Its rung in that skill's ladder, in words.
        env: The env's id.
        env_kwargs: The env's options in training.
        test_kwargs: The options that differ when the final policy is scored.
        steps: The budget of env steps.
        episodes: How many episodes give the final score, or "all" for every start.
        chance: Whether chance plays a part after the start.
        par: The policy that scores 1.
        par_mean: Par's mean return on those episodes, or its mean efficiency if the task is scored by that.
        random_mean: The same for `random`.
        standard_error: How far a score on those episodes is likely to be from the policy's true one,
            judged from par's results.
        curve_means: The means of `random` and par on the validation seeds, which scale the curves.
        by_efficiency: Whether an episode counts as the fewest moves over the moves taken, or 0 if it is
            unsolved, in place of its return.
    """

    name: str
    skill: str
    size: str
    env: str
    env_kwargs: dict[str, Any]
    test_kwargs: dict[str, Any]
    steps: int
    episodes: int | str
    chance: bool
    par: str
    par_mean: float
    random_mean: float
    standard_error: float
    curve_means: dict[str, float]
    by_efficiency: bool = False

    def __post_init__(self) -> None:
        if Scale.between(self.random_mean, self.par_mean) is None:
            raise ValueError(f"par is not above random in {self.name}")

    @property
    def is_users_own(self) -> bool:
        """Whether it comes from a `TaskSpec`, and not from a published suite."""
        return self.name not in task_names()

    @property
    def scale(self) -> Scale:
        """The results that score 0 and 1."""
        return Scale(self.random_mean, self.par_mean)

    def score(self, run: TaskRun) -> float | None:
        """A run's result on the scale where `random` is 0 and par is 1, or None if it has none."""
        mean = run.efficiency if self.by_efficiency else run.mean
        return None if mean is None else self.scale.score(mean)

    def is_at_par(self, run: TaskRun) -> bool:
        """Whether a run equals par or beats it. Under chance, the measuring error is forgiven."""
        return (self.score(run) or 0) >= 1 - (MEASURING_ERROR if self.chance else 1e-12)


def suite_names() -> list[str]:
    return list(_stored()["suites"])


def task_names(suite: str | None = None) -> list[str]:
    """Those of one published suite, or of all."""
    return list(
        _stored()["tasks"] if suite is None else _stored()["suites"][one_of("suite", suite, suite_names())]
    )


def published_task(name: str) -> MeasuredTask:
    return MeasuredTask(name=name, **_stored()["tasks"][name])


def suite_of(names: Collection[str], preferred: str | None = None) -> str:
    """The suite that has these tasks: the `preferred` one if it does, and otherwise the smallest."""
    published = [name for name in names if name in task_names()]
    holding = [suite for suite in suite_names() if set(published) <= set(task_names(suite))]
    if not holding:
        other = next(name for name in published if not _go_together(name, published[0]))
        raise UsageError(
            f"{published[0]} and {other} are tasks of different versions of the suites, which are scored "
            "differently; give each version its own call, folder and report"
        )
    if len(published) < len(names):
        return OWN_SUITE
    return preferred if preferred in holding else min(holding, key=lambda suite: len(task_names(suite)))


def in_order(suite: str, tasks: Iterable[MeasuredTask]) -> list[MeasuredTask]:
    """Each task once, in the suite's order. The user's own suite keeps the order given."""
    named: dict[str, MeasuredTask] = {}
    for task in tasks:
        held = named.setdefault(task.name, task)
        if differing := [field for field, value in vars(task).items() if value != vars(held)[field]]:
            raise UsageError(
                f"two tasks are named {task.name!r}, and differ in {', '.join(differing)}, so their runs "
                "cannot be joined; give one of them another name"
            )
    return [named[name] for name in (named if suite == OWN_SUITE else task_names(suite)) if name in named]


def _go_together(*names: str) -> bool:
    return any(set(names) <= set(tasks) for tasks in _stored()["suites"].values())


@cache
def _stored() -> dict[str, Any]:
    return json.loads(SUITES_FILE.read_bytes())
