"""Train the network of the solver `learned`, and shrink it to the file that ships.

Usage: ship_learned.py RUN_FOLDER

One thread and a fixed seed give the same weights every time. An interrupted run goes on where it was,
with other games from there on.
"""

import sys
from pathlib import Path

import numpy as np

import pargym
from pargym.agents.storage.checkpoints import NTUPLE_WEIGHTS
from pargym.agents.training.ntuple_algorithm import ERRORS
from pargym.solvers.slide2048.shipped import FILE, TUPLES, save_weights

STEPS = 450_000_000
KEPT = 6_100_000  # weights, of 67 million


def shrink(checkpoint: Path, target: Path, kept: int = KEPT) -> None:
    """Keep the weights that learning corrected most, which are those that play meets most."""
    weights = np.load(checkpoint / NTUPLE_WEIGHTS)
    corrections = np.load(checkpoint / ERRORS)[:, 1]
    weights[corrections < np.partition(corrections, -kept)[-kept]] = 0
    save_weights(target, weights)


def main(run: str) -> None:
    hyperparams = {"tuples": TUPLES, "validations": 1, "validation_episodes": 20}
    pargym.train(
        "Slide2048-v0", algo="ntuple", steps=STEPS, seed=1, hyperparams=hyperparams, out=run, resume=True
    )
    (errors,) = Path(run).rglob(ERRORS)
    shrink(errors.parent, FILE)
    print(f"Wrote {FILE}, of {FILE.stat().st_size:,} bytes")


if __name__ == "__main__":
    main(*sys.argv[1:])
