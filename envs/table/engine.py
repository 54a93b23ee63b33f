"""The compiled loop that plays a table. It steps states, and not beliefs, so what is hidden stays hidden."""

import math
from typing import NamedTuple

import numpy as np

from pargym.compiling import simd
from pargym.compiling.decorators import inline, kernel
from pargym.compiling.memory import fetch_soon
from pargym.envs.engine import LOOK, NEVER, RESET, SKIP, TERMINATED, TRUNCATED
from pargym.randomness.streams import draw
from pargym.tabular.model import Model
from pargym.types import Array, Record, signed, unsigned

# `first` and `count` are the outcomes of the move under way. With none, the slot stays where it is.
SLOT = np.dtype(
    [
        *[("stream", "u8"), ("steps", "i8"), ("state", "u4"), ("first", "u4"), ("count", "u4")],
        *[("terminated", "?"), ("truncated", "?")],
    ],
    align=True,
)

# A large table's step waits on memory, so these are small, and name their masks and rewards by number.
# `until` is the sum of the chances of this outcome and of its move's earlier ones, in units of 2^-32.
_STATE = np.dtype([("shown", "u4"), ("mask", "u4"), ("terminates", "?"), ("truncates", "?")], align=True)
_OUTCOME = np.dtype([("until", "u4"), ("following", "u4"), ("reward", "u4")])

# Each stage of a step runs over this many slots at a time, so that their waits for memory overlap.
_BLOCK = 64


class Dynamics(NamedTuple):
    """A model as `advance` reads it. A reset is one more move, the last, whose outcomes are the starts.

    Attributes:
        rewards: The different rewards: each one's mean, and where any has noise, a row of `Outcomes.noise`.
        masks: The different values of `info["action_mask"]`.
    """

    bounds: Array
    outcomes: Array
    rewards: Array
    states: Array
    masks: Array
    n_actions: int
    max_steps: int
    final_step: int

    @classmethod
    def of(cls, model: Model) -> "Dynamics":
        mdp, given = model.states, model.outcomes
        assert given is not None
        starts = np.flatnonzero(mdp.starts)
        bounds = np.append(given.bounds, given.bounds[-1] + len(starts)).astype(np.uint32)
        outcomes = np.zeros(bounds[-1], _OUTCOME)
        sums = _running_sums(bounds, np.concatenate([given.chances, mdp.starts[starts]]))
        outcomes["until"] = np.minimum(np.round(sums * 2**32), 2**32 - 1)
        outcomes["following"] = np.concatenate([given.following, starts])
        paid = np.column_stack([given.rewards, *([] if given.noise is None else [given.noise])])
        rewards, outcomes["reward"] = _different_rows(np.pad(paid, ((0, len(starts)), (0, 0))))

        states = np.zeros(len(model.shown), _STATE)
        states["shown"], states["truncates"] = model.shown, given.truncated
        states["terminates"] = mdp.terminal & ~given.truncated
        masks, states["mask"] = _different_rows(_masks(model).astype(np.int8))
        limits = model.max_steps or NEVER, model.final_step or NEVER
        return cls(bounds, outcomes, rewards, states, masks, model.actions.count, *limits)


def _masks(model: Model) -> Array:
    """Compound actions have a mask for each part, unless the env forbids only some of their combinations."""
    actions, legal = model.actions, model.states.legal
    return actions.mask(legal) if (actions.as_masked(legal) == legal).all() else legal


def _different_rows(array: Array) -> tuple[Array, Array]:
    """Each once, and every row's place among them. It is many times quicker than `np.unique` by an axis."""
    whole = np.ascontiguousarray(array).view(f"V{array.itemsize * array.shape[1]}").ravel()
    _, firsts, places = np.unique(whole, return_index=True, return_inverse=True)
    return np.ascontiguousarray(array[firsts]), places


@kernel
def _running_sums(bounds: Array, chances: Array) -> Array:
    for move in range(len(bounds) - 1):
        for outcome in range(bounds[move] + 1, bounds[move + 1]):
            chances[outcome] += chances[outcome - 1]
    return chances


