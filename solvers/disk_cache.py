"""A disk cache for tables that are slow to build."""

import contextlib
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from pargym.compiling.fingerprints import fingerprint
from pargym.errors import UsageError
from pargym.files import atomic, cache_folder
from pargym.types import Array

Arrays = dict[str, Array]

LONGEST_WAIT = 600  # seconds, for another process that builds the same table


def cached(name: str, build: Callable[[], Arrays]) -> Arrays:
    """Load the table, or build and store it. A cache that is damaged or cannot be used costs only time."""
    path = cache_folder() / f"{name}.npz"
    stamp = f"{name} {source_stamp(build)}"
    if table := _load(path, stamp):
        return table
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError, NotImplementedError):  # no folder, no locks, or a long wait
            stack.enter_context(
                FileLock(path.with_suffix(".lock"), timeout=LONGEST_WAIT, fallback_to_soft=False)
            )
        if table := _load(path, stamp):  # another process built it while this one waited
            return table
        table = build()
        with contextlib.suppress(OSError, UsageError), atomic(path) as partial:
            np.savez(partial, stamp=stamp, **table)  # type: ignore[arg-type]
        return table


def source_stamp(build: Any) -> str:
    """A hash of the builder's file, and of all the compiled code that it can call."""
    function = getattr(build, "func", build)
    kernels = [value for value in function.__globals__.values() if hasattr(value, "py_func")]
    return hashlib.sha256(Path(function.__code__.co_filename).read_bytes()).hexdigest() + fingerprint(
        *kernels
    )


def _load(path: Path, stamp: str) -> Arrays | None:
    # Damage shows as any of a dozen kinds of error. Loading alone checks no checksum where a spoilt
    # header makes an array shorter, so the zip is tested first.
    with contextlib.suppress(Exception), path.open("rb") as file, np.load(file) as stored:
        if stored["stamp"] == stamp and stored.zip.testzip() is None:
            return {key: stored[key] for key in stored.files if key != "stamp"}
    return None
