"""The one compiled loop that runs every game's rules over a batch."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pargym.bits import has_bit
from pargym.compiler import inline, lean_for
from pargym.hints import Array, Record, unsigned

# A slot's command is an action, or one of these.
DEAL = -1  # begin an episode on a drawn position
LOOK = -2  # change nothing, and report the position
SKIP = -3  # change nothing, and leave the slot's outputs as they are

# The rows of `Outputs.flags`.
TERMINATED, TRUNCATED, ILLEGAL, SUCCESS = range(4)

NEVER = np.iinfo(np.int64).max

# Each stage of a step runs over this many slots at a time. The processor overlaps the turns of a
# short loop, and the slots are still in its cache for the next stage.
_BLOCK = 32

# What every slot holds beside its cells and its game's own scalars. `legal` is a set of actions.
SLOT_FIELDS = [
    ("steps", "i8"),
    ("stream", "u8"),
    ("legal", "i4"),
    ("terminated", "?"),
    ("truncated", "?"),
    ("success", "?"),
]


class Outputs(NamedTuple):
    """What the loop writes for each slot. `onehot` has no columns where it is not wanted."""

    compact: Array
    onehot: Array
    masks: Array
    rewards: Array
    flags: Array
    tallies: Array

    @property
    def observations(self) -> Array:
        return self.onehot if self.onehot.shape[1] else self.compact


class Engine(NamedTuple):
    advance: Callable[..., int]
    write_masks: Callable[[Array, Array, Array], None]


def build_engine(
    name: str,
    *,
    deal: Callable[[Record, Array, Record], None],
    play: Callable[[Record, Array, Record, int, bool], int],
    assess: Callable[[Record, Array, Record, Array], None],
    observe: Callable[[Record, Array, Record, Array], None],
    legal_actions: Callable[[Record, Array], int],
) -> Engine:
    """Compile a game's `inline` rules into the loop. The first four take (config, cells, slot, ...).

    deal: draw a starting position, and zero the game's scalars.
    play(..., action, legal): apply the action and return its reward.
    assess(..., tallies): set `legal`, `terminated` and `success`, and write the game's `info` numbers.
        It may also set `truncated`.
    observe(..., out): write the compact observation.
    legal_actions(config, observation): the legal set, from an observation alone; empty at the end.
    """

    @inline
    def obey(config: Record, cells: Array, slot: Record, command: int, autoreset: bool) -> tuple[int, bool]:
        """Returns the reward, and whether the command was an illegal action."""
        if command == DEAL or (autoreset and command >= 0 and (slot.terminated | slot.truncated)):
            slot.steps = 0
            deal(config, cells, slot)
        elif command >= 0:
            slot.steps += 1
            legal = has_bit(slot.legal, command)
            return play(config, cells, slot, command, legal), not legal
        return 0, False

    @inline
    def conclude(
        config: Record, cells: Array, slot: Record, tallies: Array, max_steps: int, cut: int
    ) -> bool:
        """Returns whether the episode has ended."""
        slot.truncated = slot.steps >= max_steps
        assess(config, cells, slot, tallies)
        # The cut acts as Gymnasium's TimeLimit does, which also marks a step that terminates.
        slot.truncated = (slot.truncated & (not slot.terminated)) | (slot.steps >= cut)
        return slot.terminated | slot.truncated

    @lean_for(name)
    def advance(
        configs: Array,
        cells: Array,
        slots: Array,
        offsets: Array,
        max_steps: int,
        cut: int,
        autoreset: bool,
        commands: Array,
        compact: Array,
        onehot: Array,
        masks: Array,
        rewards: Array,
        flags: Array,
        tallies: Array,
        start: int,
        stop: int,
    ) -> int:
        config, ended = configs[0], 0
        for block in range(start, stop, _BLOCK):
            chosen = range(unsigned(block), unsigned(min(block + _BLOCK, stop)))
            for i in chosen:
                if commands[i] != SKIP:
                    rewards[i], flags[ILLEGAL, i] = obey(config, cells[i], slots[i], commands[i], autoreset)
            for i in chosen:
                if commands[i] != SKIP:
                    slot = slots[i]
                    ended += conclude(config, cells[i], slot, tallies[:, i], max_steps, cut)
                    flags[TERMINATED, i], flags[TRUNCATED, i] = slot.terminated, slot.truncated
                    flags[SUCCESS, i] = slot.success
                    write_mask(0 if slot.terminated else slot.legal, masks[i])
                    observe(config, cells[i], slot, compact[i])
            if onehot.shape[1]:
                for i in chosen:
                    if commands[i] != SKIP:
                        write_onehot(compact[i], offsets, onehot[i])
        return ended

    @lean_for(name)
    def write_masks(configs: Array, compact: Array, masks: Array) -> None:
        for i in range(len(compact)):
            write_mask(legal_actions(configs[0], compact[i]), masks[i])

    return Engine(advance, write_masks)


@inline
def write_mask(legal: int, mask: Array) -> None:
    """An empty set becomes all ones, so that no softmax meets it."""
    shown = legal if legal else -1
    for action in range(len(mask)):
        mask[action] = has_bit(shown, action)


@inline
def write_onehot(compact: Array, offsets: Array, out: Array) -> None:
    for k in range(len(out)):
        out[k] = 0
    for k in range(len(compact)):
        out[unsigned(offsets[k] + compact[k])] = 1


@inline
def observe_cells(_config: Record, cells: Array, _slot: Any, out: Array) -> None:
    """`observe` for a game whose cells are its observation."""
    for k in range(len(cells)):
        out[k] = cells[k]
