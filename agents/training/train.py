"""`train`: from its arguments and the preset to a job for each seed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypedDict, Unpack, overload

import numpy as np

from pargym.agents.agent import Agent
from pargym.agents.presets.base import preset_entries, preset_for
from pargym.agents.storage.loading import load_agent
from pargym.agents.storage.runs import Run, is_run
from pargym.agents.training.hyperparams import checked, positive
from pargym.agents.training.job import Job, run_job
from pargym.agents.training.learners import ALGORITHMS, Setup, algorithm
from pargym.envs.game import Game
from pargym.envs.lookup import make_game
from pargym.errors import UsageError, integer, one_of, refusal
from pargym.files import PathLike
from pargym.jobs import run_jobs
from pargym.progress import progress
from pargym.registry import registration
from pargym.rollouts.given_env import check_given_env
from pargym.streams import check_seed


class _Settings(TypedDict, total=False):
    algo: str | None
    steps: int | None
    minutes: float | None
    out: PathLike | None
    resume: bool
    env_kwargs: Mapping[str, Any] | None
    hyperparams: Mapping[str, Any] | None
    device: str | None
    threads: int | None
    jobs: int
    ray: str | None


@overload
def train(env: Any, *, seed: int = 0, **settings: Unpack[_Settings]) -> Agent: ...
@overload
def train(env: Any, *, seed: Sequence[int], **settings: Unpack[_Settings]) -> list[Agent]: ...
def train(
    env: Any,
    *,
    algo: str | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    seed: int | Sequence[int] = 0,
    out: PathLike | None = None,
    resume: bool = False,
    env_kwargs: Mapping[str, Any] | None = None,
    hyperparams: Mapping[str, Any] | None = None,
    device: str | None = None,
    threads: int | None = None,
    jobs: int = 1,
    ray: str | None = None,
) -> Agent | list[Agent]:
    """Train an agent, and return the checkpoint that did best on the validation seeds.

    What is left out comes from the game's preset, or with `resume` from the run. `steps` is the
    run's total, and `minutes` this call's time spent learning. A list of seeds gives a list of
    agents, and makes `out` a folder of runs. Without `out`, nothing stays on disk.
    """
    check_given_env(env)
    if resume and out is None:
        raise UsageError("resume needs the run's folder as out")
    if hyperparams is not None and not isinstance(hyperparams, Mapping):
        raise refusal("hyperparams", hyperparams, "a dict")
    steps = None if steps is None else integer("steps", int(steps) if _is_whole_float(steps) else steps, 1)
    minutes = None if minutes is None else positive("minutes", minutes)
    threads = None if threads is None else integer("threads", threads, 1, 1024)

    def plan(folder: Path, seed: int) -> Job:
        earlier = Run.read(folder) if resume and is_run(folder) else None
        game = _game(env, env_kwargs, earlier)
        name = algo if algo is not None else earlier.algo if earlier else preset_for(game.id).algo
        entries = preset_entries(game, one_of("algo", name, ALGORITHMS))
        budget = entries.pop("steps")
        if earlier and (earlier.env, earlier.algo) == (game.id, name):
            entries = {key: earlier.hyperparams.get(key, value) for key, value in entries.items()}
        setup = Setup(
            game,
            name,
            checked(name, algorithm(name).CHECKS, entries, hyperparams or {}),
            seed,
            device,
            threads,
        )
        job = Job(folder, setup, budget if steps is None and minutes is None else steps, minutes, resume)
        job.check()
        return job

    with TemporaryDirectory(prefix="pargym-", ignore_cleanup_errors=True) as scratch:
        folders = run_folders(Path(scratch if out is None else out), seed)
        _run_all([plan(folder, each) for each, folder in folders.items()], jobs, ray)
        agents = [load_agent(folder) for folder in folders.values()]
    return agents if np.ndim(seed) else agents[0]


def _is_whole_float(steps: Any) -> bool:
    return isinstance(steps, float) and steps.is_integer()  # as in steps=1e6


def run_folders(out: Path, seed: int | Sequence[int]) -> dict[int, Path]:
    if not isinstance(seed, Sequence | np.ndarray) or isinstance(seed, str):
        return {check_seed(seed): out}
    folders = {each: out / f"seed-{each}" for each in map(check_seed, seed)}
    if not folders or len(folders) != len(seed):
        raise refusal("seed", seed, "an integer, or a list of different ones")
    if is_run(out):
        raise UsageError(f"{out} holds a single run; give several seeds another --out")
    return folders


def _game(env: Any, env_kwargs: Mapping[str, Any] | None, earlier: Run | None) -> Game:
    """The game as asked for. Options that an id leaves open are the earlier run's, or the preset's."""
    if not isinstance(env, str):
        return make_game(env, env_kwargs)
    env_id = registration(env).id
    defaults = earlier.env_kwargs if earlier and earlier.env == env_id else preset_for(env_id).options
    return make_game(env_id, {**defaults, **(env_kwargs or {})})


def _run_all(planned: list[Job], jobs: int, ray: str | None) -> None:
    jobs = min(integer("jobs", jobs, 1), len(planned))
    if jobs == 1 and ray is None:
        for job in planned:
            run_job(job)
        return
    planned = [replace(job, quiet=True) for job in planned]
    finished: Iterable[object]
    if ray is None:
        finished = run_jobs(run_job, [(job,) for job in planned], jobs=jobs)
    else:
        from pargym.agents.training.remote import run_remotely

        finished = run_remotely(planned, ray)
    with progress(f"{len(planned)} runs", len(planned)) as bar:
        for _ in finished:
            bar.advance()
