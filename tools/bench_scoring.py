"""Time the final score of a function, with regrets, as a multiple of a bare Gymnasium loop's time."""

import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from pargym.evaluation.benchmarking.scoring import Problem
from pargym.evaluation.benchmarking.suites import published_task, task_names

REPEATS = 5
ENTRIES = 10_000


def first_legal() -> Any:
    return lambda seen, info: int(info["action_mask"].argmax())


def q_table(actions: int) -> Any:
    """It adds a default entry for each new position, which must be dropped after each episode."""
    table = defaultdict[Any, Any](
        partial(np.zeros, actions), {key: np.zeros(actions) for key in range(ENTRIES)}
    )
    return lambda seen, info: int(np.where(info["action_mask"], table[seen.tobytes()], -np.inf).argmax())


def bare_loop(env: gym.Env[Any, Any], seeds: list[int], policy: Any) -> None:
    for seed in seeds:
        (seen, info), is_over = env.reset(seed=seed), False
        while not is_over:
            seen, _, terminated, truncated, info = env.step(policy(seen, info))
            is_over = terminated or truncated


def seconds(work: Callable[[Any], object], policy: Any) -> float:
    started = time.process_time()
    work(policy)
    return time.process_time() - started


def main() -> None:
    print("| Task | First legal action | Q-table |\n|---|--:|--:|")
    for name in task_names("quick-v1"):
        spec = published_task(name)
        final = Problem.of(spec).final
        env: Any = gym.make(spec.env, observation="compact", **(spec.env_kwargs | spec.test_kwargs))
        loops = partial(final.evaluate, observation="compact"), partial(bare_loop, env, final.seeds.tolist())
        ratios = []
        for make in (first_legal, partial(q_table, env.action_space.n)):
            scoring, bare = np.min(
                [[seconds(loop, make()) for loop in loops] for _ in range(REPEATS)], axis=0
            )
            ratios.append(f"{scoring / bare:.2f}")
        print(f"| `{name}` | {' | '.join(ratios)} |", flush=True)


if __name__ == "__main__":
    main()
