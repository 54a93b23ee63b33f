"""The training loop: learn a little, and now and then validate, log and save."""

import sys
import time
import warnings
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean

from pargym.agents.storage import runs
from pargym.agents.storage.runs import Checkpoint, Run
from pargym.agents.training.curve import Curve
from pargym.agents.training.exact_validation import ExactValidator
from pargym.agents.training.job import Job
from pargym.agents.training.learners import Learner, Setup
from pargym.agents.training.points import Point, read_curve, write_points
from pargym.agents.training.table_setup import TableSetup
from pargym.agents.training.validation import Validator
from pargym.files import locked
from pargym.progress import Bar, progress
from pargym.tabular.storage import save_model

POINTS = 200  # on the curve, over the budget
RECENT = 100  # episodes, at least, behind a point
LONGEST_GAP = 15.0  # seconds between checkpoints
SAVING_SHARE = 0.05  # of the time, at most, which lengthens that gap for a large model
FIRST_PLOT = 20.0  # seconds before the picture is first drawn, unless the run ends sooner
LAST_PATIENCE = 60.0  # seconds that the last checkpoint waits for a run.json that is held open


def run_job(job: Job) -> None:
    """Train one seed into `job.folder`. The job pickles, so this can run in another process."""
    with locked(job.folder):
        run = job.open_run()
        if job.is_done(run):
            return
        last = job.folder / run.last.path if run.last else None
        with progress(f"{run.env}, seed {run.seed}", 1, shown=not job.quiet) as bar:
            bar.update(note="starting")
            with job.setup.start(run.steps, last) as learner:
                _Session(job, run, learner, bar).train()


def _validator(job: Job, run: Run) -> Validator | ExactValidator:
    if isinstance(job.setup, TableSetup):
        return ExactValidator(job.setup)
    assert isinstance(job.setup, Setup)
    game, episodes = job.setup.game_for("validation"), run.hyperparams["validation_episodes"]
    return Validator(game, episodes, known=run.baselines, estimated=run.estimated)


