"""The one protocol for whatever plays. Each kind of policy has a subclass of `Player`."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from pargym.envs.game import Game
from pargym.envs.sources.wrappers import Wrapper
from pargym.errors import UsageError, invalid, is_integer
from pargym.imports import ModuleLocation, on_path
from pargym.policies.sb3.preprocessing import Preprocessor
from pargym.randomness import streams
from pargym.randomness.global_rng import seed_global_rng
from pargym.tabular.actions import Actions
from pargym.types import Array

UNREADABLE = -1  # in place of an action, where a language model's reply holds none

_GLOBAL_SALT = 2**63 - 1  # past any step, which is what salts a policy's other draws


class PolicyError(UsageError):
    """A policy raised, or returned something that is not an action."""


class StepContext(ABC):
    """What a player may know of some episodes side by side. `rows` index `seeds`.

    Attributes:
        live: The rows whose episodes have not ended.
        memory: Whatever the player keeps from step to step, by name. A player itself never changes.
        replies: Set by a language model: the reply behind each episode's latest move.
        out_of_moves: Set by a language model: whether that move was the last of the episode's plan.
        voided: Set by a language model: whether that move is to count as illegal, whatever its action.
        cached_replies: How many of each episode's replies came from a cache.
        on_progress: A slow player may tell it how many steps' worth of work the step under way has done.
        overruled: If it is not None, a player adds the chance that the masks overruled each first choice.
        table_rows: Where these are a table's positions and not real episodes, the row of each.
    """

    action_space: spaces.Space[Any]
    overruled: Array | None = None
    table_rows: Array | None = None

    def __init__(self, seeds: Any) -> None:
        self.seeds = np.asarray(seeds, np.uint64)
        self.live, self.step = np.arange(len(self.seeds)), 0
        self.memory: dict[str, Any] = {}
        self.replies: Array | None = None
        self.out_of_moves: Array | None = None
        self.voided: Array | None = None
        self.cached_replies = np.zeros(len(self.seeds), np.int64)
        self.on_progress: Callable[[float], None] = lambda steps: None

    @abstractmethod
    def states(self, rows: Array) -> Array:
        """What solvers read, beneath all wrappers: a game's whole position, or a table's row and step."""

    @abstractmethod
    def observations(self, rows: Array) -> Any:
        """A batch, as the player's env gives it."""

    def observation(self, row: int) -> Any:
        return row_of(self.observations(np.array([row])), 0)

    @abstractmethod
    def masks(self, rows: Array) -> Array | None: ...

    def legal(self, rows: Array, actions: Actions) -> Array | None:
        """The masks, with a column for each action. Compound actions otherwise have one for each part."""
        if not actions.is_compound:
            return self.masks(rows)
        masks = [actions.legal(self.info(row).get("action_mask")) for row in rows.tolist()]
        everything = np.ones(actions.count, np.bool_)
        return np.array([everything if mask is None or not mask.any() else mask for mask in masks])

    @abstractmethod
    def info(self, row: int) -> dict[str, Any]: ...

    @cached_property
    def global_seeds(self) -> Array:
        """For the global random generators, as each episode begins."""
        return streams.hashed(self.seeds, _GLOBAL_SALT)

    def noise(self, rows: Array) -> Array:
        """A random word for each. They follow from the seed and the step alone, and are not the env's."""
        return streams.hashed(self.seeds[rows], self.step + 1)

    def drawn(self, rows: Array, chances: Array) -> Array:
        """A column for each, drawn by its row of `chances` from its `noise`."""
        totals, uniform = chances.cumsum(axis=1), (self.noise(rows) >> np.uint64(11)) / 2**53
        return (totals > uniform[:, None] * totals[:, -1:]).argmax(axis=1)


