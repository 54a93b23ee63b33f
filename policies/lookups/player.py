"""What the players share that look up their moves, or work them out from action values."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from pargym.errors import UsageError
from pargym.policies.lookups.keys import Lookup
from pargym.policies.player import Player, PolicyError, StepContext
from pargym.tabular.actions import Actions
from pargym.types import Array


@dataclass(frozen=True, eq=False, kw_only=True)
class LookupPlayer(Player):
    lookup: Lookup
    actions: Actions

    @property
    def is_users_own(self) -> bool:
        return False

    @abstractmethod
    def probabilities(self, now: StepContext) -> Array: ...

    def act(self, now: StepContext) -> Any:
        chances = self.probabilities(now)
        columns = now.drawn(now.live, chances) if self.samples else chances.argmax(axis=1)
        now.memory.setdefault("columns", np.zeros(len(now.seeds), np.int64))[now.live] = columns
        return self.actions.each(columns)

    def certain_of(self, columns: Array) -> Array:
        return (columns[:, None] == np.arange(self.actions.count)).astype(float)


@contextmanager
def naming(policy: str) -> Iterator[None]:
    """Among several policies, a refusal has to say whose it is."""
    try:
        yield
    except PolicyError:
        raise
    except UsageError as error:
        raise PolicyError(f"cannot play {policy}: {error}") from None
