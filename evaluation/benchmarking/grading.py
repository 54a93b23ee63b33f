"""One run: let the method learn, then score the policy that it returns."""

import io
import os
import platform
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from pargym.errors import UsageError
from pargym.evaluation.benchmarking.budget import Budget
from pargym.evaluation.benchmarking.runs import TaskRun
from pargym.evaluation.benchmarking.scoring import Problem
from pargym.evaluation.benchmarking.task import Task
from pargym.imports import ModuleLocation, on_path
from pargym.jobs.threads import usable_cores
from pargym.policies.player import Player
from pargym.policies.text.player import cache_of
from pargym.randomness.global_rng import preserved_global_rng, seed_global_rng
from pargym.randomness.streams import hashed

Learn = Callable[[Task, int], Any]

_LIBRARIES = ("pargym", "gymnasium", "numpy", "torch", "jax", "stable_baselines3", "sb3_contrib")


class Graded(NamedTuple):
    run: TaskRun
    archive: bytes | None = None  # the policy as a .zip; then `run.policy` is what follows that file's name
    cache: tuple[str, str] | None = None  # where a language model's replies are kept


def grade(homes: list[ModuleLocation], learn: Learn, problem: Problem, seed: int, keep: bool) -> Graded:
    """Whatever goes wrong in the method or its policy becomes the run's error.

    `homes` come first, so that a worker can import the method and the task's env before it unpickles them.
    """
    started, spec, archive, cache = time.process_time(), problem.spec, None, None
    with (
        tempfile.TemporaryDirectory(prefix="pargym-") as folder,
        closing(Budget(spec.steps, Path(folder))) as budget,
        _one_thread(),
        importable(homes),
        preserved_global_rng(),
    ):
        task = Task(problem, seed, budget)
        seed_global_rng(hashed(seed).item())  # or a method that seeds nothing would draw alike in every run
        try:
            policy = learn(task, seed)
            budget.check()
            if policy is None:
                raise UsageError("the method returned None; it must return the policy to be scored")
            if task._refusal:  # the method caught it, and went on with what it had learnt
                raise task._refusal
            player, figures, values = problem.final.evaluate(
                policy, task.observation, run=seed, scale=spec.scale
            )
            budget.check()  # the policy may step the task's envs as it plays
            cache = cache_of(player)
            if figures.unscored:
                raise UsageError(figures.unscored)
            outcome: dict[str, Any] = {
                "mean": figures.mean,
                "success": figures.success,
                "regret": figures.regret,
                "efficiency": fmean(values) if spec.by_efficiency else None,
                "worst_seed": int(problem.final.seeds[values.argmin()]),
                "note": " ".join([*task._notes, *player.notes]) or None,
            }
            outcome["policy"], archive = _kept(player, keep)
        except (Exception, SystemExit) as error:
            summary = " ".join(f"{type(error).__name__}: {error}".split())
            outcome = {"error": summary, "traceback": "".join(traceback.format_exception(error))}
        curve = [(point.step, round(point.score, 4)) for point in task.points if point.score is not None]
        seconds = round(time.process_time() - started, 2)
        run = TaskRun(
            spec.name, seed, task.steps_taken, seconds, curve=curve, versions=_versions(), **outcome
        )
    return Graded(run, archive, cache)


@contextmanager
def importable(homes: list[ModuleLocation]) -> Iterator[None]:
    """Let the block import what lies beside these modules."""
    with ExitStack() as stack:
        for home in homes:
            stack.enter_context(on_path(home.folder))
        yield


def _kept(player: Player, keep: bool) -> tuple[str | None, bytes | None]:
    """How `watch` can get the policy again: by its name, or from a saved Stable-Baselines3 model."""
    if player.solver:
        return player.solver.label, None
    if player.command_name:
        return player.command_name, None
    models = sys.modules.get("stable_baselines3.common.base_class")
    if not keep or models is None or not isinstance(player.policy, models.BaseAlgorithm):
        return None, None
    if player.normalize is not None or player.wrappers:  # no command could name it
        return None, None
    try:
        player.policy.save(archive := io.BytesIO())
    except Exception:  # the model holds something that does not pickle; its score stands
        return None, None
    settings = {
        ",masks=false": not (player.masks and "action_masks" in player.parameters),
        ",deterministic=false": not player.deterministic,
        f",frame_stack={player.frame_stack}": player.frame_stack,
    }
    return "".join(text for text, applies in settings.items() if applies), archive.getvalue()


@contextmanager
def _one_thread() -> Iterator[None]:
    """How torch rounds depends on its number of threads, which would otherwise depend on `jobs`."""
    torch, setting = sys.modules.get("torch"), os.environ.get("OMP_NUM_THREADS")
    threads = torch.get_num_threads() if torch else usable_cores()
    os.environ["OMP_NUM_THREADS"] = "1"  # for a method that imports torch itself
    if torch:
        torch.set_num_threads(1)
    try:
        yield
    finally:
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(threads)
        if setting is None:
            os.environ.pop("OMP_NUM_THREADS", None)
        else:
            os.environ["OMP_NUM_THREADS"] = setting


def _versions() -> dict[str, str]:
    loaded = {name: getattr(sys.modules.get(name), "__version__", None) for name in _LIBRARIES}
    return {"python": platform.python_version()} | {name: str(v) for name, v in loaded.items() if v}
