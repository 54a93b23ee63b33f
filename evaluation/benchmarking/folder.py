"""The folder `out`. Each file has one writer and appears whole, so processes can share it with no lock."""

import hashlib
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pargym.errors import UsageError
from pargym.evaluation.benchmarking.grading import Graded
from pargym.evaluation.benchmarking.results import SuiteResults
from pargym.evaluation.benchmarking.runs import Key, Method, TaskRun, keys_of
from pargym.evaluation.benchmarking.suites import MeasuredTask, in_order, published_task, suite_of
from pargym.evaluation.reports.documents import printable
from pargym.files import PathLike, atomic
from pargym.records import blaming, read_record, write_record

FORMAT = 2

_WHAT = "a file of a benchmark's folder"


@dataclass(frozen=True)
class _Marker:
    suite: str


@dataclass(frozen=True)
class _Plan:
    methods: list[str]
    seeds: list[int]
    tasks: list[str]


@dataclass(frozen=True)
class _RunFile:
    method: str
    run: TaskRun
    zip: bool = False
    task: MeasuredTask | None = None  # unless it is a published one


class Folder:
    """`benchmark.json` names the suite, and `.plans` has what each call set out to do.

    A run is `METHOD/TASK/seed-N.json`, beside its policy if that was kept.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).expanduser().absolute()  # a method may change the working folder
        self._marker = self.path / "benchmark.json"
        self.suite = (
            read_record(self._marker, _Marker, FORMAT, _WHAT).suite if self._marker.exists() else None
        )

    def begin(
        self,
        suite: str,
        methods: list[str],
        seeds: list[int],
        tasks: list[MeasuredTask],
        resume: bool,
        fresh: bool,
    ) -> dict[Key, TaskRun]:
        """Note a call's plan, and give those of its runs that it may take up.

        Nothing can tell whether a method has changed, so only the user may say that its runs still count.
        """
        plan = _Plan(methods, seeds, [task.name for task in tasks])
        wanted = set(keys_of(**vars(plan)))
        kept = {
            key: file
            for key, file in self._runs(adding_to=methods).items()
            if key not in wanted or not (fresh or file.run.error)
        }
        if (held := wanted & kept.keys()) and not resume:
            raise UsageError(
                f"{self.path} already holds {len(held)} of this call's runs; take them up with resume=True "
                "(--resume) if the methods have not changed, or replace them with fresh=True (--fresh)"
            )
        every = [*tasks, *self._tasks(kept)]
        in_order(suite_of({task.name for task in every}), every)
        for key in wanted - held:
            for suffix in (".json", ".zip"):
                self._file(key, suffix).unlink(missing_ok=True)
        if self.suite is None:
            write_record(self._marker, _Marker(suite), FORMAT)
        write_record(self.path / ".plans" / f"{_digest(plan)}.json", plan, FORMAT)
        return {key: self._located(key, kept[key]) for key in held}

    def keep(self, key: Key, task: MeasuredTask, graded: Graded) -> TaskRun:
        if graded.archive is not None:
            with atomic(self._file(key, ".zip")) as partial:
                partial.write_bytes(graded.archive)
        file = _RunFile(
            key.method, graded.run, graded.archive is not None, task if task.is_users_own else None
        )
        write_record(self._file(key, ".json"), file, FORMAT, indent=1)
        return self._located(key, file)

    def finished(self) -> SuiteResults:
        """All the runs that are here, whoever made them."""
        if not (files := self._runs()):
            raise UsageError(f"{self.path} holds no finished run; give a folder that was a benchmark's out")
        plans = [
            read_record(path, _Plan, FORMAT, _WHAT) for path in sorted(self.path.glob(".plans/[!.]*.json"))
        ]
        runs: dict[str, list[TaskRun]] = {}
        for key in sorted(files):
            runs.setdefault(key.method, []).append(self._located(key, files[key]))
        named = list(dict.fromkeys(name for plan in plans for name in plan.tasks))
        tasks = sorted(self._tasks(files), key=lambda task: [*named, task.name].index(task.name))
        suite = suite_of({task.name for task in tasks}, self.suite)
        missing = sorted({key for plan in plans for key in keys_of(**vars(plan))} - files.keys())
        return SuiteResults(
            suite, in_order(suite, tasks), {name: Method(runs[name]) for name in runs}, missing
        )

    def _runs(self, adding_to: Collection[str] = ()) -> dict[Key, _RunFile]:
        """A file says which run it holds, wherever it lies, so a renamed or copied one could mislead."""
        files: dict[Key, _RunFile] = {}
        paths: dict[Key, Path] = {}
        for path in sorted(self.path.glob("*/*/seed-*.json")):
            with suppress(FileNotFoundError):  # another process has just begun to replace it
                file = read_record(path, _RunFile, FORMAT, _WHAT)
                key = Key(file.method, file.run.seed, file.run.task)
                if key in paths:
                    raise UsageError(
                        f"{paths[key]} and {path} both hold the run of {printable(str(key))}; "
                        f"move one of them out of {self.path}"
                    )
                files[key], paths[key] = file, path
        homes = {name: self.path / _safe(name) for name in adding_to}
        for key, path in paths.items():
            home = homes.setdefault(key.method, path.parents[1])
            if path.parents[1] != home or (key.method in adding_to and path != self._file(key, ".json")):
                raise UsageError(
                    f"{path} holds a run of {key.method!r}, and would pass for one of those in {home}; "
                    f"move it out of {self.path}, or give it back its name"
                )
        return files

    def _tasks(self, files: dict[Key, _RunFile]) -> list[MeasuredTask]:
        with blaming(self.path, "a benchmark's folder"):
            return [file.task or published_task(key.task) for key, file in files.items()]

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
    return name if plain == name else f"{plain or 'method'}.{_digest(name)[:8]}"


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]
