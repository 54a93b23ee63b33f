"""Importing a user's own modules from their folder, without leaving it on `sys.path`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any, NamedTuple


@contextmanager
def on_path(folder: str) -> Iterator[None]:
    """Let the block import from this folder first."""
    sys.path.insert(0, folder)
    try:
        yield
    finally:
        sys.path.remove(folder)


class ModuleLocation(NamedTuple):
    """A module and its folder. Unpickling this imports it, for what is pickled after it by name."""

    module: str
    folder: str

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrive, tuple(self)


def _arrive(module: str, folder: str) -> ModuleLocation:
    with on_path(folder), suppress(ImportError):  # a cluster has no such folder, and gets the code itself
        import_module(module)
    return ModuleLocation(module, folder)
