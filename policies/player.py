"""A policy that is ready to play, and the kinds of policy that are known to draw only from the seeds."""

import inspect
from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

from pargym.envs.game import Game
from pargym.imports import ModuleLocation
from pargym.policies.settings import Wrapper
from pargym.policies.text.conversations import Talker
from pargym.solvers.base import Solver
from pargym.types import Array


class StochasticPolicy(ABC):
    """A trained policy that can say how likely it is to sample each action. It also has `predict`."""

    @property
    @abstractmethod
    def action_space(self) -> Any: ...

    @abstractmethod
    def action_probabilities(
        self, observation: Any, state: Any = None, episode_start: Any = None, action_masks: Any = None
    ) -> tuple[Array, Any]:
        """The chances with which `predict` samples, for a batch, and the next recurrent state."""


class EnvSolver(ABC):
    """A reference policy for an env that is not one of our games."""

    name: str
    samples = False

    @property
    def label(self) -> str:
        return self.name

    @abstractmethod
    def choose(self, observations: Array, masks: Array | None, noise: Array) -> Any:
        """An action for each of the env's own observations. `noise` has a random word for each."""


@dataclass(frozen=True, eq=False)
class Player:
    """A policy that fits an env. From `deterministic` to `wrappers`, the fields are those of `Policy`."""

    name: str
    policy: Any  # a solver, an object with `predict`, or a function
    encoding: str  # the form in which one of our games gives its observations
    source: str | None = None  # text that names it on the command line, if any can
    in_group: bool = False
    _: KW_ONLY
    deterministic: bool = True
    masks: bool = True
    normalize: Any = None
    frame_stack: int | None = None
    wrappers: tuple[Wrapper, ...] = ()
    recurrent: bool = False
    trained_on: Game | None = None
    notes: tuple[str, ...] = ()  # what a reader of its results must know
    home: ModuleLocation | None = None  # where it was imported from

    @property
    def solver(self) -> Solver[Any] | EnvSolver | None:
        return self.policy if isinstance(self.policy, Solver | EnvSolver) else None

    @property
    def is_users_own(self) -> bool:
        """Whether it may draw from generators, or keep a memory, that we know nothing of."""
        return not self.solver and not isinstance(self.policy, StochasticPolicy)

    @property
    def talks(self) -> bool:
        """Whether it is a language model, whose every move may cost money."""
        return isinstance(self.policy, Talker)

    @property
    def samples(self) -> bool:
        """Whether it is known to draw its actions."""
        return self.solver.samples if self.solver else not self.deterministic

    @property
    def has_memory(self) -> bool:
        """Whether it is known to depend on earlier observations."""
        return self.recurrent or (self.frame_stack or 1) > 1

    @cached_property
    def parameters(self) -> frozenset[str]:
        """The names that its `predict`, or the function itself, takes."""
        # A torch module takes anything, and passes it on to `forward`.
        called = getattr(self.policy, "predict", None) or getattr(self.policy, "forward", self.policy)
        try:
            return frozenset(inspect.signature(called).parameters)
        except ValueError:  # some built-in functions have no signature
            return frozenset()

    def __getstate__(self) -> dict[str, Any]:
        return {"home": self.home} | vars(self)  # first, so that the policy's module is there when it loads
