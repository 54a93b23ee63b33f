"""What a game tells the shared machinery: its options, spaces, given positions and text."""

from __future__ import annotations

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from gymnasium import spaces

from pargym.envs import encoding
from pargym.envs.engine import Engine
from pargym.errors import integer, is_integer, one_of, refusal
from pargym.hints import Array

DIRECTIONS = ("up", "right", "down", "left")
UP, RIGHT, DOWN, LEFT = range(4)

ENCODINGS = ("onehot", "compact")
MAX_STEP_LIMIT = 10**18


class Position(NamedTuple):
    """All that the rules know of a game in progress, apart from its step count and random stream."""

    cells: Array
    scalars: dict[str, int]


@dataclass(frozen=True)
class Snapshot:
    """One env at one moment, copied, for views and text."""

    game: Game
    cells: Array
    scalars: dict[str, int]
    compact: Array
    info: dict[str, Any]
    steps: int
    terminated: bool
    truncated: bool
    view: str = "view"  # the module beside the game that draws it


@dataclass(frozen=True, kw_only=True)
class Game(ABC):
    """A game with its options checked and fixed. The fields are the options."""

    observation: str = "onehot"
    max_steps: int | None = None

    id: ClassVar[str]
    summary: ClassVar[str]
    position_key: ClassVar[str]  # in the options of `reset`
    scalar_names: ClassVar[tuple[str, ...]] = ()  # the game's own fields of a slot
    tally_names: ClassVar[tuple[str, ...]] = ()  # the game's own keys of `info`
    illegal_moves_are_free: ClassVar[bool] = False  # whether one leaves the best return to come as it was
    cell_type: ClassVar[type[np.integer]] = np.uint8

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        return cls(**known_options(cls, cls.id, options))

    def __post_init__(self) -> None:
        one_of("observation", self.observation, ENCODINGS)
        checked = self.checked_options()
        if self.max_steps is not None:
            checked["max_steps"] = integer("max_steps", self.max_steps, 1, MAX_STEP_LIMIT)
        self.__dict__.update(checked)
        if self.max_steps is None:
            self.__dict__["max_steps"] = self.default_max_steps()

    def __getstate__(self) -> dict[str, Any]:
        """The options alone: what is derived from them is large, and compiled code does not travel."""
        return dataclasses.asdict(self)

    def options(self) -> dict[str, Any]:
        """Every option with its value in force, as JSON holds it."""
        return {k: list(v) if isinstance(v, tuple) else v for k, v in dataclasses.asdict(self).items()}

    def replace(self, **options: Any) -> Self:
        """The same game with other options. The step limit stays unless `max_steps=None` is among them."""
        return self.from_options(self.options() | options)

    @abstractmethod
    def checked_options(self) -> dict[str, Any]:
        """Refuse bad options, and return the game's own as plain Python values."""

    @abstractmethod
    def default_max_steps(self) -> int | None: ...

    @property
    @abstractmethod
    def engine(self) -> Engine: ...

    @property
    @abstractmethod
    def config(self) -> Array:
        """The options as the rules read them: an array of one record."""

    @property
    @abstractmethod
    def levels(self) -> Array:
        """How many values each entry of the compact observation can take."""

    @property
    @abstractmethod
    def action_names(self) -> tuple[str, ...]: ...

    @abstractmethod
    def parse_position(self, given: Any) -> Position:
        """The start that a user gave under `position_key`. A bad one raises ValueError."""

    @abstractmethod
    def is_valid(self, position: Position) -> bool:
        """Whether the rules, which check no bounds, can go on from a restored position."""

    @abstractmethod
    def text(self, snapshot: Snapshot) -> str: ...

    @property
    def cell_shape(self) -> tuple[int, ...]:
        return self.levels.shape

    @property
    def grid(self) -> tuple[int, int] | None:
        """The rows and columns that an observation lists, where their product does not settle them."""
        return None

    @property
    def folder(self) -> str:
        """The game's name under `pargym.envs`, by which the other layers find their parts for it."""
        return type(self).__module__.split(".")[-2]

    @property
    def step_work(self) -> int:
        """Roughly what a step costs, in cells, with Python's share of it among a hundred envs."""
        return 80 + self.cell_shape[-1]

    @property
    def has_chance(self) -> bool:
        """Whether the seed makes any difference to an episode."""
        return True

    def leak_from(self, training: Self) -> str | None:
        """How training with those options biases a measurement with these, if it does."""
        return None

    @cached_property
    def n_actions(self) -> int:
        return len(self.action_names)

    def observation_space(self) -> spaces.Space[Array]:
        if self.observation == "compact":
            return spaces.MultiDiscrete(self.levels)
        return spaces.Box(0, 1, (int(self.levels.sum()),), np.float32)

    def compact(self, observation: Any) -> Array:
        """One observation or a batch, in either encoding, as a checked (count, entries) array."""
        return encoding.to_compact(observation, self.levels, self.id)

    def onehot(self, compact: Array) -> Array:
        return encoding.to_onehot(self.compact(compact), self.levels)

    def masks(self, compact: Array) -> Array:
        """The action masks of a batch of observations, as booleans."""
        compact = self.compact(compact)
        masks = np.empty((len(compact), self.n_actions), np.bool_)
        self.engine.write_masks(self.config, compact, masks)
        return masks


def known_options(holder: Any, title: str, options: Mapping[str, Any]) -> Mapping[str, Any]:
    """Refuse an option that is not a field of the dataclass `holder`."""
    names = [field.name for field in dataclasses.fields(holder)]
    for name, value in options.items():
        if name not in names:
            raise TypeError(f"{title} has no option {name}={value!r}; its options are {', '.join(names)}")
    return options


def integer_array(name: str, given: Any, shape: tuple[int, ...], allowed: str) -> Array:
    """Nested sequences of whole numbers, of exactly this shape."""
    try:
        items = np.array(given, dtype=object)
        if items.shape == shape and all(map(is_integer, items.flat)):
            return items.astype(np.int64)
    except (ValueError, OverflowError):
        pass
    raise refusal(name, given, allowed)


def make_config(dtype: np.dtype[Any], **fields: Any) -> Array:
    """An array of one record. A table smaller than its field fills the field's start."""
    config = np.zeros(1, dtype)
    for name, value in fields.items():
        start: Any = (0, *map(slice, np.shape(value)))
        config[name][start] = value
    return config
