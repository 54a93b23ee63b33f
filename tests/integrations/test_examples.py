"""The examples that train, each cut short."""

import re

import numpy as np
import pytest
from doc_examples import load_example, run_example

import pargym


def test_tree_search_beats_the_greedy_solver():
    search = load_example("tree_search_2048.py")["TreeSearch"](waves=1)
    result = pargym.compare(
        "Slide2048-v0", [search, "root-focused"], episodes=3, env_kwargs={"observation": "compact"}
    )
    assert result["tree search"].mean > 2 * result["root-focused"].mean


def test_every_move_of_hanoi_is_one_line_of_the_triangle():
    place, table = load_example("unseen_positions.py")["place"], pargym.tabulate("Hanoi-v0")
    points = np.array([place(pegs) for pegs in table.observations])
    before, after = sum(table.transitions).nonzero()
    assert np.linalg.norm(points[before] - points[after], axis=1) == pytest.approx((before != after) * 1.0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("textbook.py", [], r"\[\[22\.  24\.4 22\.  19\.4 17\.5\]"),
        ("critic_error.py", ["--steps", 2000], r"PPO, seed 3: error [-+]\d"),
        ("unseen_positions.py", ["--steps", 4000], r"a best move in \d+ of \d+"),
        ("dagger.py", ["--rounds", 2], r"DAgger \(imitation\) +-?\d"),
        ("regret_curriculum.py", ["--steps", 8000], r"curriculum +-?\d"),
        ("grid_transfer.py", ["--steps", 8000], r"BBBBYYYY(.|\n)*network +-?\d"),
        ("hanoi_pixels.py", ["--steps", 512], r"MaskablePPO +-\d"),
        ("optuna_pruning.py", ["--trials", 8, "--steps", 65_536], "[1-6] of 8 trials were pruned"),
    ],
)
def test_an_example_runs_to_its_result(name, arguments, expected, tmp_path):
    assert re.search(expected, run_example(name, *arguments, folder=tmp_path))
