"""The rules of a sea in which every shark chooses its move. `places` has each one's cell."""

from pargym.compiling.decorators import kernel
from pargym.envs.wator import rules, sea as sea_rules
from pargym.envs.wator.sea import FISH, KIND, SHARK, STAY, WATER
from pargym.types import Array

_kernel = kernel(name="parallel_env", allocates=False)


@_kernel
def reset(configs: Array, sea: Array, owners: Array) -> None:
    rules.fill(configs[0], sea, owners[0])


@_kernel
def sharks_act(configs: Array, sea: Array, order: Array, places: Array, actions: Array, ate: Array) -> None:
    """Carry out actions that were legal as the turn began. A shark whose way has since been taken stays."""
    config = configs[0]
    for i in order:
        here = places[i]
        edge = rules.edge_at(config, here)
        is_open = rules.can_enter(sea[KIND, sea_rules.neighbour(config, here, edge, actions[i])])
        target = sea_rules.neighbour(config, here, edge, actions[i] if is_open else STAY)
        ate[i] = sea_rules.move_shark(config, sea, here, target, SHARK, SHARK, config.shark_max_energy)
        places[i] = target


@_kernel
def remove(configs: Array, sea: Array, places: Array) -> None:
    for here in places:
        sea_rules.put(configs[0], sea, here, WATER)


@_kernel
def fish_act(configs: Array, sea: Array, owners: Array) -> None:
    sea_rules.take_turn(configs[0], sea, owners[0], FISH)


@_kernel
def observe(configs: Array, sea: Array, places: Array, compact: Array) -> None:
    for i in range(len(places)):
        rules.observe_at(configs[0], sea, places[i], compact[i])
