"""Give each baseline the same tuning: two learning rates with two discounts, on two seeds of quick-v1.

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

SEEDS = [100, 101]
DISCOUNTS = (0.9, 0.97)
RATES = {
    "ppo": (0.003, 0.01),
    "maskable-ppo": (0.003, 0.01),
    "stacked-ppo": (0.003, 0.01),
    "pqn": (0.003, 0.01),
    "q-table": (0.2, 0.5),
}


def main(*names: str) -> None:
    for name in names or RATES:
        for rate, gamma in product(RATES[name], DISCOUNTS):
            method = partial(resolve_name(BASELINES[name]), rate=rate, gamma=gamma)
            runs = pargym.benchmark({"trial": method}, suite="quick-v1", seeds=SEEDS).methods["trial"].runs
            scores = [run.curve[-1][1] for run in runs]
            shown = " ".join(f"{each:5.2f}" for each in scores)
            print(
                f"{name:13} rate {rate:<6} discount {gamma:<5} {shown}  mean {fmean(scores):.2f}", flush=True
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
