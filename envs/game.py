"""What a game tells the shared machinery: its options, spaces, given positions and text."""

from __future__ import annotations

import contextlib
import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from gymnasium import spaces

from pargym.envs import encoding
from pargym.envs.encoding import CHANNELS_FIRST, ENCODINGS, PICTURES
from pargym.envs.engine import MAX_ACTIONS, Engine
from pargym.envs.painter import Painter
from pargym.envs.picture import SIDE, Picture
from pargym.errors import ArgumentError, UsageError, check_type, integer, invalid, is_integer, one_of
from pargym.types import Array

DIRECTIONS = ("up", "right", "down", "left")
UP, RIGHT, DOWN, LEFT = range(4)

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

    @property
    def state(self) -> Array:
        """What solvers read: the compact observation, as it is with the position in full view."""
        return self.cells.astype(np.int64) if self.game.has_glimpses else self.compact


class Starts(NamedTuple):
    """Every position in which an episode can begin, each once. The game's scalars are 0 there."""

    cells: Array  # a row for each start
    probabilities: Array


@dataclass(frozen=True, kw_only=True)
class Game(ABC):
    """A game with its options checked and fixed.

    A subclass is a frozen, keyword-only dataclass whose fields are its options. It must give `engine`,
    `levels`, `action_names` and `is_valid`; the first three may be plain class attributes. All else has a
    default.

    Attributes:
        observation: The form that the env returns: "onehot", "compact", "grid" or "pixels".
        max_steps: The step limit. None stands for `default_max_steps()`.
        id: The id under which the class is registered.
        position_key: The key in the options of `reset` that takes a given position.
        scalar_names: The game's own whole numbers in an env's record, beside its cells, such as a score.
        counter_names: Those of the scalars that count through an episode and are no part of the position.
            They are 0 when an episode begins from a state that was given to `set_starts`.
        info_names: The game's own keys of `info`, whose values `update_status` writes.
        chance_in_play: Whether a step can draw from the random stream. The start does not count.
        illegal_moves_are_free: Whether an illegal move leaves the best return to come as it was.
        max_stalls: How many illegal moves in a row make the rules truncate an episode, if any number does.
        cell_type: The type of a position's cells.
    """

    observation: str = "onehot"
    max_steps: int | None = None

    id: ClassVar[str]
    position_key: ClassVar[str] = "cells"
    scalar_names: ClassVar[tuple[str, ...]] = ()
    counter_names: ClassVar[tuple[str, ...]] = ()
    info_names: ClassVar[tuple[str, ...]] = ()
    chance_in_play: ClassVar[bool] = True
    illegal_moves_are_free: ClassVar[bool] = False
    max_stalls: ClassVar[int | None] = None
    cell_type: ClassVar[type[np.integer]] = np.uint8

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """The game with these options. An unknown one is refused."""
        return cls(**known_options(cls, cls.id, options))

    def __post_init__(self) -> None:
        one_of("observation", self.observation, ENCODINGS)
        checked = self.checked_options()
        if self.max_steps is not None:
            checked["max_steps"] = integer("max_steps", self.max_steps, 1, MAX_STEP_LIMIT)
        self.__dict__.update(checked)
        if self.max_steps is None:
            self.__dict__["max_steps"] = self.default_max_steps()
        integer(f"the number of actions of {type(self).__name__}", self.n_actions, 1, MAX_ACTIONS)
        if self.observation in PICTURES:
            self.painter(self.observation)

    def __getstate__(self) -> dict[str, Any]:
        """The options alone: what is derived from them is large, and compiled code does not travel."""
        return dataclasses.asdict(self) | {"id": self.id}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "id" not in vars(type(self)):  # this process has not looked the game up yet
            type(self).id = state["id"]

    def options(self) -> dict[str, Any]:
        """Every option with its value in force, as JSON holds it."""
        return {k: list(v) if isinstance(v, tuple) else v for k, v in dataclasses.asdict(self).items()}

    def rule_options(self) -> dict[str, Any]:
        """The options that decide how the game goes: all but `observation`."""
        return {name: value for name, value in self.options().items() if name != "observation"}

    def replace(self, **options: Any) -> Self:
        """The same game with other options. The step limit stays unless `max_steps=None` is among them."""
        return self.from_options(self.options() | options)

    @property
    @abstractmethod
    def engine(self) -> Engine:
        """The rules, from `build_engine`."""

    @property
    @abstractmethod
    def levels(self) -> Array:
        """How many values each entry of the compact observation can take, as an array of integers."""

    @property
    @abstractmethod
    def action_names(self) -> tuple[str, ...]:
        """A name for each action, 32 at most."""

    @abstractmethod
    def is_valid(self, position: Position) -> bool:
        """Whether the rules, which check no bounds, can go on from a position that a user gave."""

    @property
    def summary(self) -> str:
        """The game in a sentence. By default, the first line of the class's docstring."""
        first = (type(self).__doc__ or "").strip().partition("\n")[0]
        return "" if first.startswith(f"{type(self).__name__}(") else first  # a dataclass's stand-in

    def checked_options(self) -> dict[str, Any]:
        """Refuse bad options, and return the game's own as plain Python values.

        By default, an option must be of the same kind as its default.
        """
        return {
            field.name: check_type(field.name, getattr(self, field.name), field.default)
            for field in self._own
        }

    def default_max_steps(self) -> int | None:
        """The step limit where the user gives none. None means that every episode ends by itself."""
        return 1000

    @cached_property
    def config(self) -> Array:
        """The options as the rules read them: an array of one record. By default, those that are numbers."""
        values = {field.name: getattr(self, field.name) for field in self._own}
        numbers = {name: value for name, value in values.items() if isinstance(value, int | float)}
        fields = [(name, np.asarray(value).dtype) for name, value in numbers.items()]
        return make_config(np.dtype(fields or [("unused", np.dtype("i8"))], align=True), **numbers)

    def parse_position(self, given: Any) -> Position:
        """The start that a user gave under `position_key`. By default it is the cells, as a list."""
        allowed = f"a position of {self.id}, as {'x'.join(map(str, self.cell_shape))} whole numbers"
        cells = integer_array(self.position_key, given, self.cell_shape, allowed)
        if (position := self.position_of(cells, dict.fromkeys(self.scalar_names, 0))) is None:
            raise invalid(self.position_key, given, allowed)
        return position

    def position_of(self, cells: Array, scalars: dict[str, int]) -> Position | None:
        """The position with these cells, an array of any whole numbers, or None if there is no such one."""
        if cells.shape != self.cell_shape or cells.dtype.kind not in "iuf":
            return None
        with np.errstate(invalid="ignore"):
            position = Position(cells.astype(self.cell_type), scalars)
        fits = (cells >= 0) & (cells == position.cells)
        if self.engine.observes_cells:
            fits &= cells < self.levels
        return position if fits.all() and self.is_valid(position) else None

    def text(self, snapshot: Snapshot) -> str:
        """The position for the `ansi` render mode. By default, the compact observation."""
        return " ".join(map(str, snapshot.compact.tolist()))

    def grid_picture(self) -> Picture | None:
        """The observation "grid", as planes that are laid out like the board. By default there is none."""
        return None

    def pixel_picture(self) -> Picture | None:
        """The observation "pixels". By default there is none. A size that cannot fit raises `UsageError`."""
        return None

    def rules_in_words(self) -> str | None:
        """The game with its options, explained to a newcomer. `text_game` and `TextPolicy` need it."""
        return None

    def describe(self, observation: Array) -> str:
        """All that a compact observation holds, for a player in text. By default, its numbers."""
        return " ".join(map(str, observation.tolist()))

    def spellings(self) -> dict[str, str]:
        """For an action's name, a regular expression for other ways to write it, in lower-case words."""
        return {}

    def misnames(self, written: str, action: int, state: Array) -> bool:
        """Whether a move in one of the `spellings` says what is not so in `Snapshot.state`. It is illegal."""
        return False

    def starts(self) -> Starts | None:
        """Every start with its probability, or None. `episodes="all"` needs them."""
        return None

    def estimated_starts(self) -> int:
        """About how many starts there are, so that too many can be refused before they are listed."""
        return 0

    def estimated_positions(self) -> int:
        """A low guess at how many positions play can reach, so that too many can be refused at once."""
        return self.estimated_starts()

    @property
    def in_full_view(self) -> Self:
        """The same game with its position always shown, as solvers play it. Only `glimpse` hides one."""
        return self

    @property
    def has_glimpses(self) -> bool:
        return self.in_full_view is not self

    def position_in(self, observation: Any) -> Array:
        """`compact`, for a solver. An observation that hides the position is refused."""
        return self.compact(observation)

    def hides(self, steps: Array | int) -> Array | bool:
        """Whether the position is hidden from the player after this many steps."""
        return False

    @property
    def _own(self) -> tuple[dataclasses.Field[Any], ...]:
        return dataclasses.fields(self)[len(dataclasses.fields(Game)) :]

    @property
    def cell_shape(self) -> tuple[int, ...]:
        """The shape of a position's cells. By default, that of the compact observation."""
        return self.levels.shape

    @property
    def grid(self) -> tuple[int, int] | None:
        """The rows and columns that an observation lists, where their product does not settle them."""
        return None

    @property
    def step_work(self) -> int:
        """Roughly what a step costs, in cells, with Python's share of it among a hundred envs."""
        return 80 + self.cell_shape[-1]

    @cached_property
    def has_chance(self) -> bool:
        """Whether the seed makes any difference to an episode."""
        starts = None if self.chance_in_play or self.estimated_starts() > 1 else self.starts()
        return starts is None or len(starts.cells) > 1

    def return_bounds(self) -> tuple[float | None, float | None]:
        """The return of a failed episode and of a very good one, each if any policy may meet it now and then.

        `compare` widens its intervals for such episodes, which a small sample may have missed.
        """
        return None, None

    @property
    def can_succeed(self) -> bool:
        """False where no episode can end in success with these options, so that none is called a failure."""
        return True

    def leak_from(self, training: Self) -> str | None:
        """How training with those options biases a measurement with these, if it does."""
        return None

    @cached_property
    def n_actions(self) -> int:
        return len(self.action_names)

    def observation_space(self) -> spaces.Space[Array]:
        """The space of the form that `observation` names."""
        return self._space(self.observation)

    def encoding_of(self, space: spaces.Space[Any]) -> str | None:
        """The form of this game's observations that has this space, for `encode`, or None."""
        forms = (*PICTURES, CHANNELS_FIRST) if len(space.shape or ()) == 3 else ("onehot", "compact")
        for form in forms:
            with contextlib.suppress(UsageError):  # the game has no such picture, or none at this size
                if space == self._space(form):
                    return form
        return None

    def encode(self, compact: Array, form: str) -> Array:
        """A batch of compact observations in the named form."""
        if form == "compact":
            return compact
        if form == "onehot":
            return self.onehot(compact)
        if form == CHANNELS_FIRST:
            return np.ascontiguousarray(self.encode(compact, "pixels").transpose(0, 3, 1, 2))
        return self.painter(one_of("the form", form, ENCODINGS)).draw(self.compact(compact))

    def compact(self, observation: Any) -> Array:
        """One observation or a batch, in any form, as a checked (count, entries) array."""
        try:
            given = np.asarray(observation)
        except ValueError:
            raise UsageError(
                f"expected an observation of {self.id} or a batch, got a {type(observation).__name__} "
                "whose parts differ in shape; if it came from reset() or step(), give only its first item"
            ) from None
        if given.ndim not in (3, 4) or given.dtype.kind not in "biuf":
            return encoding.to_compact(given, self.levels, self.id)
        pictures = given.reshape(-1, *given.shape[-3:])
        if pictures.shape[1:] == (3, SIDE, SIDE):
            pictures = pictures.transpose(0, 2, 3, 1)
        painter = self.painter("pixels" if pictures.shape[1:] == (SIDE, SIDE, 3) else "grid")
        if pictures.shape[1:] != painter.shape:
            raise UsageError(
                f"a grid of this {self.id} has the shape {painter.shape} and pixels have {(SIDE, SIDE, 3)}, "
                f"got {given.shape}"
            )
        if (compact := painter.read(pictures)) is None:
            raise encoding.outside_the_space(self.id)
        return compact

    def painter(self, form: str) -> Painter:
        """What draws "grid" or "pixels". A game that has no such picture refuses."""
        painters = self.__dict__.setdefault("_painters", {})
        if form not in painters:
            picture = self.grid_picture() if form == "grid" else self.pixel_picture()
            if picture is None:
                raise UsageError(
                    f'{type(self).__name__} has no observation "{form}"; use "onehot" or "compact"'
                )
            painters[form] = Painter(picture, self.levels, form)
        return painters[form]

    def _space(self, form: str) -> spaces.Space[Array]:
        if form == "compact":
            return spaces.MultiDiscrete(self.levels)
        if form == "onehot":
            return spaces.Box(0, 1, (int(self.levels.sum()),), np.float32)
        if form == CHANNELS_FIRST:
            return spaces.Box(0, 255, self.painter("pixels").shape[::-1], np.uint8)
        return self.painter(form).space()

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
    for name in options:
        if name not in names:
            raise ArgumentError(
                # Python's own words: TorchRL looks for them, to learn that it must not pass `frameskip`.
                f"{title} got an unexpected keyword argument {name!r}; its options are {', '.join(names)}"
            )
    return options


