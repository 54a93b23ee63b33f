"""The run folder.

`run.json` is the only file that is trusted. A checkpoint is written in full under a new name, and
counts once `run.json`, replaced atomically, names it. So a crash at any moment leaves a whole run.
"""

import os
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from pargym.envs.game import Game
from pargym.envs.lookup import make_game
from pargym.errors import MissingExtraError, UsageError, integer
from pargym.files import PATIENCE, PathLike
from pargym.records import blaming, read_record, write_record
from pargym.registry import GAMES, is_id
from pargym.tabular.model import Model
from pargym.tabular.storage import digest, load_model

# Format 2 had no runs in a table. 1 also had no `budget` or `estimated`, and no curve in its checkpoints.
FORMAT = 3
RECORD = "run.json"
CHECKPOINTS = "checkpoints"
TABLE = "table.npz"
CURVE = "curve.csv"
PLOT = "curve.png"
EVENTS = "tensorboard"


@dataclass
class Checkpoint:
    """A folder of weights, as `run.json` names it."""

    path: str  # within the run folder
    steps: int
    files: dict[str, int]  # each one's CRC-32
    validation_return: float | None = None

    @classmethod
    def write(cls, folder: Path, steps: int, save: Callable[[Path], None]) -> Self:
        path = f"{CHECKPOINTS}/{steps}"
        (folder / path).mkdir(parents=True, exist_ok=True)  # Windows may have refused to sweep it away
        save(folder / path)
        files = sorted((folder / path).iterdir())
        for file in files:
            with file.open("rb+") as written:
                os.fsync(written.fileno())
        return cls(path, steps, {file.name: _checksum(file) for file in files})

    def verified(self, folder: Path) -> Path:
        """The checkpoint's folder, if its files are as they were written."""
        for name, checksum in self.files.items():
            file = folder / self.path / name
            if not file.is_file() or _checksum(file) != checksum:
                cause = f"{self.path}/{name} is {'damaged' if file.exists() else 'missing'}"
                raise _damaged(folder, "cannot be read", cause)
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
    estimated: dict[str, int] = field(default_factory=dict)  # the episodes of a baseline that played fewer
    budget: int | None = None  # the steps that the last call was to reach
    last: Checkpoint | None = None
    best: Checkpoint | None = None
    table: str | None = None  # the digest of the table that it trains in, where `env` is not a game
    curve_gamma: float = 1.0  # the discount of the validation returns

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
        run = read_record(folder / RECORD, cls, FORMAT, "a run's record")
        if run.table is None and run.env not in GAMES and is_id(run.env):
            raise UsageError(f"{folder} is a run of {run.env}, which is not installed; install its package")
        with blaming(folder / RECORD, "a run's record", (UsageError,)):
            if run.table is None:
                make_game(run.env, run.env_kwargs)
            integer("steps", run.steps, 0)
        return run

    def read_table(self, folder: Path) -> Model:
        if digest(table := load_model(folder / TABLE)) != self.table:
            raise _damaged(folder, "cannot be read", f"{TABLE} is not the table that it trained in")
        return table

    def write(self, folder: Path, *, patience: float = PATIENCE) -> None:
        write_record(folder / RECORD, self, FORMAT, indent=2, patience=patience)


def is_run(folder: Path) -> bool:
    return (folder / RECORD).is_file()


def find_runs(path: PathLike) -> list[Path]:
    """The runs in a folder of runs, by seed. Anything else has none."""
    if is_run(Path(path)):
        return []
    runs = (record.parent for record in Path(path).glob(f"*/{RECORD}"))
    return sorted(runs, key=lambda run: (len(run.name), run.name))


def check_vacant(folder: Path, new: Run) -> None:
    """Refuse a folder in which a new run would write over something."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file; give a folder as --out")
    if find_runs(folder):
        raise UsageError(f"{folder} is a folder of runs; give all its seeds, or use another --out")
    for name in (CHECKPOINTS, CURVE, PLOT, EVENTS):
        if (folder / name).exists():
            raise UsageError(f"{folder} has {name} but no {RECORD}; use another --out")
    if new.table and (folder / TABLE).exists() and digest(load_model(folder / TABLE)) != new.table:
        raise UsageError(f"{folder} has another {TABLE}; use another --out")


def sweep(folder: Path, *pending: Run) -> None:
    """Delete what a crash left half written, and the checkpoints that no record names.

    The records are `run.json`, and any that are `pending` to take its place.
    """
    records = (Run.read(folder), *pending)
    named = {folder / each.path for run in records for each in (run.last, run.best) if each}
    for checkpoint in set(folder.glob(f"{CHECKPOINTS}/*")) - named:
        if checkpoint.name.isdecimal():
            shutil.rmtree(checkpoint, ignore_errors=True)
    for partial in folder.glob(".*.partial.*"):
        with suppress(OSError):
            partial.unlink()


@contextmanager
def reading(
    path: Path, fault: str = "cannot be read", *, errors: tuple[type[Exception], ...] = (Exception,)
) -> Iterator[None]:
    """Turn what a bad file makes a library raise into one line.

    Put only that library's call in the block, and name the `errors` where they are known, or a bug will
    be blamed on the file.
    """
    try:
        yield
    except (UsageError, MissingExtraError, MemoryError):
        raise
    except errors as error:
        raise _damaged(path, fault, f"no {error}" if isinstance(error, KeyError) else str(error)) from error


def _damaged(path: Path, fault: str, cause: str) -> UsageError:
    cause = " ".join(cause.split())[:200]
    return UsageError(f"{path} {fault} ({cause}); restore it from a copy, or train again")
