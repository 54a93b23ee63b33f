"""The compiled loop that plays a table. It steps states, and not beliefs, so what is hidden stays hidden."""

import math
from typing import NamedTuple

import numpy as np

from pargym.compiling.decorators import inline, kernel
from pargym.envs.engine import NEVER, RESET, SKIP, TERMINATED, TRUNCATED
from pargym.randomness.streams import draw
from pargym.tabular.model import Model
from pargym.types import Array, Record, unsigned

SLOT = np.dtype(
    [("stream", "u8"), ("steps", "i8"), ("state", "i4"), ("terminated", "?"), ("truncated", "?")], align=True
)

# All that a step reads of a state, or of an outcome, lies together in memory. `until` is the sum of the
# chances of this outcome and of its move's earlier ones.
_STATE = np.dtype([("shown", "i4"), ("terminates", "?"), ("truncates", "?")], align=True)
_OUTCOME = np.dtype([("until", "f8"), ("reward", "f8"), ("following", "i4")], align=True)

# Each stage of a step runs over this many slots at a time, so that their waits for memory overlap.
_BLOCK = 64


class Dynamics(NamedTuple):
    """A model as `advance` reads it. A reset is one more move, the last, whose outcomes are the starts.

    Attributes:
        noise: As in `Outcomes`, and with no rows where there is none.
        masks: Each state's `info["action_mask"]`.
    """

    bounds: Array
    outcomes: Array
    noise: Array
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
        bounds = np.append(given.bounds, given.bounds[-1] + len(starts)).astype(np.int64)
        outcomes = np.zeros(bounds[-1], _OUTCOME)
        outcomes["until"] = _running_sums(bounds, np.concatenate([given.chances, mdp.starts[starts]]))
        outcomes["reward"][: len(given.rewards)] = given.rewards
        outcomes["following"] = np.concatenate([given.following, starts])
        noise = np.empty((0, 2)) if given.noise is None else np.pad(given.noise, ((0, len(starts)), (0, 0)))

        states = np.zeros(len(model.shown), _STATE)
        states["shown"], states["truncates"] = model.shown, given.truncated
        states["terminates"] = mdp.terminal & ~given.truncated
        masks = np.ascontiguousarray(_masks(model), np.int8)
        limits = model.max_steps or NEVER, model.final_step or NEVER
        return cls(bounds, outcomes, noise, states, masks, model.actions.count, *limits)


def _masks(model: Model) -> Array:
    """Compound actions have a mask for each part, unless the env forbids only some of their combinations."""
    actions, legal = model.actions, model.states.legal
    kinds = np.unique(legal, axis=0) if actions.is_compound else ()
    by_parts = all((actions.legal(actions.mask(each)) == each).all() for each in kinds)
    return actions.mask(legal) if by_parts else legal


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
    noise: Array,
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
            slot, command = slots[i], commands[i]
            if command == RESET or (autoreset and command >= 0 and (slot.terminated | slot.truncated)):
                move, slot.steps = len(bounds) - 2, 0
            elif command >= 0:
                move = slot.state * n_actions + command
                slot.steps += 1
            else:
                if command != SKIP:
                    rewards[i] = 0
                continue
            drawn = _draw_outcome(outcomes, bounds[unsigned(move)], bounds[unsigned(move + 1)], slot)
            slot.state, rewards[i] = outcomes[drawn].following, outcomes[drawn].reward
            if len(noise):
                rewards[i] += _draw_noise(noise[drawn, 0], noise[drawn, 1], slot)
        for i in block:
            if commands[i] == SKIP:
                continue
            slot = slots[i]
            here = unsigned(slot.state)
            state, is_last = states[here], slot.steps >= final_step
            slot.terminated = state.terminates | is_last
            slot.truncated = state.truncates | ((slot.steps >= max_steps) & (not is_last))
            ended += slot.terminated | slot.truncated
            shown[i, 0] = state.shown
            flags[TERMINATED, i], flags[TRUNCATED, i] = slot.terminated, slot.truncated
            action = 0
            while action < masks.shape[1]:
                masks[i, unsigned(action)] = state_masks[here, unsigned(action)]
                action += 1
    return ended


@inline
def _uniform(slot: Record) -> float:
    return np.int64(draw(slot) >> np.uint64(11)) * 2.0**-53


@inline
def _draw_outcome(outcomes: Array, first: int, last: int, slot: Record) -> int:
    """A binary search, in the form that has no branch for the processor to guess."""
    drawn, count = _uniform(slot), last - first
    while count > 1:
        half = count >> 1
        first += half * (outcomes[unsigned(first + half - 1)].until <= drawn)
        count -= half
    return unsigned(first)


@inline
def _draw_noise(deviation: float, width: float, slot: Record) -> float:
    normal = math.sqrt(-2 * math.log(1 - _uniform(slot))) * math.cos(2 * math.pi * _uniform(slot))
    return deviation * normal + width * (_uniform(slot) - 0.5)
