"""The algorithm `ntuple`, as a training job sees it."""

import json
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np

from pargym.agents.ntuple import td
from pargym.agents.ntuple.agent import NTupleAgent
from pargym.agents.ntuple.tuples import checked_tuples
from pargym.agents.storage.checkpoints import NTUPLE_FORMAT, NTUPLE_LAYOUT, NTUPLE_WEIGHTS
from pargym.agents.storage.runs import reading
from pargym.agents.training.hyperparams import Check, not_negative, switch
from pargym.agents.training.learners import DivergedError, Learner, LearnResult, Setup
from pargym.envs.batch import Batch
from pargym.envs.engine import NEVER
from pargym.envs.slide2048.game import Slide2048
from pargym.errors import UsageError, fraction, integer, invalid
from pargym.jobs.threads import share
from pargym.solvers.slide2048.ntuple import make_network, weight_count
from pargym.types import Array

ERRORS = "errors.npy"
CHECKS: dict[str, Check] = {
    "tuples": checked_tuples,
    "tile_levels": partial(integer, low=2, high=64),
    "optimism": not_negative,
    "td_lambda": fraction,
    "restarts": switch,
    "coherence_from": fraction,
    "coherence_rate": fraction,
}
MAX_WEIGHTS = 2**29

_STEPS_A_CALL = 100_000  # for each thread
# Shares of the budget. Looking far ahead teaches fast at first, and later only adds noise.
_FADING = 0.3  # the first, over which lambda falls to 0
_COOLING = 0.5  # the last, over which the step size does


def check(setup: Setup) -> None:
    if not isinstance(setup.game, Slide2048):
        raise UsageError(f"ntuple trains only Slide2048-v0, not {setup.game.id}; choose another algorithm")
    tuples, cells = setup.hyperparams["tuples"], len(setup.game.levels)
    if not all(0 <= cell < cells for each in tuples for cell in each):
        raise invalid("tuples", tuples, f"made of this board's cells, 0 to {cells - 1}")
    if (count := weight_count(tuples, setup.hyperparams["tile_levels"])) > MAX_WEIGHTS:
        raise UsageError(
            f"these tuples need {count:,} weights, and the limit is {MAX_WEIGHTS:,}; shorten them"
        )
    if setup.device not in (None, "cpu", "auto"):
        raise invalid("device", setup.device, "'cpu' for ntuple")


def uses(setup: Setup) -> list[str]:
    aids = {
        "the game's own slide, for afterstates": True,
        "weights shared among the board's symmetries": True,
        "restarts from the later positions of its own games": setup.hyperparams["restarts"],
        "threads that update without locks, so it cannot be repeated exactly": _threads(setup) > 1,
    }
    return [aid for aid, used in aids.items() if used]


def start(setup: Setup, steps: int, checkpoint: Path | None) -> AbstractContextManager[Learner]:
    return nullcontext(_NTupleLearner(setup, steps, checkpoint))


def _threads(setup: Setup) -> int:
    return setup.threads or 1


class _NTupleLearner:
    def __init__(self, setup: Setup, steps: int, checkpoint: Path | None) -> None:
        self._game, self._params = cast(Slide2048, setup.game), setup.hyperparams
        self._layout = {name: self._params[name] for name in ("tuples", "tile_levels")}
        weights = np.empty(weight_count(**self._layout), np.float32)
        self._network = make_network(self._game, **self._layout, weights=weights)
        self._errors = np.zeros((0, 2), np.float32)  # until temporal coherence begins
        if checkpoint is None:
            weights.fill(self._params["optimism"] / self._network.cell_terms.shape[-1])
        else:
            with reading(checkpoint, "does not fit its run.json", errors=(ValueError,)):
                weights[:] = np.load(checkpoint / NTUPLE_WEIGHTS, mmap_mode="r")
            self._errors = np.load(checkpoint / ERRORS)

        self._seats = [self._seat(seed) for seed in setup.env_seeds(_threads(setup), steps).tolist()]
        self._play(0, 0, 0.0, 0.0)  # compiles

    def learn(self, limit: int, progress: float) -> LearnResult:
        params, threads = self._params, len(self._seats)
        if progress >= params["coherence_from"] and not len(self._errors):
            self._errors = np.zeros((len(self._network.weights), 2), np.float32)
        rate = params["coherence_rate"] if len(self._errors) else params["learning_rate"]
        rate *= min(1.0, (1 - progress) / _COOLING)
        decay = params["td_lambda"] * max(0.0, 1 - progress / _FADING)
        steps = min(limit, _STEPS_A_CALL * threads)
        parts = share(lambda k, _: self._play(k, (steps + k) // threads, rate, decay), threads, threads)
        return LearnResult(
            steps, [score for scores in parts for score in scores], {"train/learning_rate": rate}
        )

    def agent(self) -> NTupleAgent:
        self._check_finite()
        return NTupleAgent(self._game, self._network)

    def save(self, checkpoint: Path) -> None:
        self._check_finite()
        (checkpoint / NTUPLE_LAYOUT).write_text(json.dumps({"format": NTUPLE_FORMAT, **self._layout}) + "\n")
        np.save(checkpoint / NTUPLE_WEIGHTS, self._network.weights)
        np.save(checkpoint / ERRORS, self._errors)

    def _check_finite(self) -> None:
        """Not after each `learn`, since it reads every weight."""
        weights = self._network.weights
        if not np.isfinite([weights.min(), weights.max()]).all():
            raise DivergedError

    def _seat(self, seed: int) -> tuple[Array, ...]:
        """One thread's game in progress."""
        batch = Batch(self._game, 1)
        batch.reset(seed)
        marks = np.zeros((td.MAX_MARKS * self._params["restarts"], self._game.size), np.uint8)
        return batch.cells[0], batch.slots, np.zeros(1, td.GAME), marks

    def _play(self, seat: int, steps: int, rate: float, decay: float) -> list[float]:
        game = self._game
        cells, slots, games, marks = self._seats[seat]
        return td.learner_for(game.size, self._network.cell_terms.shape[-1], game.is_small)(
            game.config,
            self._network,
            self._errors,
            cells,
            slots,
            games,
            marks,
            steps,
            game.max_steps or NEVER,
            rate,
            decay,
        )
