"""BricRobo's step with no branch, and its circles as sets of bits. It plays the plain rules' episodes.

A learner's actions look random to the processor, which loses more on a wrong guess than a step costs.
"""

import numpy as np

from pargym.compiling import simd
from pargym.compiling.bits import count_bits
from pargym.compiling.decorators import inline
from pargym.envs.bricrobo.rules import BLACK, BONUS, LOAD, NONE, NOWHERE, ROVER, SET_DOWN
from pargym.types import Array, Record, signed, unsigned

_LANES = 16  # no field has fewer circles


def tables(links: Array) -> dict[str, Array]:
    """The fields of the config that only this file reads.

    `link_bits` is `links` with each circle as a set of one, and any other node as the empty set. `exits` is
    [whether all blocks are delivered, node] -> the set of directions in which there is somewhere to go.
    """
    circles, goal = len(links) - 2, len(links) - 1
    leads_on = np.array([(links != NOWHERE) & (links != goal), links != NOWHERE])
    return {
        "link_bits": np.where((links != NOWHERE) & (links < circles), 1 << links.astype(np.int64) % 64, 0),
        "exits": leads_on @ (1 << np.arange(4)),
    }


@inline
def step(config: Record, position: Array, _slot: Record, action: int, legal: bool) -> int:
    rover, load = position[ROVER], position[LOAD]
    drives, sets_down = legal & (action != SET_DOWN), legal & (action == SET_DOWN)
    node = unsigned(rover + drives * (config.links[rover, unsigned(action & 3)] - rover))
    found, colour = position[node], config.colour[node]
    lifts = drives & (signed(node) < config.circles) & (found != NONE)
    passed = sets_down * load - lifts * found  # from the rover to the circle
    position[node] = found + passed
    position[ROVER], position[LOAD] = node, load - passed
    arrives = drives & (signed(node) == config.goal)
    return BONUS * (arrives + (sets_down & (load == colour)) - (lifts & (found == colour))) - 1


@inline
def _survey(config: Record, position: Array, first: int, loaded: bool) -> tuple[int, int]:
    """Among sixteen circles, those that the rover cannot enter, and those whose block is delivered."""
    blocks = simd.load(position, first, _LANES)
    closed = simd.to_bits(blocks >= BLACK - loaded * (BLACK - 1))
    return closed << first, simd.to_bits(blocks == simd.load(config.colour, first, _LANES)) << first


@inline
def update_status(config: Record, position: Array, slot: Record, info_values: Array) -> None:
    rover, loaded = position[ROVER], position[LOAD] != NONE
    first = config.circles - _LANES
    closed, delivered = _survey(config, position, first, loaded)
    while first > 0:
        first = max(first - _LANES, 0)
        more_closed, more_delivered = _survey(config, position, first, loaded)
        closed, delivered = closed | more_closed, delivered | more_delivered

    done = count_bits(delivered)
    is_open = simd.load(config.link_bits, 4 * rover, 4) & closed == 0
    legal = simd.to_bits(is_open) & config.exits[unsigned(done == config.blocks), rover]
    slot.legal = legal | (loaded & (rover < config.circles)) << SET_DOWN
    slot.terminated = slot.success = rover == config.goal
    info_values[0] = done
