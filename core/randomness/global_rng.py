"""The global random generators of Python, NumPy and torch, which belong to the program that calls us."""

import random
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

States = list[tuple[Callable[[Any], object], Any]]  # a generator's setter, and the state to give it

_lock = threading.RLock()  # held while the generators have states that are not the program's


@contextmanager
def preserved_global_rng() -> Iterator[None]:
    """Undo whatever the block draws from the global generators, or seeds them with."""
    with _lock:
        saved = _states()
    try:
        yield
    finally:
        with _lock:
            _restore(saved)


def seed_global_rng(word: int) -> None:
    """Seed them all from one 64-bit word. torch's are left out if it is not loaded."""
    random.seed(word)
    np.random.seed(divmod(word, 2**32))  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        (torch if torch.cuda.is_initialized() else torch.default_generator).manual_seed(word)


class PrivateGlobalRng:
    """A private set of states for the global generators, for a library that can draw from no others."""

    def __init__(self) -> None:
        self._own: States = []

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Go on from where the last such block ended. Blocks in different threads take turns."""
        with _lock, preserved_global_rng():
            _restore(self._own)
            yield
            self._own = _states()


def _states() -> States:
    numpy: Any = np.random
    pairs: list[Any] = [(random.setstate, random.getstate)]
    pairs.append((numpy.set_state, partial(numpy.get_state, legacy=False)))
    if sys.modules.get("torch"):
        import torch  # waits, if another thread is still importing it

        pairs.append((torch.set_rng_state, torch.get_rng_state))
        if torch.cuda.is_initialized():
            pairs.append((torch.cuda.set_rng_state_all, torch.cuda.get_rng_state_all))
    return [(setter, getter()) for setter, getter in pairs]


def _restore(states: States) -> None:
    for setter, state in states:
        setter(state)
