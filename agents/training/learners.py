"""What a job needs from an algorithm, and the algorithms by name."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Protocol

import numpy as np

from pargym.agents.agent import Agent, same_spaces
from pargym.agents.training.hyperparams import Check
from pargym.envs.game import Game
from pargym.errors import UsageError, one_of
from pargym.randomness.seeds import TRAINING_SEED
from pargym.randomness.streams import hashed
from pargym.types import Array

# Named by strings, so that none loads its libraries before it is chosen. Presets are in `presets`.
ALGORITHMS = {
    "maskable-ppo": "pargym.agents.training.network_algorithm",
    "ppo": "pargym.agents.training.network_algorithm",
    "dqn": "pargym.agents.training.network_algorithm",
    "ntuple": "pargym.agents.training.ntuple_algorithm",
}


class BaseSetup(ABC):
    """All that decides what a learner does."""

    algo: str
    hyperparams: Mapping[str, Any]
    seed: int
    device: str | None
    threads: int | None

    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """The fields of `Run` that say where it trains."""

    @abstractmethod
    def check(self) -> None:
        """Refuse what `start` could not run, before any folder is touched."""

    @abstractmethod
    def uses(self) -> list[str]:
        """What the method relies on beyond the observation and the reward, for `run.json`."""

    @abstractmethod
    def start(self, steps: int, checkpoint: Path | None) -> AbstractContextManager["Learner"]:
        """A learner, new or from the checkpoint made after `steps`, with its compiling done."""

    @abstractmethod
    def training_changes(self) -> str:
        """How the training envs differ from the run's env, in words. Empty if they do not."""

    def env_seeds(self, count: int, steps: int) -> Array:
        """A seed from 2^63 up for each slot. `steps` done so far gives a resumed run fresh episodes."""
        return hashed(hashed(self.seed, steps), np.arange(count)) | np.uint64(TRAINING_SEED)


@dataclass(frozen=True)
class Setup(BaseSetup):
    """Training in a game, by one of `ALGORITHMS`."""

    game: Game
    algo: str
    hyperparams: Mapping[str, Any]
    seed: int
    device: str | None
    threads: int | None

    def identity(self) -> dict[str, Any]:
        return {"env": self.game.id, "env_kwargs": self.game.options()}

    def check(self) -> None:
        algorithm(self.algo).check(self)
        self.game_for("validation")

    def uses(self) -> list[str]:
        return algorithm(self.algo).uses(self)

    def start(self, steps: int, checkpoint: Path | None) -> AbstractContextManager["Learner"]:
        return algorithm(self.algo).start(self, steps, checkpoint)

    def game_for(self, purpose: str) -> Game:
        """The run's game, with the options that a hyperparameter changes for that purpose."""
        game = self.game.replace(**self.hyperparams[f"{purpose}_options"])
        if not same_spaces(game, self.game) or game.observation != self.game.observation:
            raise UsageError(f"{purpose}_options may not change the observations or the actions")
        return game

    def training_changes(self) -> str:
        options = self.hyperparams.get("training_options", {})
        share = self.hyperparams.get("training_options_share", 0)
        changes = ", ".join(f"{name}={value}" for name, value in options.items())
        return f"with {changes} in {share:.0%} of the envs" if changes and share else ""


@dataclass(frozen=True)
class LearnResult:
    """What a call of `learn` did."""

    steps: int
    returns: list[float]  # of the episodes that ended
    metrics: dict[str, float] = field(default_factory=dict)  # for TensorBoard


class DivergedError(UsageError):
    """The weights, or what they compute, are no longer finite numbers."""

    def __init__(self, message: str = "") -> None:
        remedy = "start a new run with a lower learning_rate"
        super().__init__(message or f"training diverged, and its numbers became infinite or NaN; {remedy}")


class Learner(Protocol):
    def learn(self, limit: int, progress: float) -> LearnResult:
        """Learn for a fraction of a second, and for as little over `limit` steps as can be.

        `progress` is the share of the budget that is spent, for schedules. Raises `DivergedError`, here
        or in `agent` and `save`, rather than let weights that are not finite be played or stored.
        """

    def agent(self) -> Agent:
        """The policy as it stands. It is not used after the next `learn`."""

    def save(self, checkpoint: Path) -> None:
        """Write all that resuming and loading need into this empty folder."""


class Algorithm(Protocol):
    """A module in `ALGORITHMS`. Its functions do for a game what the methods of `BaseSetup` say."""

    CHECKS: Mapping[str, Check]  # of the hyperparameters that only it has

    def check(self, setup: Setup) -> None: ...

    def uses(self, setup: Setup) -> list[str]: ...

    def start(self, setup: Setup, steps: int, checkpoint: Path | None) -> AbstractContextManager[Learner]: ...


def algorithm(name: str) -> Algorithm:
    return resolve_name(ALGORITHMS[one_of("algo", name, ALGORITHMS)])
