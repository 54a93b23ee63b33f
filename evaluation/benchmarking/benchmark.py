"""Running methods on a suite."""

import inspect
import pkgutil
import reprlib
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from pargym.agents.policy_lookup import unused_name
from pargym.errors import ArgumentError, UsageError, integer, invalid, is_integer, require
from pargym.evaluation.benchmarking.baselines import BASELINES, V0_BASELINES
from pargym.evaluation.benchmarking.folder import Folder
from pargym.evaluation.benchmarking.formats import beside_published
from pargym.evaluation.benchmarking.grading import Graded, Learn, grade, importable
from pargym.evaluation.benchmarking.report import Report
from pargym.evaluation.benchmarking.runs import Key, Method, keys_of
from pargym.evaluation.benchmarking.scoring import Problem
from pargym.evaluation.benchmarking.suites import (
    DEFAULT_SUITE,
    LARGEST_SUITE,
    OWN_SUITE,
    in_order,
    published_task,
    suite_of,
    task_names,
)
from pargym.evaluation.benchmarking.task_spec import TaskSpec, prepare
from pargym.evaluation.reports.documents import number, printable
from pargym.files import PathLike
from pargym.imports import IMPORT_PATH, ModuleLocation, imported
from pargym.jobs.runner import MAX_JOBS, run_jobs
from pargym.policies.text.player import claim_cache
from pargym.progress import progress

MAX_SEEDS = 100
LAST_SEED = 2**32 - 1  # Stable-Baselines3 takes none higher


class Found(NamedTuple):
    learn: Learn
    homes: tuple[ModuleLocation, ...] = ()  # where it was imported from, if it was given by name


def benchmark(
    methods: Any,
    *,
    suite: str | None = None,
    seeds: int | Iterable[int] = 3,
    tasks: Iterable[str | TaskSpec] | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    fresh: bool = False,
    jobs: int = 1,
    ray: str | None = None,
) -> "Report":
    """Train each method on every task of a suite, and grade the policies that it returns against par.

    A run that raises, or passes its budget by more than 5%, has no score. The other runs go on, and the
    report names it and keeps its traceback. Each run gives torch one thread, so that the figures do not
    depend on `jobs`.

    Args:
        methods: One method, a list of them, or a dict that names them. A method is a function
            `(task, seed)` that learns in the envs of a `Task` and returns any policy that `compare` takes.
            It may also be "module:name", or the name of a published baseline, which is then run again.
        suite: "quick-v1", "standard-v1", "quick-v0" or "standard-v0". By default it is the suite of `tasks`,
            or when resuming the folder's, or else "quick-v1".
        seeds: How many runs each method has on each task, up to 100. Their seeds are 0, 1, and so on.
            A list gives the seeds themselves.
        tasks: The names of some published tasks, and any `TaskSpec` of your own. "module:name" names one
            of those, or a list of them.
        out: A folder that keeps each finished run. Several processes may share it, each with its own seeds
            or tasks, and `Report.load` reads it.
        resume: Whether to take up this call's runs from `out`, and do only those that are missing or failed.
        fresh: Whether to replace this call's runs in `out`.
        jobs: How many runs go on at once, each in a process of its own.
        ray: The address of a running Ray cluster to send the runs to.

    Returns:
        The methods' results, beside those of the published baselines.

    Raises:
        UsageError: An argument is wrong, a `TaskSpec` cannot work, or `out` holds another suite. Or `out`
            holds one of this call's runs, and neither `resume` nor `fresh` is given.

    Example:
        >>> def learn(task, seed):
        ...     model = PPO("MlpPolicy", task.make_vec_env(64), n_steps=32, seed=seed)
        ...     return model.learn(task.steps, callback=task.callback())
        >>> print(pargym.benchmark({"mine": learn}, seeds=5, out="results"))
    """
    seeds, jobs = _seeds(seeds), integer("jobs", jobs, 1, MAX_JOBS)
    if resume and (fresh or out is None):
        raise UsageError("resume=True (--resume) needs out= (--out), and excludes fresh=True (--fresh)")
    folder = None if out is None else Folder(out)
    held = folder.suite if folder else None
    if suite and held not in (None, suite, OWN_SUITE):
        raise UsageError(f"{out} holds results of {held}, not {suite}; give each suite its own folder")
    given, homes = _tasks(tasks, suite, held if resume else None)
    suite = suite_of({getattr(task, "name", task) for task in given}, suite or held)
    is_v0 = any(task in task_names("standard-v0") for task in given)
    named = _named(methods, V0_BASELINES if is_v0 else BASELINES)
    with importable(homes):
        own = {task.name: prepare(task) for task in given if isinstance(task, TaskSpec)}
    specs = in_order(
        suite, [published_task(task) if isinstance(task, str) else own[task.name].spec for task in given]
    )

    wanted = keys_of(named, seeds, [spec.name for spec in specs])
    done = folder.begin(suite, list(named), seeds, specs, resume, fresh) if folder else {}
    resumed = Counter(key.method for key in done)
    if missing := [key for key in wanted if key not in done]:
        problems = {spec.name: own.get(spec.name) or Problem.of(spec) for spec in specs}
        for key, graded in _graded(missing, named, homes, problems, folder is not None, jobs, ray):
            done[key] = folder.keep(key, problems[key.task].spec, graded) if folder else graded.run

    results = {
        name: Method([done[key] for key in wanted if key.method == name], resumed=resumed[name])
        for name in named
    }
    return Report(suite, specs, beside_published(results, specs))


