"""The one compiled loop that runs every game's rules over a batch."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pargym.compiling import simd
from pargym.compiling.bits import has_bit, lowest_bit
from pargym.compiling.decorators import inline, kernel
from pargym.errors import UsageError
from pargym.types import Array, Record, signed, unsigned

# A slot's command is an action, or one of these.
RESET = -1  # begin an episode on a drawn position
LOOK = -2  # change nothing, and report the position
SKIP = -3  # change nothing, and leave the slot's outputs as they are

# The rows of `Outputs.flags`.
TERMINATED, TRUNCATED, ILLEGAL, SUCCESS = range(4)

MAX_ACTIONS = 32  # the bits of `legal`
NEVER = np.iinfo(np.int64).max

# Each stage of a step runs over this many slots at a time. The processor overlaps the turns of a
# short loop, and the slots are still in its cache for the next stage.
_BLOCK = 32

_BITS_OF_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little")

# What every slot holds beside its cells and its game's own scalars. `legal` is a set of actions.
SLOT_FIELDS = [
    ("steps", "i8"),
    ("stream", "u8"),
    ("legal", "i4"),
    ("terminated", "?"),
    ("truncated", "?"),
    ("success", "?"),
]


_PARAMETERS = {
    "reset": "config, cells, slot",
    "step": "config, cells, slot, action, legal",
    "update_status": "config, cells, slot, info_values",
    "legal_actions": "config, observation",
    "observe": "config, cells, slot, out",
}


class Outputs(NamedTuple):
    """What the loop writes for each slot. `onehot` has no columns where it is not wanted."""

    compact: Array
    onehot: Array
    masks: Array
    rewards: Array
    flags: Array
    info_values: Array

    @property
    def observations(self) -> Array:
        return self.onehot if self.onehot.shape[1] else self.compact


class Engine(NamedTuple):
    advance: Callable[..., int]
    write_masks: Callable[[Array, Array, Array], None]
    observes_cells: bool = False  # whether the compact observation is the cells
    rules: Any = None  # a dict of them by their roles, for messages


@inline
def observe_cells(_config: Record, cells: Array, _slot: Any, out: Array) -> None:
    """`observe` for a game whose cells are its observation."""
    for k in range(len(cells)):
        out[k] = cells[k]


def build_engine(
    name: str,
    *,
    reset: Callable[[Record, Array, Record], None],
    step: Callable[[Record, Array, Record, int, bool], int],
    update_status: Callable[[Record, Array, Record, Array], None],
    legal_actions: Callable[[Record, Array], int],
    observe: Callable[[Record, Array, Record, Array], None] = observe_cells,
) -> Engine:
    """Compile a game's rules into the loop that steps a whole batch.

    Each rule is an `inline` function. `config` is the record of the game's options, and `cells` is one env's
    position, which the rules change in place. `slot` is that env's record: its `steps`, its random `stream`
    and the game's scalars. A set of actions is an integer, with bit `a` set for action `a`.

    Args:
        name: What the user is told is compiling.
        reset: `reset(config, cells, slot)` draws a starting position, and zeroes the game's scalars.
        step: `step(config, cells, slot, action, legal)` applies an action, and returns its reward. It is
            also called for an illegal action, with `legal` false.
        update_status: `update_status(config, cells, slot, info_values)` reads the position. It sets
            `slot.legal`, `slot.terminated` and `slot.success`, and writes a number for each of the game's
            `info_names`. It may also set `slot.truncated`.
        legal_actions: `legal_actions(config, observation)` gives the legal set from a compact observation
            alone. The set is empty once the game is over.
        observe: `observe(config, cells, slot, out)` writes the compact observation. By default it copies
            the cells.

    Returns:
        The value for the game's `engine`.

    Raises:
        UsageError: A rule is not an `inline` function with those parameters.
    """
    rules = {"reset": reset, "step": step, "update_status": update_status, "legal_actions": legal_actions}
    for role, rule in (rules | {"observe": observe}).items():
        function = getattr(rule, "py_func", None)
        if function is None or function.__code__.co_argcount != len(_PARAMETERS[role].split(",")):
            raise UsageError(
                f"the rule {role} of {name} must be an @inline function of ({_PARAMETERS[role]})"
            )

    @inline
    def obey(config: Record, cells: Array, slot: Record, command: int, autoreset: bool) -> tuple[int, bool]:
        """Returns the reward, and whether the command was an illegal action."""
        if command == RESET or (autoreset and command >= 0 and (slot.terminated | slot.truncated)):
            slot.steps = 0
            reset(config, cells, slot)
        elif command >= 0:
            slot.steps += 1
            legal = has_bit(slot.legal, command)
            return step(config, cells, slot, command, legal), not legal
        return 0, False

    @inline
    def conclude(
        config: Record, cells: Array, slot: Record, info_values: Array, max_steps: int, cut: int
    ) -> bool:
        """Returns whether the episode has ended."""
        slot.truncated = slot.steps >= max_steps
        update_status(config, cells, slot, info_values)
        # The cut acts as Gymnasium's TimeLimit does, which also marks a step that terminates.
        slot.truncated = (slot.truncated & (not slot.terminated)) | (slot.steps >= cut)
        return slot.terminated | slot.truncated

    @inline
    def observe_each(
        config: Record, cells: Array, slots: Array, compact: Array, first: int, last: int
    ) -> None:
        for i in range(unsigned(first), unsigned(last)):
            observe(config, cells[i], slots[i], compact[i])

    observe_block = _copy_cells if observe is observe_cells else observe_each

    @kernel(name=name, allocates=False)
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
        info_values: Array,
        start: int,
        stop: int,
    ) -> int:
        config, ended, first = configs[0], 0, start
        while first < stop:
            last = _end_of_block(commands, first, stop)
            block = range(unsigned(first), unsigned(last))
            for i in block:
                rewards[i], flags[ILLEGAL, i] = obey(config, cells[i], slots[i], commands[i], autoreset)
            for i in block:
                slot = slots[i]
                ended += conclude(config, cells[i], slot, info_values[:, i], max_steps, cut)
                flags[TERMINATED, i], flags[TRUNCATED, i] = slot.terminated, slot.truncated
                flags[SUCCESS, i] = slot.success
                _write_mask(0 if slot.terminated else slot.legal, masks, signed(i), last)
            observe_block(config, cells, slots, compact, first, last)
            if onehot.shape[1]:
                write_onehot(compact, offsets, onehot, first, last)
            first = last if last > first else first + 1
        return ended

    @kernel(name=name, allocates=False)
    def write_masks(configs: Array, compact: Array, masks: Array) -> None:
        for i in range(len(compact)):
            _write_mask(legal_actions(configs[0], compact[i]), masks, i, len(compact))

    return Engine(advance, write_masks, observe is observe_cells, rules)


@inline
def _end_of_block(commands: Array, first: int, stop: int) -> int:
    """A block is a run of slots with no SKIP among them. It is empty if the first is skipped."""
    stop = min(first + _BLOCK, stop)
    if stop - first == _BLOCK:
        return first + min(lowest_bit(simd.to_bits(simd.load(commands, first, _BLOCK) == SKIP)), _BLOCK)
    while first < stop and commands[first] != SKIP:
        first += 1
    return first


@inline
def _copy_cells(_config: Record, cells: Array, _slots: Array, compact: Array, first: int, last: int) -> None:
    """`observe_cells` for a block, in one run through memory."""
    source, target, width = cells.flat, compact.flat, compact.shape[1]
    for k in range(first * width, last * width):
        target[k] = source[k]


@inline
def _write_mask(legal: int, masks: Array, row: int, last: int) -> None:
    """An empty set becomes all ones, so that no softmax meets it. The rows up to `last` may be spoilt."""
    shown, width = legal if legal else -1, masks.shape[1]
    if width <= 8 <= (last - row) * width:
        simd.store(masks, row * width, simd.load(_BITS_OF_BYTE, 8 * (shown & 0xFF), 8))
    else:
        action = 0
        while action < width:
            masks[unsigned(row), unsigned(action)] = has_bit(shown, action)
            action += 1


@inline
def write_onehot(compact: Array, offsets: Array, onehot: Array, first: int, last: int) -> None:
    """Row by row, so that the zeros are still in the nearest cache when the ones are set."""
    for i in range(unsigned(first), unsigned(last)):
        row = onehot[i]
        for k in range(len(row)):
            row[k] = 0
        for k in range(len(offsets)):
            row[unsigned(offsets[k] + compact[i, k])] = 1
