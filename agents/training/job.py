"""One seed's training, from start or resumption to a finished run folder."""

import sys
import time
from collections import deque
from collections.abc import Mapping
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from statistics import fmean

from pargym.agents.storage import runs
from pargym.agents.storage.runs import Checkpoint, Run
from pargym.agents.training.curve import Events, Point, plot_curve, read_curve, write_curve
from pargym.agents.training.learners import Learner, Setup, algorithm
from pargym.agents.training.validation import baselines, validate
from pargym.errors import UsageError
from pargym.progress import Bar, progress

POINTS = 200  # on the curve, over the budget
RECENT = 100  # episodes, at least, behind a point
LONGEST_GAP = 15.0  # seconds between checkpoints
SAVING_SHARE = 0.05  # of the time, at most, which lengthens that gap for a large model
LIBRARIES = ("pargym", "gymnasium", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")


@dataclass(frozen=True)
class Job:
    folder: Path
    setup: Setup
    steps: int | None
    minutes: float | None
    resume: bool
    quiet: bool = False
    spare_core: bool = True  # whether the baselines may be played beside the learning, and not before it

    def is_done(self, run: Run) -> bool:
        return self.steps is not None and run.steps >= self.steps

    def check(self) -> None:
        """Refuse whatever can be known to fail, before any job of the call starts."""
        algorithm(self.setup.algo).check(self.setup)
        self.setup.game_for("validation")
        self.open_run()

    def open_run(self) -> Run:
        """The folder's run, or a new one. Refuses what would spoil the folder, and changes nothing."""
        new = self._new_run()
        if not runs.is_run(self.folder):
            runs.check_vacant(self.folder)
            return new
        if not self.resume:
            raise UsageError(f"{self.folder} already holds a run; go on with --resume, or use another --out")
        run = Run.read(self.folder)
        had, asked = _identity(run), _identity(new)
        for name, value in asked.items():
            if had.get(name, value) != value:
                raise UsageError(
                    f"{self.folder} was trained with {name}={had[name]}, not {value}; "
                    "resume it as it began, or use another --out"
                )
        with runs.reading(self.folder):
            for checkpoint in filter(None, (run.last, run.best)):
                checkpoint.verified(self.folder)
        return run

    def _new_run(self) -> Run:
        setup, game = self.setup, self.setup.game
        uses = algorithm(setup.algo).uses(setup)
        return Run(
            game.id, game.options(), setup.algo, dict(setup.hyperparams), setup.seed, uses, _versions()
        )


def _identity(run: Run) -> dict[str, object]:
    return {"env": run.env, "algo": run.algo, "seed": run.seed, **run.env_kwargs, **run.hyperparams}


def _versions() -> dict[str, str]:
    found = {}
    for library in LIBRARIES:
        with suppress(PackageNotFoundError):
            found[library] = version(library)
    return found


def run_job(job: Job) -> None:
    """Train one seed into `job.folder`. The job pickles, so this can run in another process."""
    with runs.locked(job.folder):
        run = job.open_run()
        if job.is_done(run):
            return
        last = job.folder / run.last.path if run.last else None
        with ExitStack() as stack:
            with runs.reading(job.folder) if last else nullcontext():
                learner = stack.enter_context(algorithm(run.algo).start(job.setup, run.steps, last))
            bar = None if job.quiet else stack.enter_context(progress(f"{run.env}, seed {run.seed}", 1))
            try:
                _Session(job, run, learner, bar).train()
            except OSError as error:
                raise OSError(
                    f"cannot write to {job.folder}: {error.strerror or error}; "
                    "mend that, and go on from the last checkpoint with --resume"
                ) from error


class _Session:
    """One call's share of a run.

    Under a budget of steps the clock decides only when checkpoints are written, never what is
    learnt or validated. That is what makes a seed repeatable.
    """

    def __init__(self, job: Job, run: Run, learner: Learner, bar: Bar | None) -> None:
        self.job, self.run, self.learner, self.bar = job, run, learner, bar
        self.folder = job.folder
        self.validation_game = job.setup.game_for("validation")
        self.validation_episodes = run.hyperparams["validation_episodes"]
        self.points = read_curve(self.folder, run)
        self.returns: list[float] = []  # since the last point
        self.recent: deque[float] = deque(maxlen=RECENT)
        self.began, self.cpu_began = time.monotonic(), time.process_time()
        self.seconds_before, self.cpu_before = run.seconds, run.cpu_seconds
        self.learnt_for = 0.0
        self.next_save = 0.0

        run.write(self.folder)
        runs.sweep(self.folder)
        self.events = Events(self.folder, run.steps)

    def train(self) -> None:
        game, episodes = self.validation_game, self.validation_episodes
        with baselines(game, episodes, self.run.baselines, wait=not self.job.spare_core) as means:
            while not self.is_over():
                self.advance(means)

    def advance(self, means: Mapping[str, float]) -> None:
        run, before, start = self.run, self.progress(), time.monotonic()
        limit = sys.maxsize if self.job.steps is None else self.job.steps - run.steps
        stretch = self.learner.learn(limit, before)
        self.learnt_for += time.monotonic() - start
        run.steps += stretch.steps
        run.baselines = dict(means)
        self.returns += stretch.returns
        self.recent += stretch.returns

        def crossed(marks: int) -> bool:
            return int(self.progress() * marks) > int(before * marks)

        validating = self.is_over() or crossed(run.hyperparams["validations"])
        saving = validating or self.elapsed() >= self.next_save
        if saving or crossed(POINTS):
            point = self.add_point(validating, stretch.metrics)
            if saving:
                self.save(point.validation_return)
            if validating:
                plot_curve(self.folder, run, self.points)
        self.show()

    def elapsed(self) -> float:
        return time.monotonic() - self.began

    def progress(self) -> float:
        """The share of the budget that is spent. Steps count where there are both."""
        if self.job.steps is not None:
            return self.run.steps / self.job.steps
        assert self.job.minutes is not None
        return (self.seconds_before + self.learnt_for) / (self.seconds_before + 60 * self.job.minutes)

    def time_spent(self) -> float:
        return 0 if self.job.minutes is None else self.learnt_for / (60 * self.job.minutes)

    def is_over(self) -> bool:
        return max(self.progress(), self.time_spent()) >= 1

    def add_point(self, validating: bool, metrics: Mapping[str, float]) -> Point:
        returns = max(self.returns, self.recent, key=len)
        training = fmean(returns) if returns else None
        self.returns = []
        validation = success = None
        if validating:
            episodes = validate(self.validation_game, self.learner.agent(), self.validation_episodes)
            validation, success = fmean(episodes.returns), fmean(episodes.successes)
        point = Point(
            self.run.steps, round(self.seconds_before + self.learnt_for, 2), training, validation, success
        )
        self.points.append(point)
        scalars = {
            "rollout/ep_rew_mean": training,
            "eval/mean_reward": validation,
            "eval/success_rate": success,
        }
        self.events.log(self.run.steps, {**metrics, **scalars})
        return point

    def save(self, validation_return: float | None) -> None:
        run, start = self.run, self.elapsed()
        try:
            run.last = Checkpoint.write(self.folder, run.steps, self.learner.save)
            run.last.validation_return = validation_return
            record = run.best_return
            if validation_return is not None and (record is None or validation_return >= record):
                run.best = run.last
            run.seconds = round(self.seconds_before + self.learnt_for, 2)
            run.cpu_seconds = round(self.cpu_before + time.process_time() - self.cpu_began, 2)
            write_curve(self.folder, self.points)
            run.write(self.folder)
        finally:
            runs.sweep(self.folder)
        now = self.elapsed()
        self.next_save = now + max(min(max(now, 1), LONGEST_GAP), (now - start) / SAVING_SHARE)

    def show(self) -> None:
        if self.bar is None:
            return
        figures = {"return": fmean(self.recent) if self.recent else None}
        figures["best"] = self.run.best_return
        figures["par"] = next((mean for name, mean in self.run.baselines.items() if name != "random"), None)
        note = ", ".join(f"{name} {brief(mean)}" for name, mean in figures.items() if mean is not None)
        self.bar.update(max(self.progress(), self.time_spent()), note)


def brief(mean: float) -> str:
    return f"{mean:,.{0 if abs(mean) >= 1000 else 1}f}"
