"""The option `glimpse`: the position is shown only every so many steps, so a player must remember it."""

from abc import abstractmethod
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np

from pargym.compiling.decorators import kernel
from pargym.envs.engine import ILLEGAL, SKIP, Engine, write_onehot
from pargym.envs.game import Game
from pargym.envs.painter import Painter
from pargym.errors import UsageError
from pargym.types import Array

UNSEEN_INFO = -1  # each of the game's own entries of `info`, between glimpses


class GlimpseGame(Game):
    """A game with the option `glimpse`. Its cells are its observation, and play has no chance.

    With `glimpse` above 1, each entry has one more level, which means unseen. A last entry holds the previous
    action, with one more level for none. The rules are the same, and what they report is then covered up.
    """

    glimpse: int
    rules_engine: ClassVar[Engine]

    @property
    @abstractmethod
    def cell_levels(self) -> Array:
        """How many values each cell can take."""

    @abstractmethod
    def rules_in_full_view(self) -> str:
        """`rules_in_words`, for a player who always sees the position."""

    @abstractmethod
    def describe_position(self, cells: Array) -> str:
        """`describe`, for a position that is shown."""

    @cached_property
    def in_full_view(self) -> Self:
        return self if self.glimpse == 1 else self.replace(glimpse=1)

    @cached_property
    def engine(self) -> Engine:
        if self.glimpse == 1:
            return self.rules_engine
        return Engine(partial(_advance, self), partial(_write_masks, self))

    @cached_property
    def levels(self) -> Array:
        return self.cell_levels if self.glimpse == 1 else np.append(self.cell_levels, self.n_actions) + 1

    @property
    def cell_shape(self) -> tuple[int, ...]:
        return self.cell_levels.shape

    @property
    def scalar_names(self) -> tuple[str, ...]:  # type: ignore[override]
        return () if self.glimpse == 1 else ("previous_action",)

    counter_names = scalar_names

    def position_in(self, observation: Any) -> Array:
        widths = len(self.cell_levels), self.cell_levels.sum()
        if self.glimpse == 1 or np.shape(observation)[-1:] in [(width,) for width in widths]:
            return self.in_full_view.compact(observation)
        if ((cells := self.compact(observation)[:, :-1]) == self.cell_levels).any():
            raise UsageError(
                "this observation lies between glimpses, and a solver remembers nothing; let compare play "
                'it, or give it the true position, env.unwrapped.get_state()["cells"]'
            )
        return np.ascontiguousarray(cells)

    def hides(self, steps: Array | int) -> Array | bool:
        return self.glimpse > 1 and steps % self.glimpse != 0

    def options(self) -> dict[str, Any]:
        """Without `glimpse=1`: stored states and replies are found by these, and the older ones lack it."""
        return {name: value for name, value in super().options().items() if (name, value) != ("glimpse", 1)}

    def painter(self, form: str) -> Painter:
        if self.glimpse > 1:
            raise UsageError(
                f'with glimpse above 1 there is no observation "{form}"; use "onehot" or "compact"'
            )
        return super().painter(form)

    def rules_in_words(self) -> str:
        rare = f"\nYou are shown the position at the start, and then only after every {self.glimpse} moves."
        return self.rules_in_full_view() + rare * (self.glimpse > 1)

    def describe(self, observation: Array) -> str:
        if self.glimpse == 1:
            return self.describe_position(observation)
        cells, previous = observation[:-1], (*self.action_names, "none")[observation[-1]]
        shown = self.describe_position(cells) if cells[0] < self.cell_levels[0] else "The position is hidden."
        return f"{shown}\nYour previous move: {previous}"


def _advance(
    game: GlimpseGame, configs: Array, cells: Array, slots: Array, offsets: Array, *rest: Any
) -> int:
    *settings, commands, compact, onehot, masks, rewards, flags, info_values, start, stop = rest
    unused = np.empty(cells.shape, np.int64), np.empty((len(cells), 0), np.float32)
    outputs = (*unused, masks, rewards, flags, info_values)
    ended = game.rules_engine.advance(
        configs, cells, slots, offsets, *settings, commands, *outputs, start, stop
    )
    shown = compact, onehot, masks, flags, info_values
    _cover(game.glimpse, game.levels, offsets, cells, slots, commands, *shown, start, stop)
    return ended


@kernel(name="glimpses", allocates=False)
def _cover(
    glimpse: int,
    levels: Array,
    offsets: Array,
    cells: Array,
    slots: Array,
    commands: Array,
    compact: Array,
    onehot: Array,
    masks: Array,
    flags: Array,
    info_values: Array,
    start: int,
    stop: int,
) -> None:
    for i in range(start, stop):
        if commands[i] == SKIP:
            continue
        slot = slots[i]
        if slot.steps == 0:
            slot.previous_action = levels[-1] - 1
        elif commands[i] >= 0:
            slot.previous_action = commands[i]
        compact[i, -1] = min(slot.previous_action, levels[-1] - 1)  # a stored state may hold any number
        hidden = slot.steps % glimpse != 0
        for k in range(cells.shape[1]):
            compact[i, k] = levels[k] - 1 if hidden else cells[i, k]
        if hidden:
            flags[ILLEGAL, i] = False
            for action in range(masks.shape[1]):
                masks[i, action] = 1
            for row in range(len(info_values)):
                info_values[row, i] = UNSEEN_INFO
        if onehot.shape[1]:
            write_onehot(compact, offsets, onehot, i, i + 1)


def _write_masks(game: GlimpseGame, _configs: Array, compact: Array, masks: Array) -> None:
    shown = (compact[:, :-1] < game.cell_levels).all(axis=1)
    masks[:] = True
    masks[shown] = game.in_full_view.masks(compact[shown, :-1])