def _graded(
    keys: list[Key],
    named: dict[str, Found],
    homes: list[ModuleLocation],
    problems: dict[str, Problem],
    keep: bool,
    jobs: int,
    ray: str | None,
) -> Iterator[tuple[Key, Graded]]:
    """Where no bar can be shown, as in a cluster's log, each finished run gets a line."""
    calls = [
        ([*homes, *named[name].homes], named[name].learn, problems[task], seed, keep)
        for name, seed, task in keys
    ]
    caches: dict[tuple[str, str], str] = {}
    with progress("Benchmarking", sum(problems[key.task].spec.steps for key in keys)) as bar:
        for count, (index, graded) in enumerate(run_jobs(grade, calls, jobs=jobs, ray=ray), 1):
            key = keys[index]
            claim_cache(caches, graded.cache, key.method)
            yield key, graded
            spec, error = problems[key.task].spec, graded.run.error
            bar.advance(spec.steps)
            if error:
                bar.update(note=f"failed: {error[:30]}")
            if not sys.stderr.isatty():
                result = error or f"score {number(spec.score(graded.run), 2)}"
                print(printable(f"[{count}/{len(keys)}] {key}: {result}"), file=sys.stderr, flush=True)


def _seeds(seeds: Any) -> list[int]:
    if is_integer(seeds) or isinstance(seeds, str) or not isinstance(seeds, Iterable):
        return list(range(integer("seeds", seeds, 1, MAX_SEEDS)))
    listed = [integer("a seed", seed, 0, LAST_SEED) for seed in islice(seeds, MAX_SEEDS + 1)]
    if not 0 < len(set(listed)) == len(listed) <= MAX_SEEDS:
        raise invalid("seeds", listed, f"a count, or a list of 1 to {MAX_SEEDS} different seeds")
    return sorted(listed)


def _tasks(
    tasks: Any, suite: str | None, resumed_suite: str | None
) -> tuple[list[Any], list[ModuleLocation]]:
    """Published tasks' names and the user's own `TaskSpec`s, and the modules that any were imported from."""
    if tasks is None:
        if suite is None and resumed_suite == OWN_SUITE:
            raise UsageError("out holds tasks of your own; to resume, give the same tasks= again")
        return task_names(suite or resumed_suite or DEFAULT_SUITE), []
    given, homes = list[Any](), []
    for task in tasks if isinstance(tasks, Iterable) and not isinstance(tasks, str) else [tasks]:
        if isinstance(task, str) and IMPORT_PATH.fullmatch(task):
            found, home = imported("task", task)
            specs = list(found) if isinstance(found, list | tuple) else [found]
            if not all(isinstance(each, TaskSpec) or each in task_names() for each in specs):
                raise invalid(task, found, "a TaskSpec, or a list of them")
            given += specs
            homes.append(home)
        else:
            given.append(task)
    offered = ", ".join(task_names(suite or LARGEST_SUITE))
    if not given:
        raise UsageError(f"tasks is empty; leave it out, or choose from {offered}")
    for task in given:
        if not isinstance(task, TaskSpec) and not (isinstance(task, str) and task in task_names(suite)):
            raise UsageError(
                f"{reprlib.repr(task)} is not a task of {suite or LARGEST_SUITE}; give a TaskSpec, "
                f"module:name of one, or one of {offered}"
            )
    for name, count in Counter(task.name for task in given if isinstance(task, TaskSpec)).items():
        if count > 1:
            raise UsageError(f"{count} tasks are named {name!r}; give each its own name")
    return given, homes


def _named(methods: Any, baselines: Mapping[str, str]) -> dict[str, Found]:
    if isinstance(methods, Mapping):
        for name in methods:
            if not isinstance(name, str) or not name.strip():
                raise invalid("a method's name", name, "text")
        return {name: _function(method, baselines) for name, method in methods.items()}
    named: dict[str, Found] = {}
    for method in methods if isinstance(methods, list | tuple) else [] if methods is None else [methods]:
        name = method if isinstance(method, str) else getattr(method, "__name__", type(method).__name__)
        named[unused_name(name, named)] = _function(method, baselines)
    return named


def _function(method: Any, baselines: Mapping[str, str]) -> Found:
    if isinstance(method, str) and method in baselines:
        if method != "q-table":
            require("train", "sb3_contrib")
        return Found(pkgutil.resolve_name(baselines[method]))
    is_path = isinstance(method, str) and IMPORT_PATH.fullmatch(method)
    learn, home = imported("method", method) if is_path else (method, None)
    if not callable(learn):
        allowed = f"a function (task, seed), module:name or one of {', '.join(baselines)}"
        raise invalid("a method", method, allowed)
    try:
        inspect.signature(learn).bind("task", "seed")
    except TypeError as error:
        name = getattr(learn, "__name__", method)
        raise ArgumentError(f"the method {name} must take two arguments, (task, seed): {error}") from None
    return Found(learn, (home,) if home else ())
