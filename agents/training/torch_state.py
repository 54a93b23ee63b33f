"""A learner's own random generators and torch settings, which are in force only while it works."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from torch.distributions import Distribution

from pargym.agents.agent import Agent
from pargym.agents.training.learners import Learner, LearnResult
from pargym.randomness.global_rng import PrivateGlobalRng

_DENORMAL = 1e-40  # as a float32


class TorchState:
    """Stable-Baselines3 draws from the global generators, and torch's settings are global too.

    Putting them in place for one call at a time keeps a run apart from its caller, from a callback, and
    from a run in another thread.
    """

    def __init__(self, seed: int, threads: int, device: torch.device) -> None:
        self._threads = threads
        self._generators = PrivateGlobalRng()
        torch.empty(0, device=device)  # a device has no generator until it is used
        with self._generators.in_use():
            random.seed(seed)
            np.random.seed(seed)  # noqa: NPY002
            (torch.default_generator if device.type == "cpu" else torch).manual_seed(seed)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Put this state in place for the block."""
        with self._generators.in_use(), torch.enable_grad():
            callers = torch.get_num_threads(), torch.get_default_dtype(), Distribution._validate_args
            flushing = not torch.tensor(_DENORMAL, dtype=torch.float32).mul(1).item()  # torch has no getter
            try:
                # Adam's averages for idle units decay into denormal numbers, which are slow.
                _configure(self._threads, torch.float32, checking=False, flushing=True)
                yield
            finally:
                _configure(*callers, flushing)


def _configure(threads: int, dtype: torch.dtype, checking: bool, flushing: bool) -> None:
    if torch.get_num_threads() != threads:
        torch.set_num_threads(threads)
    torch.set_default_dtype(dtype)
    Distribution.set_default_validate_args(checking)
    torch.set_flush_denormal(flushing)


class Isolated:
    """A learner that learns and saves under `state`."""

    def __init__(self, learner: Learner, state: TorchState) -> None:
        self._learner, self._state = learner, state

    def learn(self, limit: int, progress: float) -> LearnResult:
        with self._state.in_use():
            return self._learner.learn(limit, progress)

    def agent(self) -> Agent:
        return self._learner.agent()

    def save(self, checkpoint: Path) -> None:
        with self._state.in_use():
            self._learner.save(checkpoint)
