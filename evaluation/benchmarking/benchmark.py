"""Running methods on a suite."""

import inspect
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from pargym.agents.policy_lookup import IMPORT_PATH, imported, unused_name
from pargym.errors import ArgumentError, UsageError, integer, invalid, require
from pargym.evaluation.benchmarking.baselines import BASELINES
from pargym.evaluation.benchmarking.folder import Folder
from pargym.evaluation.benchmarking.formats import published
from pargym.evaluation.benchmarking.grading import Learn, grade
from pargym.evaluation.benchmarking.report import Report
from pargym.evaluation.benchmarking.runs import Key, Method, TaskRun
from pargym.evaluation.benchmarking.suites import suite_tasks
from pargym.files import PathLike
from pargym.imports import ModuleLocation
from pargym.jobs.runner import MAX_JOBS, run_jobs
from pargym.progress import progress

MAX_SEEDS = 100

Found = tuple[ModuleLocation | None, Learn]  # a method, after where it was imported from


def benchmark(
    methods: Any,
    *,
    suite: str = "quick-v0",
    seeds: int = 3,
    tasks: Iterable[str] | None = None,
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
        suite: "quick-v0" or "standard-v0".
        seeds: How many runs each method has on each task, up to 100. Their seeds are 0, 1, and so on.
        tasks: The names of some of the suite's tasks. The report is then marked as partial.
        out: A folder that keeps each finished run.
        resume: Whether to take up this call's runs from `out`, and do only those that are missing or failed.
        fresh: Whether to replace this call's runs in `out`.
        jobs: How many runs go on at once, each in a process of its own.
        ray: The address of a running Ray cluster to send the runs to.

    Returns:
        The methods' results, beside those of the published baselines.

    Raises:
        UsageError: An argument is wrong, `out` holds another suite, or it holds one of this call's runs and
            neither `resume` nor `fresh` is given.

    Example:
        >>> def learn(task, seed):
        ...     model = PPO("MlpPolicy", task.make_vec_env(64), n_steps=32, seed=seed)
        ...     return model.learn(task.steps, callback=task.callback())
        >>> print(pargym.benchmark({"mine": learn}, seeds=5, out="results"))
    """
    specs = {spec.name: spec for spec in suite_tasks(suite, tasks)}
    seeds, jobs = integer("seeds", seeds, 1, MAX_SEEDS), integer("jobs", jobs, 1, MAX_JOBS)
    named = _named(methods)
    # Seed by seed, so that an interrupted call leaves whole seeds.
    wanted = [Key(name, seed, task) for seed in range(seeds) for name in named for task in specs]
    if resume and (fresh or out is None):
        raise UsageError(
            "resume=True (--resume) needs out= (--out), and does not go with fresh=True (--fresh)"
        )
    folder = None if out is None else Folder(out, suite)
    done = _earlier_runs(folder, wanted, resume, fresh) if folder else {}
    resumed = Counter(key.method for key in done)

    if missing := [key for key in wanted if key not in done]:
        calls = [(*named[name], specs[task], seed, folder is not None) for name, seed, task in missing]
        with progress("Benchmarking", sum(specs[task].steps for _, _, task in missing)) as bar:
            for index, graded in run_jobs(grade, calls, jobs=jobs, ray=ray):
                key = missing[index]
                done[key] = folder.keep(key, graded) if folder else graded.run
                bar.advance(specs[key.task].steps)
                if graded.run.error:
                    bar.update(note=f"failed: {graded.run.error[:30]}")

    results = {
        name: Method([done[key] for key in wanted if key.method == name], resumed=resumed[name])
        for name in named
    }
    for name, method in published(set(specs)).items():
        results[unused_name(f"{name} (published)" if name in results else name, results)] = method
    return Report(suite, list(specs.values()), results)


def _earlier_runs(folder: Folder, wanted: list[Key], resume: bool, fresh: bool) -> dict[Key, TaskRun]:
    """Nothing can tell whether a method has changed, so only the user may say that its runs still count."""
    if fresh:
        for key in wanted:
            folder.forget(key)
    if (held := folder.scored(wanted)) and not resume:
        raise UsageError(
            f"{folder.path} already holds {len(held)} of this call's runs; take them up with resume=True "
            "(--resume) if the methods have not changed, or replace them with fresh=True (--fresh)"
        )
    return held


def _named(methods: Any) -> dict[str, Found]:
    if isinstance(methods, Mapping):
        for name in methods:
            if not isinstance(name, str) or not name.strip():
                raise invalid("a method's name", name, "text")
        return {name: _function(method) for name, method in methods.items()}
    named: dict[str, Found] = {}
    for method in methods if isinstance(methods, list | tuple) else [] if methods is None else [methods]:
        name = method if isinstance(method, str) else getattr(method, "__name__", type(method).__name__)
        named[unused_name(name, named)] = _function(method)
    return named


def _function(method: Any) -> Found:
    if isinstance(method, str) and method in BASELINES:
        require("train", "sb3_contrib")
        return None, BASELINES[method]
    is_path = isinstance(method, str) and IMPORT_PATH.fullmatch(method)
    learn, home = imported("method", method) if is_path else (method, None)
    if not callable(learn):
        allowed = f"a function (task, seed), module:name or one of {', '.join(BASELINES)}"
        raise invalid("a method", method, allowed)
    try:
        inspect.signature(learn).bind("task", "seed")
    except TypeError as error:
        name = getattr(learn, "__name__", method)
        raise ArgumentError(f"the method {name} must take two arguments, (task, seed): {error}") from None
    return home, learn
