"""One seed's training as it is planned, and whether its folder allows it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from pargym.agents.storage import runs
from pargym.agents.storage.runs import Run
from pargym.agents.training.learners import BaseSetup
from pargym.agents.training.points import Point
from pargym.errors import UsageError

LIBRARIES = ("pargym", "gymnasium", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")


@dataclass(frozen=True)
class Job:
    """What to train, where, and for how long."""

    folder: Path
    setup: BaseSetup
    steps: int | None
    minutes: float | None
    resume: bool
    shortfall: float = 1  # how many times shorter than the preset's own the budget is
    on_validation: Callable[[Point], object] | None = None
    quiet: bool = False
    spare_core: bool = True  # whether the baselines may be played beside the learning, and not before it

    @property
    def budget(self) -> int | None:
        """The steps that resuming should go on to. Beside `minutes` they may be a mere ceiling."""
        return self.steps if self.minutes is None else None

    def is_done(self, run: Run) -> bool:
        return self.steps is not None and run.steps >= self.steps

    def check(self) -> None:
        """Refuse whatever can be known to fail, before any job of the call starts."""
        self.setup.check()
        self.open_run()

    def open_run(self) -> Run:
        """The folder's run, or a new one. Refuses what would spoil the folder, and changes nothing."""
        new = self._new_run()
        if not runs.is_run(self.folder):
            runs.check_vacant(self.folder, new)
            return new
        if not self.resume:
            raise UsageError(f"{self.folder} already holds a run; go on with --resume, or use another --out")
        run = Run.read(self.folder)
        if run.table != new.table and run.env == new.env:
            raise UsageError(
                f"{self.folder} was trained in another table of {run.env}, so the env or its options have "
                f"changed; to go on in that one, give {self.folder / runs.TABLE} as the env, or else use "
                "another --out"
            )
        had, asked = _identity(run), _identity(new)
        for name, value in asked.items():
            if had.get(name, value) != value:
                raise UsageError(
                    f"{self.folder} was trained with {name}={had[name]}, not {value}; "
                    "resume it as it began, or use another --out"
                )
        for checkpoint in filter(None, (run.last, run.best)):
            checkpoint.verified(self.folder)
        return run

    def _new_run(self) -> Run:
        setup = self.setup
        return Run(
            **setup.identity(),
            algo=setup.algo,
            hyperparams=dict(setup.hyperparams),
            seed=setup.seed,
            uses=setup.uses(),
            versions=_versions(),
        )


def _identity(run: Run) -> dict[str, object]:
    options = {} if run.table else run.env_kwargs  # A table's digest stands for them.
    return {"env": run.env, "algo": run.algo, "seed": run.seed, **options, **run.hyperparams}


def _versions() -> dict[str, str]:
    found = {}
    for library in LIBRARIES:
        with suppress(PackageNotFoundError):
            found[library] = version(library)
    return found