class _Session:
    """One call's share of a run.

    Under a budget of steps the clock decides only when checkpoints are written, never what is
    learnt or validated. That is what makes a seed repeatable.
    """

    def __init__(self, job: Job, run: Run, learner: Learner, bar: Bar) -> None:
        self.job, self.run, self.learner, self.bar = job, run, learner, bar
        self.folder = job.folder
        self.validator = _validator(job, run)
        self.returns: list[float] = []  # since the last point
        self.recent: deque[float] = deque(maxlen=RECENT)
        self.began, self.cpu_began = time.monotonic(), time.process_time()
        self.seconds_before, self.cpu_before = run.seconds, run.cpu_seconds
        self.learnt_for = 0.0
        self.next_save = 0.0
        self.next_plot = FIRST_PLOT
        self.stopped = False  # by `on_validation`

        run.budget = job.budget
        with self.writing():
            points = read_curve(self.folder, run)
            run.write(self.folder, patience=LAST_PATIENCE)
            if isinstance(job.setup, TableSetup):
                save_model(job.setup.table, self.folder / runs.TABLE)
            runs.sweep(self.folder)
        title = f"{run.env}, {run.algo}, seed {run.seed}"
        self.curve = Curve(self.folder, title, points=points, step=run.steps)

    def train(self) -> None:
        if self.job.on_validation:  # it needs a score from the first point on, and the same scale in each run
            self.validator.play_baselines()
        with self.validator.estimating_baselines(shortfall=self.job.shortfall, wait=not self.job.spare_core):
            while not self.is_over():
                self.advance()

    def advance(self) -> None:
        run, before, start = self.run, self.progress(), time.monotonic()
        limit = sys.maxsize if self.job.steps is None else self.job.steps - run.steps
        learnt = self.learner.learn(limit, before)
        self.learnt_for += time.monotonic() - start
        run.steps += learnt.steps
        self.returns += learnt.returns
        self.recent += learnt.returns

        def crossed(marks: int) -> bool:
            return int(self.progress() * marks) > int(before * marks)

        validating = self.is_over() or crossed(run.hyperparams["validations"])
        saving = validating or self.elapsed() >= self.next_save
        if saving or crossed(POINTS):
            point = self.add_point(validating, learnt.metrics)
            if saving:
                self.save(point.mean)
            if validating:
                self.report(point)
                if self.is_over() or self.elapsed() >= self.next_plot:
                    self.plot()
        self.show()

    def elapsed(self) -> float:
        return time.monotonic() - self.began

    def seconds(self) -> float:
        return round(self.seconds_before + self.learnt_for, 2)

    def progress(self) -> float:
        """The share of the budget that is spent. Steps count where there are both."""
        if self.job.steps is not None:
            return self.run.steps / self.job.steps
        assert self.job.minutes is not None
        return (self.seconds_before + self.learnt_for) / (self.seconds_before + 60 * self.job.minutes)

    def time_spent(self) -> float:
        return 0 if self.job.minutes is None else self.learnt_for / (60 * self.job.minutes)

    def is_over(self) -> bool:
        return self.stopped or max(self.progress(), self.time_spent()) >= 1

    def add_point(self, validating: bool, metrics: Mapping[str, float]) -> Point:
        returns = max(self.returns, self.recent, key=len)
        self.returns = []
        point = Point(self.run.steps)
        if validating:
            self.bar.update(note="validating")
            point = self.validator.grade(self.learner.agent(), self.run.steps)
        point = point._replace(seconds=self.seconds(), training_return=fmean(returns) if returns else None)
        self.curve.add(point, metrics)
        return point

    def report(self, point: Point) -> None:
        """Call `on_validation`. The point's checkpoint is saved by now, so the function may also raise."""
        answer = self.job.on_validation(point) if self.job.on_validation else None
        if answer is not None and not answer:
            self.stopped = True
            self.record()

    def save(self, validation_return: float | None) -> None:
        run, start = self.run, self.elapsed()
        run.baselines, run.estimated = self.validator.baselines, self.validator.estimated
        self.curve.points = list(map(self.validator.scored, self.curve.points))

        def write(checkpoint: Path) -> None:
            self.learner.save(checkpoint)
            write_points(checkpoint / runs.CURVE, self.curve.points)

        with self.writing():
            run.last = Checkpoint.write(self.folder, run.steps, write)
        run.last.validation_return = validation_return
        best = run.best_return
        if validation_return is not None and (best is None or validation_return >= best):
            run.best = run.last
        run.seconds = self.seconds()
        run.cpu_seconds = round(self.cpu_before + time.process_time() - self.cpu_began, 2)
        self.curve.write()
        self.record()
        now = self.elapsed()
        self.next_save = now + max(min(max(now, 1), LONGEST_GAP), (now - start) / SAVING_SHARE)

    def record(self) -> None:
        """Make the last checkpoint count. If Windows refuses, a later one can, until there is none."""
        with self.writing():
            try:
                self.run.write(self.folder)
            except PermissionError:
                held = self.folder / runs.RECORD
                warnings.warn(f"cannot update {held}; close any program that has it open", stacklevel=1)
                if self.is_over():
                    self.run.write(self.folder, patience=LAST_PATIENCE)
            runs.sweep(self.folder, self.run)

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if runs.is_run(self.folder):
                runs.sweep(self.folder)
            raise OSError(
                f"cannot write to {self.folder}: {error.strerror or error}; "
                "mend that, and go on from the last checkpoint with --resume"
            ) from error

    def plot(self) -> None:
        start = self.elapsed()
        notes = {name: f"estimated from {count} episodes" for name, count in self.run.estimated.items()}
        if changes := self.job.setup.training_changes():
            notes["training"] = changes
        if self.run.table:
            notes["validation"] = exactness(self.run)
        self.curve.plot(self.run.baselines, notes)
        self.next_plot = start + (self.elapsed() - start) / SAVING_SHARE

    def show(self) -> None:
        figures = {"return": fmean(self.recent) if self.recent else None, "best": self.run.best_return}
        figures["par"] = next((mean for name, mean in self.run.baselines.items() if name != "random"), None)
        note = ", ".join(f"{name} {brief(mean)}" for name, mean in figures.items() if mean is not None)
        self.bar.update(max(self.progress(), self.time_spent()), note or f"{self.run.steps:,} steps")


def exactness(run: Run) -> str:
    """What the validation returns of a run in a table are."""
    return "exact" if run.curve_gamma == 1 else f"exact, discounted by {run.curve_gamma:g}"


def brief(mean: float) -> str:
    """A mean return, with more decimals the smaller it is."""
    return f"{mean:,.{0 if abs(mean) >= 1000 else 1 if abs(mean) >= 10 else 3}f}"
