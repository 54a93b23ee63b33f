"""Where files go, and writing one so that a reader finds all of it or none."""

import errno
import os
import secrets
import time
import warnings
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

from pargym.errors import UsageError

PathLike = str | os.PathLike[str]

PLOT_SUFFIXES = (".png", ".pdf", ".svg")
PATIENCE = 1.0  # seconds to wait for a file that another program has open


def cache_folder() -> Path:
    return Path(os.environ.get("PARGYM_CACHE_DIR") or user_cache_path("pargym"))


def writable(path: PathLike) -> Path:
    """Make the path's folder, or refuse. Call it before long work whose result goes there."""
    path = Path(path)
    if path.is_dir():
        raise UsageError(f"{path} is a folder; give a file's name")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot make the folder for {path}: {error.strerror}") from error
    if not os.access(path.parent, os.W_OK):
        raise UsageError(f"cannot write {path}: its folder is read-only")
    return path


def target(path: PathLike, suffixes: Collection[str]) -> Path:
    """`writable`, for a path that must have one of these extensions."""
    if Path(path).suffix.lower() not in suffixes:
        raise UsageError(f"cannot write {path}: its name must end in {' or '.join(suffixes)}")
    return writable(path)


@contextmanager
def atomic(path: PathLike, *, patience: float = PATIENCE) -> Iterator[Path]:
    """Give a temporary path with the same extension, which replaces `path` if the block succeeds.

    An error in writing names `path`.
    """
    path = writable(path)
    partial = path.with_name(f".{path.stem}.{secrets.token_hex(4)}.partial{path.suffix}")
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        move(partial, path, patience=patience)
    except OSError as error:
        if error.filename not in (None, partial, str(partial)):  # another file's fault
            raise
        raise OSError(error.errno or errno.EIO, error.strerror or str(error), str(path)) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def move(source: Path, destination: Path, *, patience: float = PATIENCE) -> None:
    """Rename, over any file that is there. Windows refuses while a reader has either open, so try again."""
    deadline = time.monotonic() + patience
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            source.replace(destination)
            return
        time.sleep(0.02)
    source.replace(destination)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other processes from working in this folder. The system lifts the lock when its holder dies."""
    from filelock import FileLock, Timeout

    # A soft lock is only a file, so a job that was killed on another host would hold it for ever.
    lock = FileLock(writable(folder / ".lock"), fallback_to_soft=False)
    with ExitStack() as stack:
        try:
            stack.enter_context(lock.acquire(blocking=False))
        except Timeout:
            raise UsageError(
                f"another process is working in {folder}; wait for it, or use another --out"
            ) from None
        except (OSError, NotImplementedError) as error:  # some network and virtual file systems
            cause = getattr(error, "strerror", None) or "its file system has no locks"
            warnings.warn(f"cannot lock {folder} ({cause}); let no other process work in it", stacklevel=1)
        yield
