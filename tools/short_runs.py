"""Print the table of short runs in docs/agents.md: short_runs.py FILE.

Each run's figures are added to the JSON file as it ends, and a run that is there already is not repeated.
"""

import json
import sys
import time
from pathlib import Path
from statistics import fmean
from types import SimpleNamespace
from typing import Any, NamedTuple
from unittest.mock import patch

import gymnasium as gym
import torch

import pargym
from pargym.agents.presets.base import preset_for
from pargym.agents.training.session import brief
from pargym.agents.training.torch_state import Isolated
from pargym.envs.game import Game
from pargym.envs.lookup import make_game
from pargym.evaluation.benchmarking.baselines.sb3 import maskable_ppo

SEEDS = (4, 5, 6)
EPISODES = 1000
FIRST_EPISODE = 1_001_000_000  # as in report_agents.py
COLUMNS = (
    ("train", 33_333),
    ("train", 100_000),
    ("baseline", 100_000),
    ("train", 333_333),
    ("train", 1_000_000),
    ("baseline", 1_000_000),
)


class Row(NamedTuple):
    env: str
    options: dict[str, Any]
    test_options: dict[str, Any]
    columns: tuple[tuple[str, int], ...] = COLUMNS


ROWS = {
    "BricRobo, 2 blocks": Row("BricRobo-v0", {"blocks": 2}, {"split": "test"}, (("train", 100_000),)),
    "Hanoi": Row("Hanoi-v0", {}, {}),
    "BricRobo": Row("BricRobo-v0", {}, {"split": "test"}),
    "Wa-Tor": Row("WaTor-v0", {}, {}),
    "2048": Row("Slide2048-v0", {}, {}),
}


def trained(game: Game, steps: int, seed: int) -> tuple[Any, float]:
    """The agent, and the processor time of the learning alone."""
    spent, learn = [], Isolated.learn

    def timed(*arguments: Any) -> Any:
        began = time.thread_time()
        result = learn(*arguments)
        spent.append(time.thread_time() - began)
        return result

    with patch.object(Isolated, "learn", timed):
        return pargym.train(game, steps=steps, seed=seed), sum(spent)


def baseline(game: Game, steps: int, seed: int) -> Any:
    task: Any = SimpleNamespace(
        steps=steps,
        make=lambda: gym.make(game.id, **game.options()),
        make_vec_env=lambda count: pargym.make_vec_env(game, n_envs=count),
        callback=lambda **_: None,
    )
    return maskable_ppo(task, 1000 * seed)  # it gives its envs consecutive seeds, which runs must not share


def measure(row: Row, method: str, steps: int, seed: int) -> dict[str, float]:
    game = make_game(row.env, preset_for(row.env).options | row.options)
    trained(game, 1, 0)  # imports, compiles and builds the solver's table
    began = time.process_time()
    policy, learning = trained(game, steps, seed) if method == "train" else (baseline(game, steps, seed), 0)
    seconds = time.process_time() - began
    episodes: dict[str, Any] = (
        {"episodes": EPISODES, "seed": FIRST_EPISODE} if game.chance_in_play else {"episodes": "all"}
    )
    policies = {"agent": policy, "random": "random"}
    played: Any = pargym.compare(game.replace(**row.test_options), policies, par="random", **episodes)[
        "agent"
    ]
    return {
        "return": played.mean,
        "success": float(played.successes.mean()),
        "seconds": seconds,
        "learning": learning,
    }


def print_table(results: dict[str, dict[str, float]]) -> None:
    print("| Game | Method | Steps | Each seed | Mean | Success | CPU time | Not learning |")
    print("|---|---|--:|---|--:|--:|--:|--:|")
    for title, row in ROWS.items():
        for method, steps in row.columns:
            runs = [results[f"{title}/{method}/{steps}/{seed}"] for seed in SEEDS]
            mean = {name: fmean(run[name] for run in runs) for name in runs[0]}
            rest = max(1 - run["learning"] / run["seconds"] for run in runs)
            cells = [title, method, f"{steps:,}", "; ".join(brief(run["return"]) for run in runs)]
            cells += [brief(mean["return"]), f"{mean['success']:.1%}", f"{mean['seconds']:.0f} s"]
            print("|", " | ".join(cells), f"| {rest:.0%} |" if method == "train" else "| |")


def main(file: Path) -> None:
    torch.set_num_threads(1)
    file.parent.mkdir(parents=True, exist_ok=True)
    results = json.loads(file.read_text()) if file.exists() else {}
    for method, steps in COLUMNS:
        for seed in SEEDS:
            for title, row in ROWS.items():
                key = f"{title}/{method}/{steps}/{seed}"
                if (method, steps) in row.columns and key not in results:
                    results[key] = measure(row, method, steps, seed)
                    file.write_text(json.dumps(results, indent=1))
                    print(key, results[key], flush=True)
    print_table(results)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
