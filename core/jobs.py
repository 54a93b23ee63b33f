"""Running independent jobs here, in local worker processes, or on a cluster."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, TypeVar

from pargym.errors import integer
from pargym.registry import with_games

T = TypeVar("T")

MAX_JOBS = 1024


def run_jobs(
    function: Callable[..., T], arguments: Sequence[tuple[Any, ...]], *, jobs: int = 1, ray: str | None = None
) -> Iterator[tuple[int, T]]:
    """Yield the index and result of `function(*each)` for each of `arguments`, as they finish."""
    workers = min(integer("jobs", jobs, 1, MAX_JOBS), len(arguments))
    if ray is not None:
        from pargym.cluster import run_tasks

        return run_tasks(function, arguments, ray, cores=1)
    if workers <= 1:
        return (_numbered(index, function, each) for index, each in enumerate(arguments))

    from joblib import Parallel, delayed

    # joblib limits each worker's threads to its share of the cores, through OMP_NUM_THREADS.
    parallel = Parallel(workers, return_as="generator_unordered", batch_size=1, max_nbytes=None)
    caller, function = os.getpid(), with_games(function)
    return parallel(delayed(_in_worker)(caller, i, function, each) for i, each in enumerate(arguments))


def _in_worker(
    caller: int, index: int, function: Callable[..., T], arguments: tuple[Any, ...]
) -> tuple[int, T]:
    if os.getpid() != caller:  # joblib uses threads where it cannot start processes
        _end_with_parent()
    return _numbered(index, function, arguments)


@cache
def _end_with_parent() -> None:
    """A worker whose caller was killed would go on for nobody, and keep its run folder locked."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _numbered(index: int, function: Callable[..., T], arguments: tuple[Any, ...]) -> tuple[int, T]:
    return index, function(*arguments)
