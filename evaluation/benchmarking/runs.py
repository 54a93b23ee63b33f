"""What is kept of one run: one method, on one task, with one seed."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

from pargym.errors import check_type, integer


@dataclass(frozen=True)
class Run:
    """One run of a method on a task. What does not apply is None.

    Attributes:
        task: The task's name.
        seed: The run's seed.
        steps: The env steps that it took.
        seconds: The processor time that it took in its own process, scoring included.
        mean: The returned policy's mean return on the task's episodes. None if the run failed.
        success: The share of those episodes that ended in success.
        regret: The mean return that its moves gave away in an episode, where an exact solver can tell.
        worst_seed: The seed of its episode with the lowest return.
        policy: The policy as `pargym watch` takes it, if it was kept.
        curve: A pair of steps and validation score for each point that the method recorded.
        error: Why the run has no score, in a line.
        traceback: The whole of that error.
        versions: The versions of pargym, Python and the learning libraries that were loaded.
    """

    task: str
    seed: int
    steps: int
    seconds: float
    mean: float | None = None
    success: float | None = None
    regret: float | None = None
    worst_seed: int | None = None
    policy: str | None = None
    curve: list[tuple[int, float]] = field(default_factory=list)
    error: str | None = None
    traceback: str | None = None
    versions: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Method:
    """A method's runs.

    Attributes:
        fingerprint: The hash of its code.
        runs: Its runs, by seed and then by task.
        published: Whether these are the results that come with pargym.
    """

    fingerprint: str
    runs: list[Run]
    published: bool = False

    @property
    def seeds(self) -> list[int]:
        """The seeds that it was run with: one for each row of its scores."""
        return sorted({run.seed for run in self.runs})

    def only(self, tasks: set[str]) -> Self:
        """The same method with its runs on those tasks alone."""
        return type(self)(self.fingerprint, [run for run in self.runs if run.task in tasks], self.published)


_KINDS = {"task": "", "steps": 0, "seconds": 0.0}
_OPTIONAL_KINDS = {
    **dict.fromkeys(("mean", "success", "regret"), 0.0),
    **dict.fromkeys(("policy", "error", "traceback"), ""),
    "worst_seed": 0,
}


def run_as_json(run: Run) -> dict[str, Any]:
    return {name: value for name, value in asdict(run).items() if value is not None}


def run_from_json(stored: dict[str, Any]) -> Run:
    """Raises KeyError, TypeError or ValueError for what is not a run."""
    kinds = _KINDS | {name: kind for name, kind in _OPTIONAL_KINDS.items() if stored.get(name) is not None}
    run = Run(
        seed=integer("seed", stored["seed"], 0),
        curve=[(int(step), float(score)) for step, score in stored["curve"]],
        versions={name: str(version) for name, version in dict(stored["versions"]).items()},
        **{name: check_type(name, stored[name], kind) for name, kind in kinds.items()},
    )
    if (run.mean is None) == (run.error is None):
        raise ValueError("a run has either a mean or an error")
    return run
