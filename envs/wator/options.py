"""The options that the sea has with or without a player."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pargym.envs.game import make_config
from pargym.envs.wator import sea
from pargym.errors import UsageError, fraction, integer
from pargym.types import Array

MIN_SIDE, MAX_SIDE = 3, 4096
MAX_RULE = 1_000_000
_NO_CAP = np.iinfo(np.int32).max


@dataclass(frozen=True, kw_only=True)
class SeaOptions:
    width: int = 40
    height: int = 40
    fish_breed_time: int = 3
    shark_breed_time: int = 8
    shark_initial_energy: int = 5
    energy_from_fish: int = 3
    shark_max_energy: int | None = 5

    def checked_options(self) -> dict[str, Any]:
        limits = {
            "width": (MIN_SIDE, MAX_SIDE),
            "height": (MIN_SIDE, MAX_SIDE),
            "fish_breed_time": (1, MAX_RULE),
            "shark_breed_time": (1, MAX_RULE),
            "shark_initial_energy": (1, MAX_RULE),
            "energy_from_fish": (0, MAX_RULE),
        }
        if self.shark_max_energy is not None:
            limits["shark_max_energy"] = (1, MAX_RULE)
        return {name: integer(name, getattr(self, name), *span) for name, span in limits.items()}

    def sea_config(self, **more: Any) -> Array:
        fields = {"shark_max_energy": _NO_CAP} | SeaOptions.checked_options(self) | more
        return make_config(sea.CONFIG, offsets=sea.offsets_table(self.width, self.height), **fields)

    def head_counts(self, fish_density: float, shark_density: float, water: int) -> tuple[int, int]:
        """How many fish and sharks these densities make. They must fit on `water` cells."""
        cells = self.width * self.height
        fish = round(fraction("fish_density", fish_density) * cells)
        sharks = round(fraction("shark_density", shark_density) * cells)
        if fish + sharks > water:
            raise UsageError(
                f"fish_density={fish_density} and shark_density={shark_density} make {fish + sharks:,} "
                f"creatures, and there is water for {water:,}; lower one of them"
            )
        return fish, sharks

    def newborns(self, kinds: Array) -> Array:
        """A sea with a newborn of each of these kinds."""
        cells = np.zeros((3, kinds.size), np.int32)
        cells[sea.KIND] = kinds.ravel()
        cells[sea.ENERGY, cells[sea.KIND] >= sea.SHARK] = self.shark_initial_energy
        return cells
