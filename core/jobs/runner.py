"""Running independent jobs here, in local worker processes, or on a cluster."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from pargym.errors import integer
from pargym.pickling import Packed
from pargym.registry import with_games
from pargym.user_code import user_modules

T = TypeVar("T")

MAX_JOBS = 1024

_SETTINGS = ("PARGYM_", "NUMBA_", "CUDA_")  # how the environment variables begin that decide what a job does


def run_jobs(
    function: Callable[..., T], arguments: Sequence[tuple[Any, ...]], *, jobs: int = 1, ray: str | None = None
) -> Iterator[tuple[int, T]]:
    """Yield the index and result of `function(*each)` for each of `arguments`, as they finish.

    Raises:
        ChildProcessError: A local worker died, as when the system kills one for memory.
    """
    workers = min(integer("jobs", jobs, 1, MAX_JOBS), len(arguments))
    if ray is not None:
        from pargym.jobs.cluster import run_tasks

        return run_tasks(function, arguments, ray, cores=1)
    if workers <= 1:
        return (_numbered(index, (function, each)) for index, each in enumerate(arguments))
    return _in_workers(with_games(function), arguments, workers)


def _in_workers(
    function: Callable[..., T], arguments: Sequence[tuple[Any, ...]], workers: int
) -> Iterator[tuple[int, T]]:
    from joblib import Parallel, delayed
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    # joblib limits each worker's threads to its share of the cores, through OMP_NUM_THREADS.
    # It keeps its workers for the next call, but only if that has the same `initargs`.
    parallel = Parallel(
        workers,
        return_as="generator_unordered",
        batch_size=1,
        max_nbytes=None,
        initializer=_end_with_caller,
        initargs=(os.getpid(), _inherited()),
    )
    try:
        yield from parallel(
            delayed(_numbered)(i, Packed((function, each))) for i, each in enumerate(arguments)
        )
    except TerminatedWorkerError as error:
        raise ChildProcessError(
            "a worker process was killed, most likely for want of memory; use fewer --jobs"
        ) from error


def _inherited() -> list[object]:
    """What a worker takes from this process when it starts, and would otherwise keep after it changed."""
    state: list[object] = [
        *sys.path,
        {key: os.environ[key] for key in os.environ if key.startswith(_SETTINGS)},
    ]
    with suppress(OSError):
        state.append(Path.cwd())
    for module in user_modules():
        with suppress(OSError):
            state.append(Path(str(module.__file__)).stat().st_mtime_ns)
    return state


def _end_with_caller(pid: int, _inherited: object) -> None:
    """A worker whose caller was killed would go on for nobody, and keep its run folder locked."""
    import psutil  # since on Windows an orphan's `getppid` does not change

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            caller = psutil.Process(pid)
            while caller.is_running() and caller.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _numbered(index: int, job: Any) -> tuple[int, Any]:
    function, arguments = job
    return index, function(*arguments)
