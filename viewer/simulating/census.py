"""A sea's populations tick by tick, and the files that show them."""

import csv
from pathlib import Path

import numpy as np

from pargym.envs.wator import World
from pargym.files import atomic
from pargym.progress import progress


class Census:
    """A running sea. `counts` has a row for the start and one for each tick."""

    def __init__(self, world: World) -> None:
        self.world, self.counts = world, [world.stats()]

    @property
    def ticks(self) -> int:
        return len(self.counts) - 1

    def tick(self) -> None:
        self.world.tick()
        self.counts.append(self.world.stats())

    def run(self, ticks: int) -> None:
        with progress("simulating", ticks) as bar:
            for _ in range(ticks):
                self.tick()
                bar.advance()

    def summary(self) -> str:
        lines = [f"A sea of {self.world.width:,} by {self.world.height:,}, after {self.ticks:,} ticks:"]
        for name, series in zip(("fish", "sharks"), np.transpose(self.counts), strict=False):
            fate = f"from {series.min():,} to {series.max():,}, mean {series.mean():,.0f}"
            if series[-1] == 0:
                fate = f"none since tick {series.argmin():,}, peak {series.max():,}"
            lines.append(f"  {name:<7}{series[-1]:>10,}  ({fate})")
        return "\n".join(lines)

    def save_csv(self, path: Path) -> None:
        with atomic(path) as partial, partial.open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["tick", *self.counts[0]._fields])
            writer.writerows([tick, *row] for tick, row in enumerate(self.counts))
