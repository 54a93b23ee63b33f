"""Print the two tables of docs/table-as-env.md: table_envs.py [speed] [training]."""

import runpy
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any

import gymnasium as gym
import numpy as np
from scipy import sparse

import pargym

ENVS, ROUNDS, STEPS_A_ROUND = 4096, 9, 300
SEEDS = (1, 2, 3)  # The preset was tuned on seeds from 100 up.
PIG = runpy.run_path(str(Path(__file__).parents[1] / "tests/support/plain_envs.py"))["Pig"]
TRAINED = {
    "Taxi-v4": "Taxi-v4",
    "FrozenLake-v1": "FrozenLake-v1",
    "Pig": PIG,
    "CliffWalking-v1": "CliffWalking-v1",
}


def table_of(following: Any) -> Any:
    """From (A, S, 3) states, each with a third of the chance. Episodes begin anywhere, and last 200 steps."""
    size = following.shape[1]
    parts = ((np.full(3 * size, 1 / 3), each.ravel(), np.arange(0, 3 * size + 1, 3)) for each in following)
    moves = [sparse.csr_array(each, shape=(size, size)) for each in parts]
    return pargym.Table.from_arrays(moves, np.full((size, len(moves)), -1), max_steps=200)


def slippery_grid(rows: int, columns: int) -> Any:
    """A move goes ahead or to either side, as in FrozenLake."""
    y, x = np.divmod(np.arange(rows * columns), columns)
    ways = ((0, 1), (1, 0), (0, -1), (-1, 0))
    ahead = np.array(
        [(y + dy).clip(0, rows - 1) * columns + (x + dx).clip(0, columns - 1) for dy, dx in ways]
    )
    return table_of(np.stack([np.roll(ahead, turn, axis=0) for turn in (-1, 0, 1)], axis=-1))


def steps_a_second(envs: Any, actions: list[Any]) -> float:
    started = time.process_time()
    for step in range(STEPS_A_ROUND):
        envs.step(actions[step % len(actions)])
    return STEPS_A_ROUND * envs.num_envs / (time.process_time() - started)


def time_batches() -> None:
    rainy: Any = {"is_rainy": True}
    anywhere = np.random.default_rng(0).integers(100_000, size=(4, 100_000, 3))
    batches = {
        "CartPole": gym.make_vec("CartPole-v1", ENVS),
        "Rainy Taxi": pargym.tabulate("Taxi-v4", env_kwargs=rainy).make_vec(ENVS),
        "A slippery grid of 100,000 states": slippery_grid(250, 400).make_vec(ENVS),
        "100,000 states that lead anywhere": table_of(anywhere).make_vec(ENVS),
        "Rainy Taxi itself, 16 envs in `gym.make_vec`": gym.make_vec("Taxi-v4", 16, **rainy),
    }
    actions = {}
    for name, envs in batches.items():
        envs.reset(seed=0)
        envs.action_space.seed(0)
        actions[name] = [envs.action_space.sample() for _ in range(50)]
    rounds = [{name: steps_a_second(batches[name], actions[name]) for name in batches} for _ in range(ROUNDS)]
    print("| Batch | Million steps a second | Against CartPole |\n|---|--:|--:|")
    for name in batches:
        ratios = [each[name] / each["CartPole"] for each in rounds]
        speed = median(each[name] for each in rounds) / 1e6
        print(f"| {name} | {speed:.3g} | {median(ratios):.3g} ({min(ratios):.2g}-{max(ratios):.2g}) |")


def measure_training() -> None:
    print("| Env | Steps | Processor time | Worst score | Worst gap | The same at the last step |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, env in TRAINED.items():
        table, grades, lasts, seconds = pargym.tabulate(env), list[Any](), [], []
        for seed in SEEDS:
            points: list[Any] = []
            started = time.process_time()
            agent = pargym.train(env, seed=seed, on_validation=points.append)
            seconds.append(time.process_time() - started)
            grades.append(table.evaluate(agent))
            lasts.append(points[-1])
        cost = f"{lasts[0].step / 1e6:.1f}M | {max(seconds):.0f} s"
        worst = f"{min(each.score for each in grades):.4f} | {max(each.gap for each in grades):.4f}"
        print(f"| {name} | {cost} | {worst} | {max(each.regret for each in lasts):.4f} |", flush=True)


if __name__ == "__main__":
    parts = {"speed": time_batches, "training": measure_training}
    for part in sys.argv[1:] or parts:
        parts[part]()
