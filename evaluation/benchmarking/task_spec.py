"""Tasks of the user's own."""

import json
import re
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any

from gymnasium.spaces import Box

from pargym.agents.policy_lookup import resolve
from pargym.envs.sources.source import EnvSource, make_source
from pargym.errors import UsageError, check_type, integer, invalid
from pargym.evaluation.benchmarking.scoring import Problem, final_evaluator, given_scale, measure_scale
from pargym.evaluation.benchmarking.suites import MeasuredTask, task_names
from pargym.literals import jsonable
from pargym.solvers.references import references_of

DEFAULT_EPISODES = 500
MAX_EPISODES = 1_000_000


@dataclass(frozen=True)
class TaskSpec:
    """A task of your own, for the `tasks` of `benchmark`. It is scored by returns.

    Attributes:
        name: Its name in the report. It may not be that of a published task.
        env: One of pargym's games, a registered game, a table, or any Gymnasium env's id or function.
        steps: The budget of env steps for each run.
        env_kwargs: The env's options.
        test_kwargs: The options that differ in the final score.
        skill: What it tests. Tasks with the same skill are shown as one ladder. By default, its name.
        par: The policy that scores 1: anything that `compare` takes. Or a number, which is par's known mean
            return. By default it is the env's own par, or else `"optimal"` from its table. `benchmark`
            refuses an env with neither, before any learning.
        episodes: How many episodes give the final score, 500 by default, or `"all"` for every start.

    Raises:
        UsageError: An argument is wrong.

    Example:
        >>> lake = pargym.TaskSpec("lake", "FrozenLake-v1", steps=50_000)
        >>> print(pargym.benchmark("q-table", tasks=[lake, "explore-3"]))
    """

    name: str
    env: Any
    _: KW_ONLY
    steps: int
    env_kwargs: Mapping[str, Any] | None = None
    test_kwargs: Mapping[str, Any] | None = None
    skill: str | None = None
    par: Any = None
    episodes: int | str | None = None

    def __post_init__(self) -> None:
        for what, text in (("name", self.name), ("skill", self.name if self.skill is None else self.skill)):
            if not isinstance(text, str) or not text.strip():
                raise invalid(f"a task's {what}", text, "text")
        if self.name in task_names():
            raise UsageError(f"{self.name} is the name of a published task; give yours another")
        integer("steps", self.steps, 1)
        if isinstance(self.par, Real):
            check_type("par", self.par, 0.0)
        if self.episodes not in (None, "all"):
            integer("episodes", self.episodes, 2, MAX_EPISODES)
        for what, options in (("env_kwargs", self.env_kwargs), ("test_kwargs", self.test_kwargs)):
            if not isinstance(options, Mapping | None):
                raise invalid(what, options, "a dict")


def prepare(task: TaskSpec, *, by_efficiency: bool = False) -> Problem:
    """Make the task's envs and measure its scale, or refuse it."""
    try:
        return _prepared(task, by_efficiency)
    except Exception as error:
        cause = error if isinstance(error, UsageError) else f"{type(error).__name__}: {error}"
        raise UsageError(f"the task {task.name!r} cannot be used: {cause}") from error


def _prepared(task: TaskSpec, by_efficiency: bool) -> Problem:
    options, changed = dict(task.env_kwargs or {}), dict(task.test_kwargs or {})
    training = make_source(task.env, options)
    tested = make_source(task.env, options | changed) if changed else training
    if _shapes(training) != _shapes(tested):
        raise UsageError("test_kwargs changes its observations or actions, so no trained policy would fit")
    par = _own_par(tested) if task.par is None else task.par
    episodes = "all" if task.episodes == "all" else int(task.episodes or DEFAULT_EPISODES)
    final = final_evaluator(tested, episodes, by_efficiency)
    game = training.game if training.is_native else None
    spec = MeasuredTask(
        name=task.name,
        skill=task.skill or task.name,
        size=task.name,
        env=training.title(),
        env_kwargs=_plain(options or (game.rule_options() if game else training.env_kwargs)),
        test_kwargs=_plain(changed),
        steps=int(task.steps),
        episodes=episodes if episodes == "all" else len(final.seeds),
        chance=game is None or game.chance_in_play,
        by_efficiency=by_efficiency,
        **(
            given_scale(training, final, float(par))
            if isinstance(par, Real)
            else measure_scale(training, final, par, sampled=episodes != "all")
        ),
    )
    return Problem(spec, training, final)


def _own_par(source: EnvSource) -> str:
    """Naming "optimal" lists the table of an env that has no solver."""
    try:
        return references_of(source).par or resolve("optimal", source).name
    except UsageError as error:
        raise UsageError(
            f"it has no par of its own, so give a policy, or par's mean return, as par= ({error})"
        ) from error


def _shapes(source: EnvSource) -> tuple[Any, ...]:
    """A Box's bounds may follow the options."""
    seen = source.sample.observation_space
    return seen.shape if isinstance(seen, Box) else seen, source.sample.action_space


def _plain(options: Mapping[str, Any]) -> dict[str, Any]:
    """As a file will hold them. An object's address would differ from call to call."""
    return json.loads(re.sub(r" at 0x[0-9a-fA-F]+", "", json.dumps(dict(options), default=jsonable)))