@kernel(name="the tables' batch", allocates=False)
def advance(
    bounds: Array,
    outcomes: Array,
    payments: Array,
    states: Array,
    state_masks: Array,
    n_actions: int,
    max_steps: int,
    final_step: int,
    slots: Array,
    autoreset: bool,
    commands: Array,
    shown: Array,
    _onehot: Array,
    masks: Array,
    rewards: Array,
    flags: Array,
    _info_values: Array,
    start: int,
    stop: int,
) -> int:
    """As a game's `advance`, with each observation's number for its compact form. No move may be unlisted."""
    ended = 0
    for first in range(start, stop, _BLOCK):
        block = range(unsigned(first), unsigned(min(first + _BLOCK, stop)))
        for i in block:
            _fetch(bounds, signed(slots[i].state) * n_actions + commands[i])
        for i in block:
            slot, command = slots[i], commands[i]
            if command == RESET or (autoreset and command >= 0 and (slot.terminated | slot.truncated)):
                move, slot.steps = len(bounds) - 2, 0
            elif command >= 0:
                move = signed(slot.state) * n_actions + command
                slot.steps += 1
            else:
                slot.count = 0
                continue
            slot.first = bounds[unsigned(move)]
            slot.count = bounds[unsigned(move + 1)] - slot.first
            _fetch(outcomes, slot.first)
            _fetch(outcomes, slot.first + slot.count)
        for i in block:
            slot = slots[i]
            if slot.count:
                outcome = outcomes[_draw_outcome(outcomes, slot)]
                slot.state, rewards[i] = outcome.following, payments[outcome.reward, 0]
                _fetch(states, slot.state)
                if payments.shape[1] > 1:
                    rewards[i] += _draw_noise(payments[outcome.reward, 1], payments[outcome.reward, 2], slot)
            elif commands[i] == LOOK:
                rewards[i] = 0
        for i in block:
            if commands[i] == SKIP:
                continue
            slot = slots[i]
            state, is_last = states[slot.state], slot.steps >= final_step
            slot.terminated = state.terminates | is_last
            slot.truncated = state.truncates | ((slot.steps >= max_steps) & (not is_last))
            ended += slot.terminated | slot.truncated
            shown[i, 0] = state.shown
            flags[TERMINATED, i], flags[TRUNCATED, i] = slot.terminated, slot.truncated
            _copy_mask(state_masks, state.mask, masks, i)
    return ended


@inline
def _copy_mask(source: Array, row: int, target: Array, to: int) -> None:
    """The usual widths take two copies of four bytes, which may overlap."""
    width = target.shape[1]
    here, there = signed(row) * width, signed(to) * width
    if 4 <= width <= 8:
        simd.store(target, there, simd.load(source, here, 4))
        simd.store(target, there + width - 4, simd.load(source, here + width - 4, 4))
    else:
        action = 0
        while action < width:
            target[to, unsigned(action)] = source[row, unsigned(action)]
            action += 1


@inline
def _fetch(array: Array, index: int) -> None:
    fetch_soon(array.ctypes.data + unsigned(index) * unsigned(array.itemsize))


@inline
def _uniform(slot: Record) -> float:
    return np.int64(draw(slot) >> np.uint64(11)) * 2.0**-53


@inline
def _draw_outcome(outcomes: Array, slot: Record) -> int:
    """A binary search, in the form that has no branch for the processor to guess."""
    drawn, first, count = draw(slot) >> np.uint64(32), signed(slot.first), signed(slot.count)
    while count > 1:
        half = count >> 1
        first += half * (outcomes[unsigned(first + half - 1)].until <= drawn)
        count -= half
    return unsigned(first)


@inline
def _draw_noise(deviation: float, width: float, slot: Record) -> float:
    normal = math.sqrt(-2 * math.log(1 - _uniform(slot))) * math.cos(2 * math.pi * _uniform(slot))
    return deviation * normal + width * (_uniform(slot) - 0.5)
