"""The run folder.

`run.json` is the only file that is trusted. A checkpoint is written in full under a new name, and
counts once `run.json`, replaced atomically, names it. So a crash at any moment leaves a whole run.
"""

import json
import os
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from pargym.envs.game import Game
from pargym.envs.lookup import make_game
from pargym.errors import MissingExtraError, UsageError, check_format, integer
from pargym.files import PathLike, atomic, writable
from pargym.registry import GAMES, is_id

FORMAT = 1
RECORD = "run.json"
CHECKPOINTS = "checkpoints"
CURVE = "curve.csv"
PLOT = "curve.png"
EVENTS = "tensorboard"


@dataclass
class Checkpoint:
    path: str  # within the run folder
    steps: int
    files: dict[str, int]  # each one's CRC-32
    validation_return: float | None = None

    @classmethod
    def write(cls, folder: Path, steps: int, save: Callable[[Path], None]) -> Self:
        path = f"{CHECKPOINTS}/{steps}"
        (folder / path).mkdir(parents=True)
        save(folder / path)
        files = sorted((folder / path).iterdir())
        for file in files:
            with file.open("rb+") as written:
                os.fsync(written.fileno())
        return cls(path, steps, {file.name: _checksum(file) for file in files})

    def verified(self, folder: Path) -> Path:
        for name, checksum in self.files.items():
            file = folder / self.path / name
            if not file.is_file() or _checksum(file) != checksum:
                raise ValueError(f"{self.path}/{name} is {'damaged' if file.exists() else 'missing'}")
        return folder / self.path


def _checksum(file: Path) -> int:
    checksum = 0
    with file.open("rb") as stored:
        while block := stored.read(2**20):
            checksum = zlib.crc32(block, checksum)
    return checksum


@dataclass
class Run:
    """`run.json`."""

    env: str
    env_kwargs: dict[str, Any]
    algo: str
    hyperparams: dict[str, Any]
    seed: int
    uses: list[str]
    versions: dict[str, str]
    steps: int = 0
    seconds: float = 0.0  # spent learning, over all calls
    cpu_seconds: float = 0.0  # of the whole process, with validating and saving
    baselines: dict[str, float] = field(default_factory=dict)  # mean returns on the validation seeds
    last: Checkpoint | None = None
    best: Checkpoint | None = None

    @property
    def game(self) -> Game:
        return make_game(self.env, self.env_kwargs)

    @property
    def best_return(self) -> float | None:
        return self.best.validation_return if self.best else None

    @classmethod
    def read(cls, folder: Path) -> Self:
        if runs := find_runs(folder):
            raise UsageError(f"{folder} is a folder of runs; name one of them, such as {runs[0]}")
        if not is_run(folder):
            raise UsageError(f"{folder} is not a run folder: it has no {RECORD}")
        with reading(folder, f"has a damaged {RECORD}"):
            record = json.loads((folder / RECORD).read_bytes())
            check_format(folder, record.pop("format"), FORMAT)
            checkpoints = {name: record[name] and Checkpoint(**record[name]) for name in ("last", "best")}
            run = cls(**record | checkpoints)
            if run.env not in GAMES and is_id(run.env):
                raise UsageError(
                    f"{folder} is a run of {run.env}, which is not installed; install its package"
                )
            run._check()
            return run

    def _check(self) -> None:
        try:
            make_game(self.env, self.env_kwargs)
            integer("steps", self.steps, 0)
        except UsageError as error:
            raise ValueError(error) from error  # the file's fault, not the caller's
        if not isinstance(self.hyperparams, dict) or not isinstance(self.baselines, dict):
            raise ValueError("hyperparams and baselines must be objects")

    def write(self, folder: Path) -> None:
        with atomic(folder / RECORD) as partial:
            partial.write_text(json.dumps({"format": FORMAT, **asdict(self)}, indent=2) + "\n")


def is_run(folder: Path) -> bool:
    return (folder / RECORD).is_file()


def find_runs(path: PathLike) -> list[Path]:
    """The runs in a folder of runs, by seed. Anything else has none."""
    if is_run(Path(path)):
        return []
    runs = (record.parent for record in Path(path).glob(f"*/{RECORD}"))
    return sorted(runs, key=lambda run: (len(run.name), run.name))


def check_vacant(folder: Path) -> None:
    """Refuse a folder in which a new run would write over something."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file; give a folder as --out")
    if find_runs(folder):
        raise UsageError(f"{folder} is a folder of runs; give all its seeds, or use another --out")
    for name in (CHECKPOINTS, CURVE, PLOT, EVENTS):
        if (folder / name).exists():
            raise UsageError(f"{folder} has {name} but no {RECORD}; use another --out")


def sweep(folder: Path) -> None:
    """Delete the checkpoints that `run.json` does not name, and what a crash left half written."""
    run = Run.read(folder)
    named = {folder / checkpoint.path for checkpoint in (run.last, run.best) if checkpoint}
    for checkpoint in set(folder.glob(f"{CHECKPOINTS}/*")) - named:
        if checkpoint.name.isdecimal():
            shutil.rmtree(checkpoint, ignore_errors=True)
    for partial in folder.glob(".*.partial.*"):
        partial.unlink()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other processes from training here. The system lifts the lock when its holder dies."""
    try:
        lock = FileLock(writable(folder / ".lock")).acquire(blocking=False)
    except Timeout:
        raise UsageError(
            f"another process is training in {folder}; wait for it, or use another --out"
        ) from None
    with lock:
        yield


@contextmanager
def reading(path: Path, fault: str = "cannot be read") -> Iterator[None]:
    """Turn whatever a bad file makes a library raise into one line."""
    try:
        yield
    except (UsageError, MissingExtraError):
        raise
    except Exception as error:
        cause = f"no {error}" if isinstance(error, KeyError) else " ".join(str(error).split())[:200]
        raise UsageError(f"{path} {fault} ({cause}); restore it from a copy, or train again") from error
