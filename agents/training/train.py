"""`train`: from its arguments and the preset to a job for each seed."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypedDict, Unpack, overload

import numpy as np

from pargym.agents.agent import Agent
from pargym.agents.presets.base import ALGORITHM_DEFAULTS, preset_entries, preset_for
from pargym.agents.presets.fitting import fitted, shortfall
from pargym.agents.presets.table import TABLE_ALGO, table_entries
from pargym.agents.storage.loading import load_agent
from pargym.agents.storage.runs import Run, find_runs, is_run
from pargym.agents.training.hyperparams import checked, positive
from pargym.agents.training.job import Job
from pargym.agents.training.learners import ALGORITHMS, Setup, algorithm
from pargym.agents.training.points import Point
from pargym.agents.training.running import run_all
from pargym.agents.training.table_setup import TableSetup, source_to_train
from pargym.envs.encoding import PICTURES
from pargym.envs.game import Game
from pargym.envs.lookup import make_game
from pargym.envs.sources.source import plain_game
from pargym.errors import UsageError, integer, invalid, one_of
from pargym.files import PathLike
from pargym.randomness.streams import check_seed
from pargym.registry import registration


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
    on_validation: Callable[[Point], object] | None


@overload
def train(env: Any, *, seed: int | None = None, **settings: Unpack[_Settings]) -> Agent: ...
@overload
def train(env: Any, *, seed: Sequence[int], **settings: Unpack[_Settings]) -> list[Agent]: ...
def train(
    env: Any,
    *,
    algo: str | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    seed: int | Sequence[int] | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    env_kwargs: Mapping[str, Any] | None = None,
    hyperparams: Mapping[str, Any] | None = None,
    device: str | None = None,
    threads: int | None = None,
    jobs: int = 1,
    ray: str | None = None,
    on_validation: Callable[[Point], object] | None = None,
) -> Agent | list[Agent]:
    """Train an agent, and return the checkpoint that did best on the validation seeds.

    What is left out comes from the game's preset, fitted to the budget, or with `resume` from the run.
    Any other env is learnt in its table's compiled batch, with one general preset, and validated exactly.
    The caller's random generators and torch settings stay as they were.

    Args:
        env: A game's id, or an env whose options are used. Or any other env that `tabulate` can list: its
            id, the env, or a function that makes it. Or a table, or the path of a saved one.
        algo: `"maskable-ppo"`, `"ppo"`, `"dqn"`, or for 2048 `"ntuple"`. A table takes the first two.
        steps: The run's total of env steps, over all calls.
        minutes: This call's time spent learning. With `steps` too, the first that is reached ends it.
        seed: An integer, 0 by default, or a list of them, which makes `out` a folder of runs.
        out: The run folder. Without one, nothing stays on disk.
        resume: Go on from the last checkpoint in `out`, or start if there is none.
        env_kwargs: The env's options.
        hyperparams: Entries of the preset to change, by name.
        device: Where torch works. The default is the CPU.
        threads: How many threads each run uses. The default is one.
        jobs: How many seeds train at once, in worker processes.
        ray: The address of a running Ray cluster, on which to train the seeds.
        on_validation: Called after each validation with its point, which has `step`, `mean`, `score`,
            `success` and `regret`. If it returns False, that run stops there, and can be resumed.

    Returns:
        The agent, or for several seeds a list of agents.

    Raises:
        UsageError: An argument is wrong, the env has no table, `out` holds another run or is in use, or
            training diverged.
        OSError: A checkpoint could not be written, or a worker process was killed.
    """
    if resume and out is None:
        raise UsageError("resume needs the run's folder as out")
    if out is not None and not isinstance(out, str | os.PathLike):
        raise invalid("out", out, "a folder's path")
    for name, given in {"hyperparams": hyperparams, "env_kwargs": env_kwargs}.items():
        if given is not None and not isinstance(given, Mapping):
            raise invalid(name, given, "a dict")
    if on_validation is not None and not callable(on_validation):
        raise invalid("on_validation", on_validation, "a function of a point")
    steps = None if steps is None else integer("steps", int(steps) if _is_whole_float(steps) else steps, 1)
    minutes = None if minutes is None else positive("minutes", minutes)
    threads = None if threads is None else integer("threads", threads, 1, 1024)

    source = source_to_train(env, env_kwargs)
    if source and (source.game or source.listed_game):
        env, env_kwargs, source = source.sample, None, None
    if not source and not isinstance(env, str):
        plain_game(env, env_kwargs, "give its id and options, such as max_steps, or train in your own loop")

    def plan(folder: Path, seed: int) -> Job:
        earlier = Run.read(folder) if resume and is_run(folder) else None
        name = algo if algo is not None else earlier.algo if earlier else None
        if source and source.table:
            env_id, name = source.id, TABLE_ALGO if name is None else name
            entries = table_entries(source.table, name)
            setup: Any = partial(TableSetup, source.table, source.env_kwargs)
        else:
            game = _game(env, env_kwargs, earlier)
            env_id, name = game.id, preset_for(game.id).algo if name is None else name
            entries = preset_entries(game, one_of("algo", name, ALGORITHMS))
            setup = partial(Setup, game)
        budget = entries.pop("steps")
        total = (unfinished or budget) if steps is None and minutes is None else steps
        shorter = shortfall(name, budget, total, minutes)
        kept = set(hyperparams or {})
        if earlier and (earlier.env, earlier.algo) == (env_id, name):
            had = ALGORITHM_DEFAULTS[name] | earlier.hyperparams  # an entry newer than the run stays neutral
            entries = {key: had.get(key, value) for key, value in entries.items()}
            kept = set(entries)
        params = fitted(checked(name, algorithm(name).CHECKS, entries, hyperparams or {}), shorter, kept)
        job = Job(folder, setup(name, params, seed, device, threads), total, minutes, resume, shorter)
        job.check()
        return replace(job, folder=folder.absolute(), on_validation=on_validation)

    with TemporaryDirectory(prefix="pargym-", ignore_cleanup_errors=True) as scratch:
        root = Path(scratch if out is None else out)
        folders = run_folders(root, seed, resume=resume)
        unfinished = _unfinished_budget(folders.values()) if resume else None
        planned = [plan(folder, each) for each, folder in folders.items()]
        run_all(planned, jobs, ray)
        agents = [load_agent(job.folder) for job in planned]
    return agents[0] if root in folders.values() else agents


def _is_whole_float(steps: Any) -> bool:
    return isinstance(steps, float) and steps.is_integer()  # as in steps=1e6


def run_folders(out: Path, seed: int | Sequence[int] | None, *, resume: bool) -> dict[int, Path]:
    """Each seed's folder. Resuming with no seed means the seeds that are there."""
    if seed is None:
        found = ([out] if is_run(out) else find_runs(out)) if resume else []
        folders = {Run.read(folder).seed: folder for folder in found}
        if len(folders) < len(found):
            raise UsageError(f"{out} holds several runs of one seed; resume each by its own folder")
        return folders or {0: out}
    if not isinstance(seed, Sequence | np.ndarray) or isinstance(seed, str):
        return {check_seed(seed): out}
    folders = {each: out / f"seed-{each}" for each in map(check_seed, seed)}
    if not folders or len(folders) != len(seed):
        raise invalid("seed", seed, "an integer, or a list of different ones")
    if is_run(out):
        raise UsageError(f"{out} holds a single run; give several seeds another --out")
    return folders


def _unfinished_budget(folders: Iterable[Path]) -> int | None:
    """The steps that an earlier call was asked for, if it was stopped short of them."""
    earlier = map(Run.read, filter(is_run, folders))
    return next((run.budget for run in earlier if run.budget and run.steps < run.budget), None)


def _game(env: Any, env_kwargs: Mapping[str, Any] | None, earlier: Run | None) -> Game:
    """The game as asked for. Options that an id leaves open are the earlier run's, or the preset's."""
    if isinstance(env, str):
        env = registration(env).id
        defaults = earlier.env_kwargs if earlier and earlier.env == env else preset_for(env).options
        env_kwargs = {**defaults, **(env_kwargs or {})}
    if (game := make_game(env, env_kwargs)).has_glimpses:
        raise UsageError(
            "train's agents have no memory, which glimpse needs; train one in your own loop, "
            "such as MaskablePPO in VecFrameStack(pargym.make_vec_env(...))"
        )
    if game.observation in PICTURES:
        raise UsageError(
            f"train's networks take the flat observations, not {game.observation}; "
            "to learn from that, give pargym.make_vec_env to a model of your own, such as a CnnPolicy"
        )
    return game
