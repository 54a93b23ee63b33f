"""A policy that is ready to play."""

import inspect
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pargym.solvers.base import Solver


@dataclass(frozen=True)
class Player:
    """A policy that fits a game."""

    name: str
    policy: Any  # a solver, an object with `predict`, or a function
    encoding: str
    source: str | None = None  # the text that named it, if any did
    in_group: bool = False

    @property
    def solver(self) -> Solver[Any] | None:
        return self.policy if isinstance(self.policy, Solver) else None

    @cached_property
    def takes_masks(self) -> bool:
        return "action_masks" in inspect.signature(self.policy.predict).parameters
