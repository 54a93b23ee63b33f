"""Importing a user's own modules from their folder, without leaving it on `sys.path`."""

import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from importlib.machinery import PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from pargym.errors import UsageError
from pargym.randomness.global_rng import preserved_global_rng

IMPORT_PATH = re.compile(r"(.+\.(?i:py)|[^\W\d][\w.]*):[^\W\d][\w.]*")  # `file.py:name` or `module:name`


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
    file: str | None = None  # if it was given as one

    @classmethod
    def of(cls, text: str) -> "ModuleLocation":
        """That of a `.py` file, or of a module in the working folder or an installed package."""
        if not text.lower().endswith(".py"):
            return cls(text, str(Path.cwd()))
        file = Path(text).resolve()
        return cls(_free_name(file), str(file.parent), str(file))

    def load(self) -> ModuleType:
        with on_path(self.folder):
            if self.file is None or self.module in sys.modules:
                return import_module(self.module)
            loader = SourceFileLoader(self.module, self.file)
            spec = spec_from_file_location(self.module, self.file, loader=loader)
            assert spec is not None
            module = sys.modules[self.module] = module_from_spec(spec)
            try:
                loader.exec_module(module)
            except BaseException:
                del sys.modules[self.module]
                raise
            return module

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrive, tuple(self)


def imported(what: str, path: str) -> tuple[Any, ModuleLocation]:
    """What `module:name` or `file.py:name` names. `what` says what it is meant to be, for a message."""
    module, _, name = path.rpartition(":")
    with importing(what, path):
        home = ModuleLocation.of(module)
        return attrgetter(name)(home.load()), home


@contextmanager
def importing(what: str, path: str) -> Iterator[None]:
    """Around running a user's module, which may fail, exit, or seed the global generators."""
    try:
        with preserved_global_rng():
            yield
    except (Exception, SystemExit) as error:
        raise UsageError(f"cannot import the {what} {path}: {type(error).__name__}: {error}") from error


def _free_name(file: Path) -> str:
    """The file's own, unless another module has that: a user's queue.py, or a second student's agent.py."""
    name = file.stem
    if name in sys.modules:
        owner = getattr(sys.modules[name], "__file__", None)
    else:
        spec = PathFinder.find_spec(name)
        owner = spec.origin if spec and spec.origin else file
    if name.isidentifier() and owner is not None and Path(owner).resolve() == file:
        return name
    return re.sub(r"\W", "_", name) + f"_{zlib.crc32(bytes(file)):08x}"


def _arrive(*fields: Any) -> ModuleLocation:
    home = ModuleLocation(*fields)
    with suppress(ImportError, FileNotFoundError):  # A cluster has no such folder, and gets the code itself.
        home.load()
    return home
