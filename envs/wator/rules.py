"""The env's rules: one shark of the sea is the player."""

from pargym.compiling.decorators import inline
from pargym.envs.wator import sea as sea_rules
from pargym.envs.wator.sea import ACTED, AGE, ENERGY, FISH, KIND, PLAYER, SHARK, STAY, WATER
from pargym.randomness.streams import draw, pick
from pargym.types import Array, Record

ENERGY_LEVELS = 32
AGE_LEVELS = 16
SEEN_ENERGY, SEEN_AGE = -2, -1  # their places in an observation


@inline
def edge_at(config: Record, here: int) -> int:
    return sea_rules.edge_of(config, here % config.width, here // config.width)


@inline
def can_enter(kind: int) -> bool:
    return kind < SHARK


@inline
def legal_at(config: Record, sea: Array, here: int) -> int:
    """The set of actions open to the player in cell `here`."""
    edge, legal = edge_at(config, here), 1 << STAY
    for direction in range(4):
        legal |= can_enter(sea[KIND, sea_rules.neighbour(config, here, edge, direction)]) << direction
    return legal


@inline
def player_acts(
    config: Record, sea: Array, here: int, action: int, young: int, store: int
) -> tuple[int, bool]:
    """Carry out a legal action of the player in cell `here`. Returns its new cell, and whether it ate."""
    target = sea_rules.neighbour(config, here, edge_at(config, here), action)
    return target, sea_rules.move_shark(config, sea, here, target, PLAYER, young, store)


@inline
def observe_at(config: Record, sea: Array, here: int, out: Array) -> None:
    """Write what the player in cell `here` sees."""
    width, radius = config.width, config.view_radius
    side = 2 * radius + 1
    left, y = (here % width - radius) % width, (here // width - radius) % config.height
    for row in range(side):
        x = left
        for col in range(side):
            out[row * side + col] = min(sea[KIND, y * width + x], SHARK)
            x = 0 if x + 1 == width else x + 1
        y = 0 if y + 1 == config.height else y + 1
    out[SEEN_ENERGY] = min(sea[ENERGY, here], ENERGY_LEVELS - 1)
    out[SEEN_AGE] = min(sea[AGE, here], AGE_LEVELS - 1)


@inline
def window_step(config: Record, direction: int) -> int:
    """What to add to an index of the observed window to go one cell that way."""
    side = 2 * config.view_radius + 1
    return (-side, 1, side, -1)[direction]


@inline
def seen_directions(config: Record, observation: Array, kind: int) -> int:
    """The set of directions in which the player sees `kind` beside it."""
    centre, directions = (len(observation) - 2) // 2, 0
    for direction in range(4):
        directions |= (observation[centre + window_step(config, direction)] == kind) << direction
    return directions


@inline
def legal_actions(config: Record, observation: Array) -> int:
    if observation[SEEN_ENERGY] == 0:
        return 0
    return (
        1 << STAY | seen_directions(config, observation, WATER) | seen_directions(config, observation, FISH)
    )


@inline
def fill(config: Record, sea: Array, slot: Record) -> None:
    """Replace the sea with a new one at the env's densities."""
    for here in range(sea.shape[1]):
        sea[KIND, here] = WATER
    sea_rules.populate(config, sea, slot, config.fish, config.sharks, sea.shape[1])


@inline
def reset(config: Record, sea: Array, slot: Record) -> None:
    fill(config, sea, slot)
    slot.player = pick(draw(slot), sea.shape[1])
    sea_rules.put(config, sea, slot.player, PLAYER)


@inline
def step(config: Record, sea: Array, slot: Record, action: int, legal: bool) -> int:
    young = SHARK + ACTED  # it first acts in the next step
    left = slot.player
    slot.player, ate = player_acts(
        config, sea, left, action if legal else STAY, young, config.player_max_energy
    )
    if sea[ENERGY, slot.player] > 0:
        sea_rules.take_turn(config, sea, slot, SHARK)
        sea_rules.take_turn(config, sea, slot, FISH)
    else:
        sea[KIND, left] &= ACTED - 1  # no scan will come to clear its young's mark
    return int(ate)


@inline
def update_status(config: Record, sea: Array, slot: Record, info_values: Array) -> None:
    energy = sea[ENERGY, slot.player]
    slot.legal = legal_at(config, sea, slot.player)
    slot.terminated = energy == 0
    slot.success = energy > 0 and slot.steps >= config.max_steps
    info_values[0], info_values[1] = sea_rules.census(sea)
    info_values[2] = energy


@inline
def observe(config: Record, sea: Array, slot: Record, out: Array) -> None:
    observe_at(config, sea, slot.player, out)
