"""The suites: fixed lists of tasks, with the returns of `random` and par that turn a return into a score."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pargym.envs.game import Game
from pargym.envs.lookup import make_game
from pargym.errors import UsageError, one_of
from pargym.randomness.seeds import DEFAULT_SEED
from pargym.randomness.streams import consecutive_seeds
from pargym.rollouts.all_starts import seeds_for_all
from pargym.types import Array

DATA = Path(__file__).with_name("data")
SUITES_FILE = DATA / "suites.json"

MEASURING_ERROR = 0.02  # about the standard error of a score on a task's episodes


@dataclass(frozen=True)
class MeasuredTask:
    """A task as its suite defines it.

    Attributes:
        name: Its name in the suite.
        skill: What it tests.
        size: Its rung in that skill's ladder, in words.
        env: The game's id.
        env_kwargs: The game's options in training.
        test_kwargs: The options that differ when the final policy is scored.
        steps: The budget of env steps.
        episodes: How many episodes give the final score, or "all" for every start.
        chance: Whether chance plays a part after the start.
        par: The solver that scores 1.
        par_mean: Par's mean return on those episodes.
        random_mean: The mean return of `random` on them.
        standard_error: How far a score on those episodes is likely to be from the policy's true one,
            judged from par's returns.
        curve_means: The mean returns of `random` and par on the validation seeds, which scale the curves.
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

    def score(self, mean: float) -> float:
        """A mean return on the task's episodes as a score: 0 for `random` and 1 for par."""
        return (mean - self.random_mean) / (self.par_mean - self.random_mean)

    def is_at_par(self, mean: float) -> bool:
        """Whether a mean return equals par's or beats it. Under chance, the measuring error is forgiven."""
        return self.score(mean) >= 1 - (MEASURING_ERROR if self.chance else 1e-12)


def final_game(task: MeasuredTask, observation: str = "onehot") -> Game:
    """The game in which the returned policy is scored."""
    return make_game(task.env, task.env_kwargs | task.test_kwargs | {"observation": observation})


def final_seeds(task: MeasuredTask) -> Array:
    """The seeds on which the returned policy is scored. They are those that `compare` plays by default."""
    if isinstance(task.episodes, int):
        return consecutive_seeds(DEFAULT_SEED, task.episodes)
    return seeds_for_all(final_game(task), DEFAULT_SEED)


def suite_names() -> list[str]:
    return list(_stored()["suites"])


def suite_tasks(suite: str, chosen: Any = None) -> list[MeasuredTask]:
    """The suite's tasks, or those of them that are `chosen` by name, in the suite's order."""
    names = _stored()["suites"][one_of("suite", suite, suite_names())]
    if chosen is not None:
        wanted = [chosen] if isinstance(chosen, str) else list(chosen)
        wanted = [one_of(f"a task of {suite}", name, names) for name in wanted]
        if not wanted:
            raise UsageError(f"tasks is empty; leave it out, or choose from {', '.join(names)}")
        names = [name for name in names if name in wanted]
    return [MeasuredTask(name=name, **_stored()["tasks"][name]) for name in names]


@cache
def _stored() -> dict[str, Any]:
    return json.loads(SUITES_FILE.read_bytes())
