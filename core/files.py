"""Where files go, and writing one so that a reader finds all of it or none."""

import os
import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from pargym.errors import UsageError

PathLike = str | os.PathLike[str]

PLOT_SUFFIXES = (".png", ".pdf", ".svg")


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
def atomic(path: PathLike) -> Iterator[Path]:
    """Give a temporary path with the same extension, which replaces `path` if the block succeeds."""
    path = writable(path)
    partial = path.with_name(f".{path.stem}.{secrets.token_hex(4)}.partial{path.suffix}")
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
