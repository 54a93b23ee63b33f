"""Time the README's `train`, `compare` and `watch --record` from an empty cache. It needs Linux or macOS."""

import os
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

COMMANDS = (
    "train Hanoi --out runs/hanoi",
    "compare Hanoi runs/hanoi recursive random",
    "watch BricRobo pretrained maze --explain --record race.gif",
)


def processor_time() -> float:
    return os.times().children_user + os.times().children_system


def main() -> None:
    with TemporaryDirectory() as folder:
        variables = os.environ | {"PARGYM_CACHE_DIR": folder, "NUMBA_CACHE_DIR": folder}
        for command in COMMANDS:
            began, spent = time.monotonic(), processor_time()
            program = [sys.executable, "-m", "pargym", *command.split()]
            subprocess.run(program, cwd=folder, env=variables, check=True, stdout=subprocess.DEVNULL)
            clock, spent = time.monotonic() - began, processor_time() - spent
            print(f"{spent:5.1f} s of processor time, {clock:5.1f} s by the clock: pargym {command}")


if __name__ == "__main__":
    main()
