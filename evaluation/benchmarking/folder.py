"""The folder `out`: a file for each finished run, so that an interrupted call loses only those under way."""

import hashlib
import re
from dataclasses import dataclass, replace
from pathlib import Path

from pargym.errors import UsageError
from pargym.evaluation.benchmarking.grading import Graded
from pargym.evaluation.benchmarking.runs import Key, TaskRun
from pargym.files import PathLike, atomic, writable
from pargym.records import read_record, write_record

FORMAT = 2


@dataclass(frozen=True)
class _Marker:
    suite: str


@dataclass(frozen=True)
class _RunFile:
    method: str
    run: TaskRun
    zip: bool = False


class Folder:
    """`benchmark.json` names the suite. A run is `METHOD/TASK/seed-N.json`, beside its policy if kept."""

    def __init__(self, path: PathLike, suite: str) -> None:
        self.path = Path(path).expanduser().absolute()  # a method may change the working folder
        marker = writable(self.path / "benchmark.json")
        if not marker.exists():
            write_record(marker, _Marker(suite), FORMAT)
        elif (held := read_record(marker, _Marker, FORMAT, "a benchmark's folder").suite) != suite:
            raise UsageError(f"{path} holds results of {held}, not {suite}; give each suite its own folder")

    def scored(self, wanted: list[Key]) -> dict[Key, TaskRun]:
        """Those of the runs that are here with a score."""
        paths = {key: path for key in wanted if (path := self._file(key, ".json")).exists()}
        files = {key: read_record(path, _RunFile, FORMAT, "a benchmark's run") for key, path in paths.items()}
        return {key: self._located(key, file) for key, file in files.items() if file.run.error is None}

    def keep(self, key: Key, graded: Graded) -> TaskRun:
        if graded.archive is not None:
            with atomic(self._file(key, ".zip")) as partial:
                partial.write_bytes(graded.archive)
        file = _RunFile(key.method, graded.run, graded.archive is not None)
        write_record(self._file(key, ".json"), file, FORMAT, indent=1)
        return self._located(key, file)

    def forget(self, key: Key) -> None:
        for suffix in (".json", ".zip"):
            self._file(key, suffix).unlink(missing_ok=True)

    def _located(self, key: Key, file: _RunFile) -> TaskRun:
        """A saved policy's path is not stored, so that the folder can be moved."""
        if not file.zip:
            return file.run
        path = self._file(key, ".zip")
        shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        return replace(file.run, policy=f"{shown}{file.run.policy}" if path.exists() else None)

    def _file(self, key: Key, suffix: str) -> Path:
        return self.path / _safe(key.method) / _safe(key.task) / f"seed-{key.seed}{suffix}"


def _safe(name: str) -> str:
    """A name that is not safe as a folder's, on any system, is simplified and told apart by a hash."""
    plain = re.sub(r"[^a-z0-9_]+", "-", name.lower())[:40].strip("-")
    if plain == name:
        return name
    return f"{plain or 'method'}.{hashlib.sha256(ascii(name).encode()).hexdigest()[:8]}"
