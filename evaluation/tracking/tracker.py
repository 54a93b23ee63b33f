"""A learning curve for any training loop."""

from __future__ import annotations

import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pargym.agents.policy_lookup import resolve
from pargym.agents.storage.runs import CURVE
from pargym.agents.training.curve import Curve
from pargym.agents.training.points import Point
from pargym.agents.training.validation import Validator
from pargym.envs.sources.source import make_source
from pargym.errors import UsageError, integer
from pargym.files import PathLike, writable
from pargym.randomness.global_rng import preserved_global_rng

if TYPE_CHECKING:
    from stable_baselines3.common.callbacks import BaseCallback

MAX_EPISODES = 1_000_000


class Tracker:
    """Follows any training loop, and measures its policy against par on the validation seeds.

    Those seeds are the ones that `train` validates on. `compare` and `benchmark` score on others, so
    choosing a checkpoint or a hyperparameter by these points does not flatter the final figure.

    Args:
        env: Anything that `compare` takes as its env. The tracker plays in copies, with the same wrappers.
        out: A folder in which to keep the curve: `curve.csv`, `curve.png` and TensorBoard's log.
        episodes: How many episodes give each point.
        env_kwargs: The env's options, if `env` is an id.

    Attributes:
        points: Every point so far, in the order of recording.

    Raises:
        UsageError: An argument is wrong, or `out` already holds a curve.

    Example:
        >>> tracker = pargym.Tracker("Hanoi-v0")
        >>> tracker.record("recursive", step=0).score
        1.0
    """

    def __init__(
        self,
        env: Any,
        *,
        out: PathLike | None = None,
        episodes: int = 100,
        env_kwargs: Mapping[str, Any] | None = None,
    ) -> None:
        source = make_source(env, env_kwargs)
        self._validator = Validator(source, integer("episodes", episodes, 1, MAX_EPISODES))
        self._curve = None
        if out is not None:
            folder = Path(out).expanduser().absolute()
            if writable(folder / CURVE).exists():
                raise UsageError(f"{out} already holds a {CURVE}; give each run a folder of its own")
            self._curve = Curve(folder, source.title())
        self.points: list[Point] = []
        self._seconds, self._resumed = 0.0, time.monotonic()

    def record(self, policy: Any, step: int) -> Point:
        """Play the validation seeds, and add a point to the curve.

        The first call also plays `random` and par. The global random generators of Python, NumPy and torch
        are left as they were, so tracking does not change the training.

        Args:
            policy: Anything that `compare` takes.
            step: The env steps trained so far.

        Returns:
            The point, with `step`, `mean`, `score`, `success` and `regret`. The score is None where the
            env has no par, and the regret where it has no exact solver. Either is also None where
            `compare` would withhold it.

        Raises:
            UsageError: The policy does not fit the game, raises, or returns something that is no action.
        """
        step = integer("step", step, 0)
        self._seconds += time.monotonic() - self._resumed
        point = measured(self._validator, policy, step)._replace(seconds=round(self._seconds, 3))
        self.points.append(point)
        if self._curve:
            self._curve.add(point)
            self._curve.write()
            self._curve.plot(self._validator.baselines)
        self._resumed = time.monotonic()
        return point

    def callback(self, every: int | None = None) -> BaseCallback:
        """Make a Stable-Baselines3 callback that calls `record` at the start, at the end, and on the way.

        A maskable model gets its masks. One that trains under `VecNormalize` or `VecFrameStack` is shown
        its observations in the same way here.

        Args:
            every: The steps between points. By default, a twentieth of those given to `learn`.

        Returns:
            The value for `learn`'s `callback`.
        """
        from pargym.evaluation.tracking.callback import TrackerCallback

        return TrackerCallback(self.record, every)


def measured(validator: Validator, policy: Any, step: int) -> Point:
    """A point for any policy that `compare` takes, with the global random generators left as they were."""
    with preserved_global_rng():
        player = resolve(policy, validator.source)
        validator.play_baselines()
        return validator.measure(player, step)
