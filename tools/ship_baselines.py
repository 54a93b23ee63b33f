"""TaskRun the baselines on standard-v0, and write the results that ship.

Usage: ship_baselines.py OUT_FOLDER JOBS
"""

import sys
from dataclasses import replace

import pargym
from pargym.evaluation.benchmarking.baselines import BASELINES
from pargym.evaluation.benchmarking.formats import PUBLISHED_FILE
from pargym.evaluation.benchmarking.runs import Method

SEEDS = 5


def main(out: str, jobs: str) -> None:
    report = pargym.benchmark(
        list(BASELINES), suite="standard-v0", seeds=SEEDS, out=out, resume=True, jobs=int(jobs)
    )
    if report.failures:
        sys.exit(str(report))
    # The trained policies stay in the folder, so the results must not name them.
    methods = {
        name: Method([replace(run, policy=None) for run in method.runs], published=True)
        for name, method in report.methods.items()
        if name in BASELINES
    }
    print(shipped := replace(report, methods=methods))
    shipped.save(PUBLISHED_FILE)


if __name__ == "__main__":
    main(*sys.argv[1:])
