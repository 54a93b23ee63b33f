"""A sea in which every shark chooses its move, as arrays with a row for each shark."""

from typing import NamedTuple

import numpy as np

from pargym.envs.game import Snapshot
from pargym.envs.wator import parallel_rules as rules
from pargym.envs.wator.game import WaTor
from pargym.envs.wator.sea import ENERGY, FISH, KIND, SHARK, STAY
from pargym.randomness import streams
from pargym.types import Array


class SharkOutcomes(NamedTuple):
    """One step's results: a row for each shark that acted, and then one for each that was born."""

    numbers: Array
    compact: Array
    energies: Array  # 0 for the starved
    ate: Array
    illegal: Array
    blocked: Array


class ParallelSea:
    """`numbers` are the living sharks', in the order of their births. None is used twice in an episode."""

    size = 1  # the renderer takes this for a batch of one

    def __init__(self, game: WaTor) -> None:
        self.game = game
        self.cells = np.zeros(game.cell_shape, game.cell_type)
        self.numbers = np.zeros(0, np.int64)
        self.steps = self.numbers_used = 0
        self._places = np.zeros(0, np.int64)
        self._masks = np.zeros((0, game.n_actions), np.bool_)
        self._owner = streams.entropy(1).view([("stream", "u8")])

    def reset(self, seed: int | None, cells: Array | None) -> SharkOutcomes:
        if seed is not None:
            self._owner["stream"] = streams.hashed(seed)
        if cells is None:
            rules.reset(self.game.config, self.cells, self._owner)
        else:
            self.cells = cells
        self._places = np.flatnonzero(self.cells[KIND] == SHARK)
        self.steps = self.numbers_used = 0
        self.numbers = self._new_numbers(len(self._places))
        compact = self._observe(self._places)
        self._masks = self.game.masks(compact)
        nobody = np.zeros(len(self.numbers), np.bool_)
        return SharkOutcomes(self.numbers, compact, self.cells[ENERGY, self._places], nobody, nobody, nobody)

    def step(self, actions: Array) -> SharkOutcomes:
        """The sharks act row by row, the starved leave the sea, and the fish act."""
        config, before = self.game.config, self._places
        illegal = ~self._masks[np.arange(len(actions)), actions]
        actions = np.where(illegal, STAY, actions)
        after, ate = before.copy(), np.empty(len(actions), np.bool_)
        rules.sharks_act(config, self.cells, np.argsort(before), after, actions, ate)
        moved = after != before
        young = before[moved & (self.cells[KIND, before] == SHARK)]  # no legal move leads to those cells

        places = np.concatenate([after, young])
        numbers = np.concatenate([self.numbers, self._new_numbers(len(young))])
        energies = self.cells[ENERGY, places]
        alive = energies > 0
        compact = np.empty((len(places), len(self.game.levels)), np.int64)
        compact[~alive] = self._observe(places[~alive])
        rules.remove(config, self.cells, places[~alive])
        rules.fish_act(config, self.cells, self._owner)
        compact[alive] = self._observe(places[alive])

        self.steps += 1
        self.numbers, self._places = numbers[alive], places[alive]
        self._masks = self.game.masks(compact[alive])
        events = np.pad([ate, illegal, ~moved & (actions != STAY)], [(0, 0), (0, len(young))])
        return SharkOutcomes(numbers, compact, energies, *events)

    def census(self) -> dict[str, int]:
        return {"fish": int(np.count_nonzero(self.cells[KIND] == FISH)), "sharks": len(self.numbers)}

    def snapshot(self, index: int) -> Snapshot:
        extinct, out_of_steps = not len(self.numbers), self.steps == self.game.max_steps
        return Snapshot(
            game=self.game,
            cells=self.cells.copy(),
            scalars={},
            compact=self._observe(self._places),
            info=self.census() | {"is_success": out_of_steps and not extinct},
            steps=self.steps,
            terminated=extinct,
            truncated=out_of_steps and not extinct,
        )

    def _new_numbers(self, count: int) -> Array:
        self.numbers_used += count
        return np.arange(self.numbers_used - count, self.numbers_used)

    def _observe(self, places: Array) -> Array:
        compact = np.empty((len(places), len(self.game.levels)), np.int64)
        rules.observe(self.game.config, self.cells, places, compact)
        return compact
