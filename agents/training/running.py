"""Running a call's jobs: one after another, in worker processes, or on a cluster."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from pargym.agents.storage.runs import Run
from pargym.agents.training.job import Job
from pargym.agents.training.session import run_job
from pargym.errors import UsageError, integer
from pargym.files import locked
from pargym.jobs.runner import run_jobs
from pargym.progress import Bar, progress

_SECONDS_BETWEEN_LOOKS = 2.0


def run_all(planned: list[Job], jobs: int, ray: str | None) -> None:
    """Train every job to its end."""
    jobs = min(integer("jobs", jobs, 1), len(planned))
    if planned[0].on_validation and (jobs > 1 or ray is not None):
        raise UsageError("on_validation is called in this process, so it cannot be used with jobs or ray")
    if len(planned) > 1 and ray is None:
        planned = list(map(_claimed, planned))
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
    with progress(f"{len(planned)} runs", len(planned)) as bar, _following(planned, bar):
        for _ in finished:
            pass


def _claimed(job: Job) -> Job:
    """Record the run before its turn comes, so that resuming its group cannot miss it."""
    with locked(job.folder):
        run = job.open_run()
        if not job.is_done(run):
            replace(run, budget=job.budget).write(job.folder)
    return replace(job, resume=True)


@contextmanager
def _following(planned: list[Job], bar: Bar) -> Iterator[None]:
    """Move the bar as the workers' checkpoints appear."""
    over = threading.Event()

    def follow() -> None:
        began = [run.seconds if (run := _saved(job)) else 0.0 for job in planned]
        while not over.wait(_SECONDS_BETWEEN_LOOKS):
            shares, steps = 0.0, 0
            for job, seconds in zip(planned, began, strict=True):
                if run := _saved(job):
                    of_time = (run.seconds - seconds) / (60 * job.minutes) if job.minutes else 0
                    shares += min(1, max(of_time, run.steps / job.steps if job.steps else 0))
                    steps += run.steps
            bar.update(shares, f"{steps:,} steps saved")

    thread = threading.Thread(target=follow, name="progress", daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def _saved(job: Job) -> Run | None:
    with suppress(UsageError):
        return Run.read(job.folder)
    return None
