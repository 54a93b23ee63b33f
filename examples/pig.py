"""Solitaire Pig, a dice game: its rules are all that pargym needs to find the best play.

Roll a die as often as you dare. A 1 ends the turn and loses its points, and holding banks them. Reach the
goal in as few turns as you can.
"""

from dataclasses import dataclass

import numpy as np

import pargym
from pargym.authoring import Array, Game, Position, Record, build_engine, inline, random_below

BANK, TURN = range(2)  # the cells
ROLL, HOLD = range(2)  # the actions


@inline
def reset(config: Record, cells: Array, slot: Record) -> None:
    cells[BANK] = cells[TURN] = 0


@inline
def step(config: Record, cells: Array, slot: Record, action: int, legal: bool) -> int:
    if action == ROLL:
        die = random_below(slot, 6) + 1
        cells[TURN] = 0 if die == 1 else cells[TURN] + die
        if die > 1 and cells[BANK] + cells[TURN] < config.goal:
            return 0  # the turn goes on
    cells[BANK], cells[TURN] = min(cells[BANK] + cells[TURN], config.goal), 0
    return -1


@inline
def legal_actions(config: Record, observation: Array) -> int:
    return 0 if observation[BANK] == config.goal else 1 << ROLL | 1 << HOLD


@inline
def update_status(config: Record, cells: Array, slot: Record, info_values: Array) -> None:
    slot.legal = legal_actions(config, cells)
    slot.terminated = slot.success = cells[BANK] == config.goal


@dataclass(frozen=True, kw_only=True)
class Pig(Game):
    """Reach the goal in few turns."""

    goal: int = 100

    cell_type = np.int16
    action_names = ("roll", "hold")
    engine = build_engine(
        "Pig", reset=reset, step=step, update_status=update_status, legal_actions=legal_actions
    )

    @property
    def levels(self) -> Array:
        return np.array([self.goal + 1, self.goal])

    def is_valid(self, position: Position) -> bool:
        bank, turn = position.cells
        return bank + turn < self.goal or turn == 0


pargym.register("Pig-v0", Pig)


def hold_at_20(observation: Array) -> int:
    return HOLD if observation[TURN] >= 20 else ROLL


if __name__ == "__main__":
    table = pargym.tabulate("Pig-v0", env_kwargs={"observation": "compact"})
    print(table.evaluate(hold_at_20))
    table.plot(path="pig.png")
