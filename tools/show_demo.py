"""Race a run's agent against the recursive solver on Hanoi: in a window, or as a GIF with no display."""

import sys
from pathlib import Path

from pargym import watch
from pargym.envs.drawing import has_display

if __name__ == "__main__":
    run = Path(sys.argv[1])
    record = None if has_display() else run / "race.gif"
    if path := watch("Hanoi-v0", {"agent": run, "recursive": "recursive"}, record=record):
        print(f"There is no display, so the race is in {path}")
