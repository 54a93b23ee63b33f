"""The sea by itself, with no player."""

from typing import Any, Literal, NamedTuple, Self

import numpy as np

from pargym.compiling.decorators import kernel
from pargym.envs.game import known_options
from pargym.envs.wator import sea as rules
from pargym.envs.wator.options import SeaOptions
from pargym.envs.wator.sea import FISH, KIND, SHARK
from pargym.envs.wator.text import to_kinds, to_text
from pargym.errors import integer, invalid, is_integer
from pargym.randomness import streams
from pargym.types import Array


class Cell(NamedTuple):
    """What one cell holds. Water has age 0, and only a shark has energy."""

    kind: Literal["water", "fish", "shark"]
    age: int
    energy: int


class Stats(NamedTuple):
    """How many cells hold each kind."""

    fish: int
    sharks: int
    water: int


class World:
    """Wa-Tor's sea with no player. It is empty at first, and `str(world)` draws it as text.

    x is the column and y the row. Coordinates wrap around the edges.

    Args:
        width: The number of columns, 3 to 4,096.
        height: The number of rows, 3 to 4,096.
        seed: Fixes all the chance. Without one, each world is different.
        **rules: `fish_breed_time`, `shark_breed_time`, `shark_initial_energy`, `energy_from_fish` and
            `shark_max_energy`. The defaults are those of `WaTor-v0`.

    Raises:
        UsageError: A size or a rule is unknown or out of range.
    """

    def __init__(self, width: int, height: int, seed: int | None = None, **rules: Any) -> None:
        given = SeaOptions(width=width, height=height, **known_options(SeaOptions, "World", rules))
        self._options = SeaOptions(**vars(given) | given.checked_options())
        self.width, self.height = self._options.width, self._options.height
        self._config = self._options.sea_config()
        self._sea = np.zeros((3, self.width * self.height), np.int32)
        stream = streams.entropy(1) if seed is None else streams.hashed(streams.check_seed(seed))
        self._owner = stream.view([("stream", "u8")])

    @classmethod
    def from_text(cls, text: str, seed: int | None = None, **rules: Any) -> Self:
        """Make a sea of newborns from a drawing.

        Args:
            text: A line for each row, with `.` for water, `f` for a fish and `S` for a shark.
            seed: Fixes all the chance.
            **rules: As for `World`.

        Returns:
            A world of the drawing's size.

        Raises:
            UsageError: The rows differ in length, or a character is unknown.
        """
        kinds = to_kinds(text, player=False)
        world = cls(kinds.shape[1], kinds.shape[0], seed, **rules)
        world._sea = world._options.newborns(kinds)
        return world

    def place_fish(self, x: int, y: int) -> None:
        """Put a newborn fish on a cell, in place of whatever is there.

        Args:
            x: The column.
            y: The row.
        """
        _put(self._config, self._sea, self._index(x, y), FISH)

    def place_shark(self, x: int, y: int) -> None:
        """Put a newborn shark on a cell, in place of whatever is there.

        Args:
            x: The column.
            y: The row.
        """
        _put(self._config, self._sea, self._index(x, y), SHARK)

    def cell(self, x: int, y: int) -> Cell:
        """Look at one cell.

        Args:
            x: The column.
            y: The row.

        Returns:
            Its `kind` (`"water"`, `"fish"` or `"shark"`), `age` and `energy`, as a named tuple.
        """
        kind, age, energy = self._sea[:, self._index(x, y)].tolist()
        return Cell(("water", "fish", "shark")[kind], age, energy)

    def kinds(self) -> Array:
        """Look at the whole sea.

        Returns:
            A (height, width) array, with 0 for water, 1 for a fish and 2 for a shark.
        """
        return self._sea[KIND].reshape(self.height, self.width).astype(np.uint8)

    def populate(self, fish_density: float, shark_density: float) -> None:
        """Add creatures of random ages on random cells of water: exactly `round(density * cells)` of each.

        Args:
            fish_density: The share of all cells that get a new fish, 0 to 1.
            shark_density: The same for sharks.

        Raises:
            UsageError: There is too little water for them.
        """
        water = self.stats().water
        fish, sharks = self._options.head_counts(fish_density, shark_density, water)
        _populate(self._config, self._sea, self._owner, fish, sharks, water)

    def tick(self) -> None:
        """Let all the fish act once, and then all the sharks."""
        _tick(self._config, self._sea, self._owner)

    def run(self, ticks: int) -> None:
        """Run several ticks.

        Args:
            ticks: How many.
        """
        for _ in range(integer("ticks", ticks, 0)):
            self.tick()

    def stats(self) -> Stats:
        """Count the creatures.

        Returns:
            The numbers of `fish`, `sharks` and cells of `water`, as a named tuple.
        """
        fish, sharks = _census(self._sea)
        return Stats(fish, sharks, self.width * self.height - fish - sharks)

    def __str__(self) -> str:
        return to_text(self.kinds())

    def _index(self, x: int, y: int) -> int:
        if not (is_integer(x) and is_integer(y)):
            raise invalid("x and y", (x, y), "integers")
        return int(y) % self.height * self.width + int(x) % self.width


@kernel(name="World", allocates=False)
def _put(configs: Array, sea: Array, here: int, kind: int) -> None:
    rules.put(configs[0], sea, here, kind)


@kernel(name="World", allocates=False)
def _populate(configs: Array, sea: Array, owners: Array, fish: int, sharks: int, water: int) -> None:
    rules.populate(configs[0], sea, owners[0], fish, sharks, water)


@kernel(name="World", allocates=False)
def _tick(configs: Array, sea: Array, owners: Array) -> None:
    rules.take_turn(configs[0], sea, owners[0], FISH)
    rules.take_turn(configs[0], sea, owners[0], SHARK)


@kernel(name="World", allocates=False)
def _census(sea: Array) -> tuple[int, int]:
    return rules.census(sea)
