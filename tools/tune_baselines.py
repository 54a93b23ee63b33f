"""Try four settings of each baseline on a quick suite.

Neither the runs' seeds nor the episodes are those of the published results: each policy is measured on the
validation seeds, in the training split. Usage: tune_baselines.py [BASELINE ...]
"""

import sys
from functools import partial
from itertools import product
from pkgutil import resolve_name
from statistics import fmean

import pargym
from pargym.evaluation.benchmarking.baselines import BASELINES

SEED = 100
DISCOUNTS = (0.9, 0.97)

# Each baseline's rates, and the suite that it was first published with. stacked-ppo takes maskable-ppo's.
TRIALS = {
    "ppo": ((0.003, 0.01), "quick-v0"),
    "maskable-ppo": ((0.003, 0.01), "quick-v0"),
    "dqn": ((0.001, 0.003), "quick-v0"),
    "pqn": ((0.001, 0.003), "quick-v1"),
    "q-table": ((0.2, 0.5), "quick-v1"),
}


def main(*names: str) -> None:
    for name in names or TRIALS:
        rates, suite = TRIALS[name]
        for rate, gamma in product(rates, DISCOUNTS):
            method = partial(resolve_name(BASELINES[name]), rate=rate, gamma=gamma)
            runs = pargym.benchmark({"trial": method}, suite=suite, seeds=[SEED]).methods["trial"].runs
            scores = [run.curve[-1][1] for run in runs]
            shown = " ".join(f"{each:5.2f}" for each in scores)
            print(
                f"{name:13} rate {rate:<6} discount {gamma:<5} {shown}  mean {fmean(scores):.2f}", flush=True
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
