"""A user's game with only what a game must have, and an option that breaks it in one way or another."""

from dataclasses import dataclass

import numpy as np

from pargym.authoring import ExactSolver, Game, Solver, Starts, build_engine, inline, random_below

END = 5
PAST_THE_END, NO_MOVE, OTHER_MASK, KEEPS_A_CELL, BEGINS_ENDED, OUT_OF_BOUNDS, DRAWS = range(1, 8)


@inline
def reset(config, cells, slot):
    cells[0] = END if config.fault == BEGINS_ENDED else random_below(slot, 2)
    if config.fault != KEEPS_A_CELL:
        cells[1] = 0


@inline
def step(config, cells, slot, action, legal):
    if config.fault == DRAWS:
        random_below(slot, 2)
    if config.fault == OUT_OF_BOUNDS:
        return cells[2]
    if legal and (action or cells[0]):
        cells[0] += (3 if config.fault == PAST_THE_END else 1) if action else -1
        cells[1] = 1
    return -1


@inline
def legal_actions(config, observation):
    return 0 if observation[0] >= END else 0b10 | (observation[0] > 0)


@inline
def update_status(config, cells, slot, info_values):
    slot.legal = (
        0 if config.fault == NO_MOVE else 0b11 if config.fault == OTHER_MASK else legal_actions(config, cells)
    )
    slot.terminated = slot.success = cells[0] >= END


RULES = {"reset": reset, "step": step, "update_status": update_status, "legal_actions": legal_actions}


@dataclass(frozen=True, kw_only=True)
class Corridor(Game):
    fault: int = 0

    engine = build_engine("Corridor", **RULES)
    levels = np.array([END + 1, 2])
    action_names = ("back", "on")

    def is_valid(self, position):
        return position.cells[0] <= END and position.cells[1] <= 1


class Listed(Corridor):
    chance_in_play = False

    def starts(self):
        return Starts(np.array([[0, 0], [1, 0]]), np.array([0.5, 0.5]))


class Onward(Solver):
    name = "onward"

    def choose(self, compact, noise):
        return np.ones(len(compact), np.int64)


class Exact(ExactSolver):
    name = "exact"

    def values(self, compact):
        place = compact[:, :1]
        return np.where(place == END, 0.0, -1 - END + np.maximum(place + np.array([-1, 1]), 0))
