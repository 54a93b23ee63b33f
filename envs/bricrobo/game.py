"""BricRobo's options, given positions and text."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pargym.envs.bricrobo import fast, pictures, rules, words
from pargym.envs.bricrobo.layouts import all_layouts, count_layouts
from pargym.envs.bricrobo.rules import BLACK, LOAD, MAX_SIDE, NONE, ROVER
from pargym.envs.engine import build_engine
from pargym.envs.game import (
    DIRECTIONS,
    MAX_STEP_LIMIT,
    Position,
    Snapshot,
    Starts,
    equally_likely,
    integer_array,
    make_config,
)
from pargym.envs.glimpse import GlimpseGame
from pargym.envs.picture import Picture
from pargym.errors import integer, invalid, one_of
from pargym.types import Array

BLOCK_NAMES = ("none", "red", "green", "blue", "yellow", "black")
LETTERS = " RGBYK"
SPLITS = ("all", "train", "test")

_ENGINE = build_engine(
    "BricRobo",
    reset=rules.reset,
    step=fast.step,
    update_status=fast.update_status,
    legal_actions=rules.legal_actions,
)


@dataclass(frozen=True, kw_only=True)
class BricRobo(GlimpseGame):
    """Drive a rover that carries each block to a circle of its colour, then leave."""

    field: tuple[str, ...] = ("YYGG", "YYGG", "RRBB", "RRBB")
    entry_row: int = 2
    blocks: int = 3
    split: str = "all"
    glimpse: int = 1

    id = "BricRobo-v0"
    position_key = "blocks"
    rules_engine = _ENGINE
    chance_in_play = False
    info_names = ("delivered",)

    def checked_options(self) -> dict[str, Any]:
        if not _is_field(self.field):
            allowed = (
                "4 to 8 equally long rows of 4 to 8 letters R, G, B and Y, with each colour at least twice"
            )
            raise invalid("field", self.field, allowed)
        return {
            "field": tuple(self.field),
            "entry_row": integer("entry_row", self.entry_row, 0, self.rows - 1),
            "blocks": integer("blocks", self.blocks, 1, 4),
            "split": one_of("split", self.split, SPLITS),
            "glimpse": integer("glimpse", self.glimpse, 1, MAX_STEP_LIMIT),
        }

    def default_max_steps(self) -> int:
        return max(100, math.ceil(25 * (self.rows + self.cols) * (self.blocks + 1) / 8))

    def return_bounds(self) -> tuple[float, float]:
        """A block that starts on its own colour costs its bonus if it is lifted, which is rarer still."""
        return -float(self.max_steps or 0), float(rules.BONUS * (self.blocks + 1))

    @property
    def rows(self) -> int:
        return len(self.field)

    @property
    def cols(self) -> int:
        return len(self.field[0])

    @property
    def grid(self) -> tuple[int, int]:
        return self.rows, self.cols

    @property
    def colours(self) -> Array:
        """Each circle's colour, as the number of the block that belongs on it."""
        return np.array([[LETTERS.index(letter) for letter in row] for row in self.field])

    @property
    def circles(self) -> int:
        return self.rows * self.cols

    @property
    def entry(self) -> int:
        return self.entry_row * self.cols

    @property
    def start(self) -> int:
        return self.circles

    @property
    def goal(self) -> int:
        return self.circles + 1

    @cached_property
    def config(self) -> Array:
        links = rules.links_table(self.rows, self.cols, self.entry_row)
        return make_config(
            rules.CONFIG,
            **{name: getattr(self, name) for name in ("circles", "start", "goal", "entry", "cols", "blocks")},
            split=SPLITS.index(self.split),
            colour=self.colours.ravel(),
            links=links,
            **fast.tables(links),
        )

    @cached_property
    def cell_levels(self) -> Array:
        return np.array([BLACK + 1] * self.circles + [self.goal + 1, BLACK], np.int64)

    @property
    def action_names(self) -> tuple[str, ...]:
        return (*DIRECTIONS, "set down")

    def delivered(self, cells: Array) -> int:
        """How many blocks stand on their colour."""
        return int((cells[: self.circles] == self.colours.ravel()).sum())

    def leak_from(self, training: "BricRobo") -> str | None:
        if self.split == "test" and training.split != "train":
            return f"was trained on split={training.split!r}, which holds the test layouts; train on 'train'"
        return None

    def estimated_starts(self) -> int:
        return round(count_layouts(self.config[0]) * {"all": 1, "train": 0.9, "test": 0.1}[self.split])

    def estimated_positions(self) -> int:
        """The black block's circle, the others' colours and circles, and the rover's node."""
        free = self.circles - 1
        return free * math.comb(4, self.blocks) * math.perm(free, self.blocks) * self.circles

    def starts(self) -> Starts:
        return equally_likely(all_layouts(self.config))

    def parse_position(self, given: Any) -> Position:
        names = set(given) if isinstance(given, Mapping) else set()
        if "black" not in names or len(names) != self.blocks + 1 or not names <= set(BLOCK_NAMES[1:]):
            allowed = f"a dict of (row, column) for black and {self.blocks} of red, green, blue and yellow"
            raise invalid("blocks", given, allowed)
        cells = np.zeros(self.cell_shape, np.int64)
        cells[ROVER] = self.start
        for name, place in given.items():
            allowed = f"a (row, column) from (0, 0) to ({self.rows - 1}, {self.cols - 1})"
            row, col = integer_array(f"the {name} block's place", place, (2,), allowed)
            if not (0 <= row < self.rows and 0 <= col < self.cols):
                raise invalid(f"the {name} block's place", place, allowed)
            if cells[row * self.cols + col] != NONE:
                raise invalid("blocks", given, "on different circles")
            cells[row * self.cols + col] = BLOCK_NAMES.index(name)
        if cells[self.entry] == BLACK:
            raise invalid("the black block's place", given["black"], "off the entry circle")
        return Position(cells, {})

    def is_valid(self, position: Position) -> bool:
        cells = position.cells
        if (cells >= self.cell_levels).any():
            return False
        counts = np.bincount(np.delete(cells, ROVER), minlength=BLACK + 1)[1:]
        under = cells[cells[ROVER]] if cells[ROVER] < self.circles else NONE
        return bool(
            counts.max() == counts[-1] == 1
            and counts.sum() == self.blocks + 1
            and BLACK not in (under, cells[self.entry])
            and NONE in (under, cells[LOAD])
        )

    def grid_picture(self) -> Picture:
        return pictures.grid(self.colours, self.entry_row)

    def pixel_picture(self) -> Picture:
        return pictures.pixels(self.colours, self.entry_row)

    def rules_in_full_view(self) -> str:
        field = "\n".join(map(" ".join, self.field))
        return words.RULES.format_map(
            self.options() | {"field": field, "rows": self.rows, "cols": self.cols, "bonus": rules.BONUS}
        )

    def spellings(self) -> dict[str, str]:
        return words.SPELLINGS

    def describe_position(self, cells: Array) -> str:
        def place(node: int) -> str:
            names = {self.start: "the start", self.goal: "the goal"}
            return names.get(node) or f"row {node // self.cols}, column {node % self.cols}"

        load = f"the {BLOCK_NAMES[cells[LOAD]]} block" if cells[LOAD] else "nothing"
        blocks = sorted((block, node) for node, block in enumerate(cells[:ROVER]) if block)
        lines = [f"The {BLOCK_NAMES[block]} block is at {place(node)}." for block, node in blocks]
        return "\n".join([f"The rover is at {place(cells[ROVER])}, and carries {load}.", *lines])

    def text(self, snapshot: Snapshot) -> str:
        """Circles are small letters, blocks capitals (K is black), and the rover is in brackets."""
        cells = snapshot.cells

        def node(index: int, label: str) -> str:
            return f"[{label}]" if cells[ROVER] == index else f" {label} "

        lines = []
        for row, colours in enumerate(self.field):
            circles = enumerate(colours.lower(), row * self.cols)
            middle = "-".join(node(circle, colour + LETTERS[cells[circle]]) for circle, colour in circles)
            left = node(self.start, "start") + "-" if row == self.entry_row else ""
            right = "-" + node(self.goal, "goal") if row == self.rows // 2 else ""
            lines.append(f"{left:>8}{middle}-+{right}".rstrip())
        return "\n".join([*lines, f"carrying: {BLOCK_NAMES[cells[LOAD]]}"])


def _is_field(field: Any) -> bool:
    if not isinstance(field, list | tuple) or not all(isinstance(row, str) for row in field):
        return False
    sides = range(4, MAX_SIDE + 1)
    if (
        len(field) not in sides
        or len(field[0]) not in sides
        or any(len(row) != len(field[0]) for row in field)
    ):
        return False
    letters = "".join(field)
    return set(letters) == set("RGBY") and min(map(letters.count, "RGBY")) >= 2
