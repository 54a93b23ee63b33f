"""One tick of Wa-Tor's sea."""

import random
from collections.abc import Callable
from dataclasses import dataclass

Cell = tuple[int, int]  # (row, column)


@dataclass
class Creature:
    kind: str  # "fish" or "shark"
    age: int = 0
    energy: int = 0


@dataclass
class Sea:
    width: int
    height: int
    creatures: dict[Cell, Creature]
    fish_breed_time: int = 3
    shark_breed_time: int = 8
    shark_initial_energy: int = 5
    energy_from_fish: int = 3
    shark_max_energy: int | None = 5
    choose: Callable[[list[Cell]], Cell] = random.choice

    def tick(self) -> None:
        """Each list is made before its creatures move, so that none acts twice and no newborn acts."""
        for cell in self.cells_of("fish"):
            self.fish_acts(cell)
        for cell in self.cells_of("shark"):
            self.shark_acts(cell)

    def fish_acts(self, cell: Cell) -> None:
        target = self.choose(self.beside(cell, "water") or [cell])
        self.move(cell, target, self.fish_breed_time, Creature("fish"))

    def shark_acts(self, cell: Cell) -> None:
        if self.creatures[cell].energy == 0:
            del self.creatures[cell]
        else:
            target = self.choose(self.beside(cell, "fish") or self.beside(cell, "water") or [cell])
            self.shark_moves(cell, target, self.shark_max_energy)

    def shark_moves(self, cell: Cell, target: Cell, max_energy: int | None) -> None:
        shark = self.creatures[cell]
        if self.kind_at(target) == "fish":
            fed = shark.energy + self.energy_from_fish
            shark.energy = max(shark.energy, min(fed, max_energy or fed))  # a meal never costs energy
        else:
            shark.energy -= 1
        self.move(cell, target, self.shark_breed_time, Creature("shark", energy=self.shark_initial_energy))

    def move(self, cell: Cell, target: Cell, breed_time: int, newborn: Creature) -> None:
        creature = self.creatures.pop(cell)
        self.creatures[target] = creature  # a fish that was there is eaten
        creature.age += 1
        if target != cell and creature.age >= breed_time:
            creature.age = 0
            self.creatures[cell] = newborn

    def beside(self, cell: Cell, kind: str) -> list[Cell]:
        """The neighbours that hold `kind`: up, right, down and left. The edges wrap around."""
        row, col = cell
        around = [(row - 1, col), (row, col + 1), (row + 1, col), (row, col - 1)]
        wrapped = [(r % self.height, c % self.width) for r, c in around]
        return [near for near in wrapped if self.kind_at(near) == kind]

    def cells_of(self, kind: str) -> list[Cell]:
        """Row by row."""
        return sorted(cell for cell in self.creatures if self.kind_at(cell) == kind)

    def kind_at(self, cell: Cell) -> str:
        return self.creatures[cell].kind if cell in self.creatures else "water"
