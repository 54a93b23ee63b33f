"""Every layout that `rules.reset` can draw."""

import math
from itertools import combinations

import numpy as np

from pargym.compiling.decorators import kernel
from pargym.envs.bricrobo import rules
from pargym.envs.bricrobo.rules import ALL, BLACK, NONE, RED, ROVER, YELLOW
from pargym.types import Array, Record

_COLOURS = range(RED, YELLOW + 1)


def count_layouts(config: Record) -> int:
    """About how many there are, in both splits together."""
    circles, blocks = int(config["circles"]), int(config["blocks"])
    off_colour = [np.mean(config["colour"][:circles] != colour) for colour in _COLOURS]
    placings = (circles - 1) * math.perm(circles - 1, blocks)
    return round(placings * sum(map(math.prod, combinations(off_colour, blocks))))


def all_layouts(configs: Array) -> Array:
    config, found = configs[0], []
    for black in set(range(config["circles"])) - {config["entry"]}:
        for colours in combinations(_COLOURS, config["blocks"]):
            layouts = np.zeros((1, config["circles"] + 2), np.uint8)
            layouts[0, [black, ROVER]] = BLACK, config["start"]
            for colour in colours:
                layouts = _with_block(config, layouts, colour)
            found.append(layouts if config["split"] == ALL else layouts[_in_split(configs, layouts)])
    return np.concatenate(found)


def _with_block(config: Record, layouts: Array, colour: int) -> Array:
    """Each layout with one more block, on each free circle of another colour."""
    circles = config["circles"]
    rows, places = np.nonzero((layouts[:, :circles] == NONE) & (config["colour"][:circles] != colour))
    grown = layouts[rows]
    grown[np.arange(len(rows)), places] = colour
    return grown


@kernel
def _in_split(configs: Array, layouts: Array) -> Array:
    chosen = np.empty(len(layouts), np.bool_)
    for i in range(len(layouts)):
        chosen[i] = rules.split_of(configs[0], layouts[i]) == configs[0].split
    return chosen
