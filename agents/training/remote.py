"""Training on a Ray cluster. A run's files travel to the worker with its job, and back with its result."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from pargym.agents.storage import runs
from pargym.agents.training.job import Job
from pargym.agents.training.session import run_job
from pargym.errors import invalid
from pargym.files import atomic, locked
from pargym.jobs.cluster import connected, run_tasks

Files = dict[str, bytes]  # by their paths within the run folder


def run_remotely(jobs: list[Job], address: str) -> Iterator[Job]:
    """Yield each job once its finished run is in its folder. The jobs differ only in their seeds."""
    setup = jobs[0].setup
    if setup.device not in (None, "cpu"):
        raise invalid("device", setup.device, "cpu on a Ray cluster, where a run reserves only cores")
    with connected(address), ExitStack() as locks:
        wanted = []
        for job in jobs:
            locks.enter_context(locked(job.folder))
            if job.is_done(job.open_run()):
                yield job
            else:
                wanted.append(job)
        arguments = [(job, _read(job.folder)) for job in wanted]
        for index, files in run_tasks(_run_on_worker, arguments, address, cores=setup.threads or 1):
            _bring_home(wanted[index], files)
            yield wanted[index]


def _run_on_worker(job: Job, files: Files) -> Files:
    with TemporaryDirectory(prefix="pargym-", ignore_cleanup_errors=True) as scratch:
        _write(Path(scratch), files)
        run_job(replace(job, folder=Path(scratch), spare_core=False))
        return _read(Path(scratch))


def _bring_home(job: Job, files: Files) -> None:
    job.open_run().write(job.folder)  # so that a crash in the next line leaves a run that can be resumed
    _write(job.folder, files)
    runs.sweep(job.folder)


def _read(folder: Path) -> Files:
    """The run's own files. The record comes last, since it is what makes the others count."""
    paths = [*folder.glob(f"{runs.CHECKPOINTS}/*/*"), *folder.glob(f"{runs.EVENTS}/**/*")]
    paths += [folder / name for name in (runs.TABLE, runs.CURVE, runs.PLOT, runs.RECORD)]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths if path.is_file()}


def _write(folder: Path, files: Files) -> None:
    for name, content in files.items():
        with atomic(folder / name) as partial:
            partial.write_bytes(content)
