"""The one model of an env. Every lister returns it, and it is what is solved, saved and simulated."""

import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from pargym.errors import UsageError
from pargym.tabular.actions import Actions
from pargym.tabular.mdp import Mdp, Objective, Outcomes
from pargym.tabular.observations import CompactObservations, Observations
from pargym.tabular.rows import Rows, derive_rows
from pargym.tabular.solving.optimum import Optimum
from pargym.types import Array

_OPTIMA_KEPT = 4


class Board(NamedTuple):
    """What a picture needs to know of one of Gymnasium's toy-text envs: its class's name, and its map."""

    kind: str
    tiles: list[str]


@dataclass(frozen=True)
class Origin:
    """What a model says of the env that it was made from.

    Attributes:
        name: The env's id, or its class's name.
        wrappers: The names of those that change its episodes.
        options: Those that it was made with, as text.
        seeds: Those that the starts were taken from, if any.
        ignored: The attributes that were found not to matter.
        changing: All the attributes that play changes. By the others, the same env can be recognised.
        starts_anywhere: Whether an observation is the whole state, so that an episode may begin at any.
    """

    name: str
    wrappers: list[str] = field(default_factory=list)
    seeds: list[int] | None = None
    ignored: list[str] = field(default_factory=list)
    changing: list[str] = field(default_factory=list)
    starts_anywhere: bool = False
    board: Board | None = None
    options: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, name: str, options: Mapping[str, Any], wrappers: list[str]) -> "Origin":
        shown = [f"{key}={reprlib.repr(value)}" for key, value in options.items() if key != "render_mode"]
        return cls(name, wrappers, options=shown)


@dataclass(frozen=True, eq=False)
class Model:
    """A *state* is how the env really stands. A *row* is what a player can know of that.

    Attributes:
        states: The states, with each move's expected reward.
        outcomes: The same moves with each outcome's own reward. None for a game, which simulates itself.
        shown: (S,): each state's number in `observations`.
        max_steps: The step limit, if there is one.
        final_step: A limit at which the env terminates its episodes, and does not merely truncate them.
        size: How many states a user gave as arrays. They are the first rows, and any others are final.
    """

    origin: Origin
    states: Mdp
    outcomes: Outcomes | None
    shown: Array
    observations: Observations | CompactObservations
    observation_space: Any
    actions: Actions
    max_steps: int | None = None
    final_step: int | None = None
    size: int | None = None
    _optima: dict[Objective, Optimum] = field(default_factory=dict, init=False, repr=False)

    @property
    def name(self) -> str:
        return self.origin.name

    @property
    def shows_all(self) -> bool:
        """Whether no two states look alike."""
        return len(self.observations) == len(self.shown)

    @cached_property
    def rows(self) -> Rows:
        """It raises a `UsageError` where a player can come to too many beliefs."""
        if self.size is not None or isinstance(self.observations, CompactObservations):
            return Rows(self.states, self.shown)
        return derive_rows(self.states, self.outcomes, self.shown, self.numbers, self.max_steps)

    @cached_property
    def numbers(self) -> Array | None:
        """Each observation as a number from 0, where they are `Discrete`. Some may be outside the space."""
        if not isinstance(space := self.observation_space, spaces.Discrete):
            return None
        if (values := self.observations.stacked()).ndim > 1 or values.dtype.kind not in "biu":
            return None
        return values.astype(np.int64) - space.start

    def objective(self, gamma: float = 1) -> Objective:
        """A discount takes the place of a step limit that only truncates."""
        return Objective(gamma, self.max_steps if gamma == 1 else self.final_step)

    def optimum(self, objective: Objective) -> Optimum:
        """The best legal play. It raises a `UsageError` where that is not known, or gains for ever."""
        if objective not in self._optima:
            self.require_listed(objective)
            if len(self._optima) >= _OPTIMA_KEPT:
                self._optima.clear()
            self._optima[objective] = Optimum(self.rows.mdp, objective)
        return self._optima[objective]

    def require_listed(self, objective: Objective) -> None:
        """Refuse an objective that looks beyond the step limit, if the listing stopped there."""
        mdp, limit = self.rows.mdp, self.max_steps
        looks_beyond = limit is not None and (objective.horizon is None or objective.horizon > limit)
        if looks_beyond and (np.isnan(mdp.rewards) & mdp.legal).any():
            raise UsageError(
                f"the table of {self.name} was cut at its step limit of {limit:,}, so it has no values for "
                "longer play; evaluate(policy), with no gamma, gives exact figures within the limit"
            )

    def unlisted_move(self) -> UsageError:
        return UsageError(
            f"the policy takes a masked action, which makes {self.name} fail or leads to too many states, so "
            'its table does not list what follows; let the policy obey info["action_mask"], as greedy does'
        )
