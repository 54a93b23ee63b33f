"""Hanoi's options, given positions and text."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pargym.envs.engine import build_engine
from pargym.envs.game import (
    MAX_STEP_LIMIT,
    Position,
    Snapshot,
    Starts,
    equally_likely,
    integer_array,
    make_config,
)
from pargym.envs.glimpse import GlimpseGame
from pargym.envs.hanoi import pictures, rules, words
from pargym.envs.picture import Picture
from pargym.errors import integer, invalid, one_of
from pargym.types import Array

PEG_NAMES = "ABCDE"

_ENGINE = build_engine(
    "Hanoi",
    reset=rules.reset,
    step=rules.step,
    update_status=rules.update_status,
    legal_actions=rules.legal_actions,
)


@dataclass(frozen=True, kw_only=True)
class Hanoi(GlimpseGame):
    """Move a tower of disks to the last peg, never a larger disk onto a smaller."""

    disks: int = 4
    pegs: int = 3
    start: str = "tower"
    glimpse: int = 1

    id = "Hanoi-v0"
    position_key = "pegs"
    rules_engine = _ENGINE
    chance_in_play = False

    def checked_options(self) -> dict[str, Any]:
        return {
            "disks": integer("disks", self.disks, 1, rules.MAX_DISKS),
            "pegs": integer("pegs", self.pegs, 3, rules.MAX_PEGS),
            "start": one_of("start", self.start, ("tower", "random")),
            "glimpse": integer("glimpse", self.glimpse, 1, MAX_STEP_LIMIT),
        }

    def default_max_steps(self) -> int:
        return max(100, 8 * 2**self.disks)

    def return_bounds(self) -> tuple[float, float]:
        return -float(self.max_steps or 0), -1.0

    @cached_property
    def config(self) -> Array:
        source, target = zip(*rules.peg_pairs(self.pegs), strict=True)
        return make_config(
            rules.CONFIG,
            pegs=self.pegs,
            random_start=self.start == "random",
            source=source,
            target=target,
            moves=rules.moves_table(self.pegs),
        )

    @cached_property
    def cell_levels(self) -> Array:
        return np.full(self.disks, self.pegs, np.int64)

    @property
    def action_names(self) -> tuple[str, ...]:
        return tuple(PEG_NAMES[source] + PEG_NAMES[target] for source, target in rules.peg_pairs(self.pegs))

    def estimated_starts(self) -> int:
        return self.pegs**self.disks - 1 if self.start == "random" else 1

    def estimated_positions(self) -> int:
        return self.pegs**self.disks

    def starts(self) -> Starts:
        """Numbered by their pegs as digits, the tower is the first position and the goal the last."""
        numbers = np.arange(self.estimated_starts())
        digits = [(numbers // self.pegs**disk % self.pegs).astype(np.uint8) for disk in range(self.disks)]
        return equally_likely(np.stack(digits, axis=1))

    def parse_position(self, given: Any) -> Position:
        last = self.pegs - 1
        allowed = f"a list of {self.disks} pegs from 0 to {last}, one for each disk, not all {last}"
        pegs = integer_array("pegs", given, (self.disks,), allowed)
        if pegs.min() < 0 or pegs.max() > last or pegs.min() == last:
            raise invalid("pegs", given, allowed)
        return Position(pegs, {})

    def is_valid(self, position: Position) -> bool:
        return bool(position.cells.max() < self.pegs)

    def stacks(self, position: Array) -> list[list[int]]:
        """Each peg's disks, from the bottom up. Disk 0 is the smallest."""
        return [np.flatnonzero(position == peg)[::-1].tolist() for peg in range(self.pegs)]

    def grid_picture(self) -> Picture:
        return pictures.grid(self.disks, self.pegs)

    def pixel_picture(self) -> Picture:
        return pictures.pixels(self.disks, self.pegs)

    def text(self, snapshot: Snapshot) -> str:
        return "\n".join(
            " ".join([f"{name} |", *(str(disk + 1) for disk in stack)])
            for name, stack in zip(PEG_NAMES, self.stacks(snapshot.cells), strict=False)
        )

    def rules_in_full_view(self) -> str:
        names = PEG_NAMES[: self.pegs]
        return words.RULES.format(**self.options(), names=", ".join(names), goal=names[-1])

    def spellings(self) -> dict[str, str]:
        return {name: words.spelling(name) for name in self.action_names}

    def misnames(self, written: str, action: int, state: Array) -> bool:
        source, _ = rules.peg_pairs(self.pegs)[action]
        on_top = [str(disk + 1) for disk in self.stacks(state)[source][-1:]]
        return words.named_disk(written) not in (None, *on_top)

    def describe_position(self, cells: Array) -> str:
        return "\n".join(
            f"Peg {name}: {', '.join(str(disk + 1) for disk in stack) or 'empty'}"
            for name, stack in zip(PEG_NAMES, self.stacks(cells), strict=False)
        )