@dataclass(frozen=True, eq=False)
class Player(ABC):
    """A policy that fits an env. From `deterministic` to `wrappers`, the fields are those of `Policy`."""

    name: str
    policy: Any
    encoding: str = "compact"  # the form in which one of our games gives its observations
    _: KW_ONLY
    deterministic: bool = True
    masks: bool = True
    normalize: Any = None
    frame_stack: int | None = None
    wrappers: tuple[Wrapper, ...] = ()
    command_name: str | None = None  # text that names it on the command line, if any can
    in_group: bool = False
    trained_on: Game | None = None
    notes: tuple[str, ...] = ()  # what a reader of its results must know
    home: ModuleLocation | None = None  # where it was imported from

    talks: ClassVar[bool] = False  # whether it is a language model, whose every move may cost money
    is_plain_function: ClassVar[bool] = False

    @abstractmethod
    def act(self, now: StepContext) -> Any:
        """A valid action for each live episode. Call it once at each step, within `playing`."""

    def probabilities(self, now: StepContext) -> Array:
        """The chance of each action in each live episode. One that does not sample gives each row one 1."""
        if self.samples:
            raise UsageError(f"{self.name} samples, and does not tell its probabilities; use compare for it")
        actions = Actions(now.action_space)
        return np.eye(actions.count)[actions.columns(self.act(now))]

    def preferences(self, observations: Any, masks: Array) -> Any:
        """What it thinks of each action, for a batch of one: "probabilities" or "values", and those."""
        tell = getattr(self.policy, "preferences", None)
        return tell and (tell(row_of(self.normalized(observations), 0)) or ())  # None is for no such method

    def normalized(self, observations: Any) -> Any:
        return observations if self.normalize is None else self.normalize.normalize_obs(observations)

    @property
    def solver(self) -> Any:
        """The policy, if it is a solver."""
        return None

    @property
    def samples(self) -> bool:
        """Whether it is known to draw its actions."""
        return not self.deterministic

    @property
    def is_users_own(self) -> bool:
        """Whether it may draw from generators, or keep a memory, that we know nothing of."""
        return True

    @property
    def tells_overruled(self) -> bool:
        """Whether it plays under the masks, and can say when they overrule its first choice."""
        return False

    @property
    def plays_alone(self) -> bool:
        """Whether it must finish one episode before it begins the next."""
        return self.is_plain_function

    @property
    def draws_globally(self) -> bool:
        """Whether it may use the global random generators."""
        return self.plays_alone or (self.is_users_own and not self.talks)

    @property
    def has_memory(self) -> bool:
        """Whether it is known to depend on earlier observations."""
        return (self.frame_stack or 1) > 1

    @cached_property
    def parameters(self) -> frozenset[str]:
        """The names that its `predict`, or the function itself, takes."""
        # A torch module takes anything, and passes it on to `forward`.
        called = getattr(self.policy, "predict", None) or getattr(self.policy, "forward", self.policy)
        try:
            return frozenset(inspect.signature(called).parameters)
        except ValueError:  # some built-in functions have no signature
            return frozenset()

    @contextmanager
    def playing(self, now: StepContext) -> Iterator[None]:
        """Around one or more steps."""
        if now.step == 0:
            self.seed_global_draws(now)
        with on_path(self.home.folder) if self.home else nullcontext():
            yield

    def seed_global_draws(self, now: StepContext) -> None:
        """As an episode begins. Unseeded, the global generators would differ from worker to worker."""
        if self.draws_globally:
            seed_global_rng(now.global_seeds.item(now.live[0]))

    def observed(self, now: StepContext, rows: Array) -> Any:
        """The observations, normalised and stacked as the policy wants them. Call it once at each step."""
        if self.normalize is None and not self.frame_stack:
            return now.observations(rows)
        if "frames" not in now.memory:
            now.memory["frames"] = Preprocessor(self.normalize, self.frame_stack or 1, len(now.seeds))
        return now.memory["frames"](rows, now.observations(rows))

    def checked(self, now: StepContext, row: int, action: Any) -> Any:
        try:
            return _as_action(action, now.action_space)
        except UsageError as error:
            are_values = getattr(action, "shape", ())[-1:] == (getattr(now.action_space, "n", None),)
            advice = "; if these are the actions' values, give pargym.greedy(policy)" * are_values
            raise self.failure(now, row, f"returned no action: {error}{advice}") from None

    def failure(self, now: StepContext, row: int, what: str | BaseException) -> PolicyError:
        what = what if isinstance(what, str) else f"raised {type(what).__name__}: {what}"
        return PolicyError(f"the policy {self.name!r}, at seed {now.seeds[row]}, step {now.step}, {what}")

    def __getstate__(self) -> dict[str, Any]:
        return {"home": self.home} | vars(self)  # first, so that the policy's module is there when it loads


def row_of(batch: Any, index: int | slice) -> Any:
    """Part of a batch of any space."""
    if isinstance(batch, dict):
        return {key: row_of(part, index) for key, part in batch.items()}
    return tuple(row_of(part, index) for part in batch) if isinstance(batch, tuple) else batch[index]


def _as_action(action: Any, space: spaces.Space[Any]) -> Any:
    if isinstance(space, spaces.Discrete):
        number = action.item() if getattr(action, "ndim", None) == 0 else action
        if not is_integer(number) or not space.start <= number < space.start + space.n:
            raise invalid("action", number, f"an integer from {space.start} to {space.start + space.n - 1}")
        return int(number)
    if space.shape is None:
        return action
    try:
        array = np.asarray(action.detach().cpu() if hasattr(action, "detach") else action)
        array = np.array(array.tolist()) if array.dtype == object else array
        if array.shape == space.shape and np.isfinite(array).all():
            return array
    except (TypeError, ValueError):
        pass
    raise invalid("action", action, f"finite numbers of shape {space.shape}")
