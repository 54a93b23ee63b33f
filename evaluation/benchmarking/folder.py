"""The folder `out`: a file for each finished run, so that an interrupted call loses only those under way."""

import hashlib
import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from pargym.errors import NewerFormatError, UsageError, check_format
from pargym.evaluation.benchmarking.grading import Graded
from pargym.evaluation.benchmarking.runs import Run, run_as_json, run_from_json
from pargym.files import PathLike, atomic, writable

FORMAT = 1

_MARKER = "benchmark.json"


class Folder:
    """`benchmark.json` names the suite. A run is `METHOD/TASK/seed-N.json`, beside its policy if kept."""

    def __init__(self, path: PathLike, suite: str) -> None:
        self.path = Path(path).expanduser().absolute()  # a method may change the working folder
        marker = writable(self.path / _MARKER)
        if not marker.exists():
            _write(marker, {"suite": suite})
        elif (held := _read(marker, "suite")["suite"]) != suite:
            raise UsageError(f"{path} holds results of {held}, not {suite}; give each suite its own folder")

    def scored(self, name: str) -> list[tuple[str, Run]]:
        """The method's runs that have a score, each with the fingerprint of the code that made it."""
        found = []
        for path in sorted(self._home(name).glob("*/seed-*.json")):
            stored = _read(path, "fingerprint", "run")
            if stored["run"].error is None:
                found.append((stored["fingerprint"], self._located(name, stored["run"], stored.get("zip"))))
        return found

    def keep(self, name: str, fingerprint: str, graded: Graded) -> Run:
        run, archive = graded
        if archive is not None:
            with atomic(self._file(name, run, ".zip")) as partial:
                partial.write_bytes(archive)
        stored = {"method": name, "fingerprint": fingerprint, "zip": archive is not None}
        _write(self._file(name, run, ".json"), stored | {"run": run_as_json(run)})
        return self._located(name, run, archive is not None)

    def forget(self, name: str, run: Run) -> None:
        for suffix in (".json", ".zip"):
            self._file(name, run, suffix).unlink(missing_ok=True)

    def _located(self, name: str, run: Run, zipped: Any) -> Run:
        """A saved policy's path is not stored, so that the folder can be moved."""
        if not zipped:
            return run
        path = self._file(name, run, ".zip")
        shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        return replace(run, policy=f"{shown}{run.policy}" if path.exists() else None)

    def _file(self, name: str, run: Run, suffix: str) -> Path:
        return self._home(name) / run.task / f"seed-{run.seed}{suffix}"

    def _home(self, name: str) -> Path:
        """A name that is not safe as a folder's, on any system, is simplified and told apart by a hash."""
        plain = re.sub(r"[^a-z0-9_]+", "-", name.lower())[:40].strip("-")
        if plain != name:
            plain = f"{plain or 'method'}.{hashlib.sha256(ascii(name).encode()).hexdigest()[:8]}"
        return self.path / plain


def _write(path: Path, fields: dict[str, Any]) -> None:
    with atomic(path) as partial:
        partial.write_text(json.dumps({"format": FORMAT, **fields}, indent=1) + "\n", encoding="utf-8")


def _read(path: Path, *required: str) -> dict[str, Any]:
    try:
        stored = json.loads(path.read_bytes())
        check_format(path, stored["format"], FORMAT)
        return stored | {key: run_from_json(stored[key]) if key == "run" else stored[key] for key in required}
    except NewerFormatError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise UsageError(
            f"{path} is damaged, or was not written by benchmark ({type(error).__name__}: {error}); "
            "delete it, or give another folder"
        ) from error
