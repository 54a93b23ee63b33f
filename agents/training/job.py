"""One seed's training as it is planned, and whether its folder allows it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from pargym.agents.storage import runs
from pargym.agents.storage.runs import Run
from pargym.agents.training.learners import Setup, algorithm
from pargym.agents.training.points import Point
from pargym.errors import UsageError

LIBRARIES = ("pargym", "gymnasium", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")


@dataclass(frozen=True)
class Job:
    """What to train, where, and for how long."""

    folder: Path
    setup: Setup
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
        algorithm(self.setup.algo).check(self.setup)
        self.setup.game_for("validation")
        self.open_run()

    def open_run(self) -> Run:
        """The folder's run, or a new one. Refuses what would spoil the folder, and changes nothing."""
        new = self._new_run()
        if not runs.is_run(self.folder):
            runs.check_vacant(self.folder)
            return new
        if not self.resume:
            raise UsageError(f"{self.folder} already holds a run; go on with --resume, or use another --out")
        run = Run.read(self.folder)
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
        setup, game = self.setup, self.setup.game
        uses = algorithm(setup.algo).uses(setup)
        return Run(
            game.id, game.options(), setup.algo, dict(setup.hyperparams), setup.seed, uses, _versions()
        )


def _identity(run: Run) -> dict[str, object]:
    return {"env": run.env, "algo": run.algo, "seed": run.seed, **run.env_kwargs, **run.hyperparams}


def _versions() -> dict[str, str]:
    found = {}
    for library in LIBRARIES:
        with suppress(PackageNotFoundError):
            found[library] = version(library)
    return found
