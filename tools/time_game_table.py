"""Time the table of a registered game with chance: Pig, with up to a million positions."""

import runpy
from functools import partial
from pathlib import Path

from time_tables import timed

import pargym


def main() -> None:
    runpy.run_path(str(Path(__file__).parents[1] / "examples/pig.py"))
    pargym.tabulate("Pig-v0")  # compiles
    for goal in (450, 1420):
        print(timed(f"Pig to {goal}", partial(pargym.tabulate, "Pig-v0", env_kwargs={"goal": goal})))


if __name__ == "__main__":
    main()