def listed_starts(game: Game, limit: int, purpose: str) -> Starts:
    """The game's starts, or a refusal that names the `purpose`."""
    count = game.estimated_starts()
    if count <= 2 * limit:
        if (starts := game.starts()) is None:
            raise UsageError(f"{purpose} needs a game that lists its starts, and {game.id} does not")
        if (count := len(starts.cells)) <= limit:
            return starts
    raise UsageError(f"{purpose} takes up to {limit:,} starts, and this {game.id} has about {count:,}")


def equally_likely(cells: Array) -> Starts:
    """Starts that all have the same probability, from an array with a row of cells for each."""
    return Starts(cells, np.full(len(cells), 1 / len(cells)))


def as_whole(value: Any) -> Any:
    """2 for 2.0, as NumPy and spreadsheets write it. Anything else is returned as it is."""
    return int(value) if isinstance(value, float | np.floating) and value.is_integer() else value


def integer_array(name: str, given: Any, shape: tuple[int, ...], allowed: str) -> Array:
    """Nested sequences of whole numbers, of exactly this shape."""
    try:
        items = np.array(given, dtype=object)
        if items.shape == shape and all(is_integer(as_whole(item)) for item in items.flat):
            return items.astype(np.int64)
    except (ValueError, OverflowError):
        pass
    raise invalid(name, given, allowed)


def make_config(dtype: np.dtype[Any], **fields: Any) -> Array:
    """An array of one record. A table smaller than its field fills the field's start."""
    config = np.zeros(1, dtype)
    for name, value in fields.items():
        start: Any = (0, *map(slice, np.shape(value)))
        config[name][start] = value
    return config
