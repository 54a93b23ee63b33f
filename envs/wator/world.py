"""The sea by itself, with no player."""

from typing import Any, Literal, NamedTuple, Self

import numpy as np

from pargym import streams
from pargym.compiler import kernel
from pargym.envs.game import known_options
from pargym.envs.wator import sea as rules
from pargym.envs.wator.options import SeaOptions
from pargym.envs.wator.sea import FISH, KIND, SHARK
from pargym.envs.wator.text import to_kinds, to_text
from pargym.errors import integer, is_integer, refusal
from pargym.hints import Array


class Cell(NamedTuple):
    kind: Literal["water", "fish", "shark"]
    age: int
    energy: int


class Stats(NamedTuple):
    fish: int
    sharks: int
    water: int


class World:
    """A sea on a torus, empty at first. x is the column, and coordinates wrap.

    `rules` are `fish_breed_time`, `shark_breed_time`, `shark_initial_energy`, `energy_from_fish`
    and `shark_max_energy`, with the env's defaults.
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
        """A sea of newborns, from lines of `.`, `f` and `S`."""
        kinds = to_kinds(text, player=False)
        world = cls(kinds.shape[1], kinds.shape[0], seed, **rules)
        world._sea = world._options.newborns(kinds)
        return world

    def place_fish(self, x: int, y: int) -> None:
        _put(self._config, self._sea, self._index(x, y), FISH)

    def place_shark(self, x: int, y: int) -> None:
        _put(self._config, self._sea, self._index(x, y), SHARK)

    def cell(self, x: int, y: int) -> Cell:
        kind, age, energy = self._sea[:, self._index(x, y)].tolist()
        return Cell(("water", "fish", "shark")[kind], age, energy)

    def kinds(self) -> Array:
        """A (height, width) array: 0 for water, 1 for a fish, 2 for a shark."""
        return self._sea[KIND].reshape(self.height, self.width).astype(np.uint8)

    def populate(self, fish_density: float, shark_density: float) -> None:
        """Add `round(density * cells)` of each, of random ages, on uniformly chosen water."""
        water = self.stats().water
        fish, sharks = self._options.head_counts(fish_density, shark_density, water)
        _populate(self._config, self._sea, self._owner, fish, sharks, water)

    def tick(self) -> None:
        """All the fish act, then all the sharks."""
        _tick(self._config, self._sea, self._owner)

    def run(self, ticks: int) -> None:
        for _ in range(integer("ticks", ticks, 0)):
            self.tick()

    def stats(self) -> Stats:
        fish, sharks = _census(self._sea)
        return Stats(fish, sharks, self.width * self.height - fish - sharks)

    def __str__(self) -> str:
        return to_text(self.kinds())

    def _index(self, x: int, y: int) -> int:
        if not (is_integer(x) and is_integer(y)):
            raise refusal("x and y", (x, y), "integers")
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
