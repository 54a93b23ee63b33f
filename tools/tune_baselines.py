"""Try four settings of each baseline on the tasks of quick-v0.

Neither the runs' seeds nor the episodes are those of the published results: each policy is measured on the
validation seeds, in the training split.
"""

import tempfile
from contextlib import closing
from itertools import product
from pathlib import Path
from statistics import fmean

import pargym
from pargym.evaluation.benchmarking.baselines import BASELINES
from pargym.evaluation.benchmarking.budget import Budget
from pargym.evaluation.benchmarking.suites import MeasuredTask, suite_tasks
from pargym.evaluation.benchmarking.task import Task

SEED = 100
RATES = {"ppo": (0.003, 0.01), "maskable-ppo": (0.003, 0.01), "dqn": (0.001, 0.003)}
DISCOUNTS = (0.9, 0.97)


def score(name: str, spec: MeasuredTask, rate: float, gamma: float) -> float:
    with tempfile.TemporaryDirectory() as folder, closing(Budget(spec.steps, Path(folder))) as budget:
        model = BASELINES[name](Task(spec, SEED, budget), SEED, rate, gamma)
    return pargym.Tracker(spec.env, env_kwargs=spec.env_kwargs).record(model, spec.steps).score or 0.0


def main() -> None:
    for name, rates in RATES.items():
        for rate, gamma in product(rates, DISCOUNTS):
            scores = [score(name, spec, rate, gamma) for spec in suite_tasks("quick-v0")]
            shown = " ".join(f"{each:5.2f}" for each in scores)
            print(
                f"{name:13} rate {rate:<6} discount {gamma:<5} {shown}  mean {fmean(scores):.2f}", flush=True
            )


if __name__ == "__main__":
    main()
