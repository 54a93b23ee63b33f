"""Run the baselines on standard-v1, and write the results that ship, with their picture.

Usage: ship_baselines.py OUT_FOLDER JOBS [BASELINE ...]
Baselines that are not named keep their published results.
"""

import sys
from dataclasses import replace
from pathlib import Path

import pargym
from pargym.evaluation.benchmarking.runs import Method
from pargym.evaluation.benchmarking.suites import DATA

NAMES = ["ppo", "maskable-ppo", "stacked-ppo", "pqn", "q-table"]
SEEDS = 5


def main(out: str, jobs: str, *names: str) -> None:
    report = pargym.benchmark(
        names or NAMES, suite="standard-v1", seeds=SEEDS, out=out, resume=True, jobs=int(jobs)
    )
    if report.failures:
        sys.exit(str(report))
    # The trained policies stay in the folder, so the results must not name them.
    runs = {name: [replace(run, policy=None) for run in report.methods[name].runs] for name in NAMES}
    print(shipped := replace(report, methods={name: Method(runs[name], published=True) for name in NAMES}))
    shipped.save(DATA / "baselines-v1.json")
    shipped.save(Path(__file__).parents[1] / "docs/images/baselines.png")


if __name__ == "__main__":
    main(*sys.argv[1:])
