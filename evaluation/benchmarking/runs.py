"""What is kept of one run: one method, on one task, with one seed."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple


class Key(NamedTuple):
    """Which run is meant."""

    method: str
    seed: int
    task: str

    def __str__(self) -> str:
        return f"{self.method} on {self.task}, seed {self.seed}"


def keys_of(methods: Collection[str], seeds: Collection[int], tasks: Collection[str]) -> list[Key]:
    """Seed by seed, so that an interrupted call leaves whole seeds."""
    return [Key(method, seed, task) for seed in seeds for method in methods for task in tasks]


@dataclass(frozen=True)
class TaskRun:
    """One run of a method on a task. What does not apply is None.

    Attributes:
        task: The task's name.
        seed: The run's seed.
        steps: The env steps that it took.
        seconds: The processor time that it took in its own process, scoring included.
        mean: The returned policy's mean return on the task's episodes. None if the run failed.
        success: The share of those episodes that ended in success.
        regret: The mean return that its moves gave away in an episode, where an exact solver can tell.
        worst_seed: The seed of its episode with the lowest return or efficiency.
        policy: The policy as `pargym watch` takes it, if it was kept.
        curve: A pair of steps and validation score for each point that the method recorded.
        error: Why the run has no score, in a line.
        traceback: The whole of that error.
        versions: The versions of pargym, Python and the learning libraries that were loaded.
        efficiency: The mean of the fewest moves over the moves taken, if the task is scored by that.
        note: What a reader of its score must know.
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
    efficiency: float | None = None
    note: str | None = None

    def __post_init__(self) -> None:
        if (self.mean is None) == (self.error is None):
            raise ValueError("a run has either a mean or an error")


@dataclass(frozen=True)
class Method:
    """A method's runs.

    Attributes:
        runs: Its runs, by seed and then by task.
        published: Whether these are the results that come with pargym.
        resumed: How many of the runs an earlier call made.
    """

    runs: list[TaskRun]
    published: bool = False
    resumed: int = 0

    def __post_init__(self) -> None:
        if not 0 < len({(run.seed, run.task) for run in self.runs}) == len(self.runs):
            raise ValueError("a method has no runs, or a run twice")

    @property
    def seeds(self) -> list[int]:
        """The seeds that it was run with: one for each row of its scores."""
        return sorted({run.seed for run in self.runs})

    @property
    def has_curves(self) -> bool:
        """Whether any of its runs recorded a learning curve."""
        return any(run.curve for run in self.runs)
