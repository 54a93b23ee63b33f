"""The Wa-Tor env's options, given positions and text."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pargym.envs.engine import build_engine
from pargym.envs.game import DIRECTIONS, Game, Position, Snapshot
from pargym.envs.picture import Picture
from pargym.envs.wator import pictures, rules, words
from pargym.envs.wator.options import SeaOptions
from pargym.envs.wator.sea import AGE, ENERGY, KIND, PLAYER, SHARK, WATER
from pargym.envs.wator.text import to_kinds, to_text
from pargym.errors import UsageError, fraction, integer
from pargym.types import Array

_ENGINE = build_engine(
    "WaTor",
    reset=rules.reset,
    step=rules.step,
    update_status=rules.update_status,
    observe=rules.observe,
    legal_actions=rules.legal_actions,
)


@dataclass(frozen=True, kw_only=True)
class WaTor(SeaOptions, Game):
    """Be one shark in a living sea: eat fish, and do not starve."""

    fish_density: float = 0.2
    shark_density: float = 0.05
    view_radius: int = 4
    player_max_energy: int = 30

    id = "WaTor-v0"
    position_key = "world"
    engine = _ENGINE
    scalar_names = ("player",)
    info_names = ("fish", "sharks", "energy")
    cell_type = np.int32

    def checked_options(self) -> dict[str, Any]:
        sea = super().checked_options()
        SeaOptions(**sea).head_counts(self.fish_density, self.shark_density, sea["width"] * sea["height"])
        return sea | {
            "fish_density": fraction("fish_density", self.fish_density),
            "shark_density": fraction("shark_density", self.shark_density),
            "view_radius": integer("view_radius", self.view_radius, 1, 15),
            "player_max_energy": integer("player_max_energy", self.player_max_energy, 1, 1000),
        }

    def default_max_steps(self) -> int:
        return 200

    def return_bounds(self) -> tuple[float, None]:
        return 0.0, None

    def estimated_positions(self) -> int:
        return 2 ** (self.width * self.height)

    @cached_property
    def config(self) -> Array:
        fish, sharks = self.head_counts(self.fish_density, self.shark_density, self.width * self.height)
        return self.sea_config(
            fish=fish,
            sharks=sharks,
            view_radius=self.view_radius,
            player_max_energy=self.player_max_energy,
            max_steps=self.max_steps,
        )

    @property
    def view_side(self) -> int:
        return 2 * self.view_radius + 1

    @cached_property
    def levels(self) -> Array:
        return np.array([SHARK + 1] * self.view_side**2 + [rules.ENERGY_LEVELS, rules.AGE_LEVELS], np.int64)

    @property
    def cell_shape(self) -> tuple[int, ...]:
        return 3, self.width * self.height

    @property
    def action_names(self) -> tuple[str, ...]:
        return (*DIRECTIONS, "stay")

    def parse_kinds(self, given: Any) -> Array:
        kinds = to_kinds(given, player=True)
        if kinds.shape != (self.height, self.width):
            raise UsageError(
                f"world must be {self.width} wide and {self.height} high, as the env is, "
                f"got {kinds.shape[1]} by {kinds.shape[0]}"
            )
        return kinds

    def parse_position(self, given: Any) -> Position:
        kinds = self.parse_kinds(given)
        players = np.flatnonzero(kinds == PLAYER)
        if len(players) != 1:
            raise UsageError(f"world must have one @ for the player, got {len(players)}")
        return Position(self.newborns(kinds), {"player": players.item()})

    def is_valid(self, position: Position) -> bool:
        sea = position.cells
        return bool(
            sea[KIND].max() == PLAYER
            and np.flatnonzero(sea[KIND] == PLAYER).tolist() == [position.scalars["player"]]
            and not sea[ENERGY, sea[KIND] < SHARK].any()
            and not sea[AGE, sea[KIND] == WATER].any()
            and sea[[AGE, ENERGY], position.scalars["player"]].max() < 2**30  # so that its age cannot wrap
        )

    def kinds(self, sea: Array) -> Array:
        """A sea's kinds as (height, width)."""
        return sea[KIND].reshape(self.height, self.width)

    def grid_picture(self) -> Picture:
        return pictures.grid(self.view_side)

    def pixel_picture(self) -> Picture:
        return pictures.pixels(self.view_side)

    def rules_in_words(self) -> str:
        cap = "" if self.shark_max_energy is None else f", up to {self.shark_max_energy}"
        return words.RULES.format(**self.options(), cap=cap)

    def describe(self, observation: Array) -> str:
        window = observation[: rules.SEEN_ENERGY].reshape(self.view_side, self.view_side).copy()
        window[self.view_radius, self.view_radius] = PLAYER
        energy, age = (
            f"{observation[k]}{' or more' if observation[k] == self.levels[k] - 1 else ''}"
            for k in (rules.SEEN_ENERGY, rules.SEEN_AGE)
        )
        return "\n".join([*map(" ".join, to_text(window).splitlines()), f"Energy: {energy}", f"Age: {age}"])

    def text(self, snapshot: Snapshot) -> str:
        return to_text(self.kinds(snapshot.cells))
