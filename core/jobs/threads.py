"""Sharing a range of work among ordinary threads, for kernels that release the GIL.

Numba's own parallel loops die in a forked child or under concurrent callers. These do neither.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import TypeVar

T = TypeVar("T")


def usable_cores() -> int:
    """The cores that this process may use. Job runners lower it through OMP_NUM_THREADS."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores, int(allowed))) if allowed.isdecimal() else cores


def share(work: Callable[[int, int], T], count: int, threads: int) -> list[T]:
    """Call `work(start, stop)` on up to `threads` parts of `range(count)`, one on this thread."""
    threads = max(1, min(threads, count))
    edges = [count * part // threads for part in range(threads + 1)]
    others = [_pool().submit(work, edges[part], edges[part + 1]) for part in range(1, threads)]
    try:
        first = work(0, edges[1])
    except BaseException:
        wait(others)  # they write to the caller's arrays
        raise
    return [first, *(other.result() for other in others)]


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="pargym")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child inherits the pool without its threads
