import numpy as np
import pytest
from doc_examples import ROOT, blocks, read
from pargym_puzzle8.solver import distances
from playing import make

import pargym


def test_the_known_distances():
    moves = distances().values()
    assert (len(moves), max(moves), sum(moves)) == (181_440, 31, 3_986_672)


def test_one_of_the_two_hardest_boards_takes_31_moves():
    env = make("Puzzle8-v0")
    observation, _ = env.reset(options={"cells": [8, 6, 7, 2, 5, 4, 3, 0, 1]})
    solver, ends = pargym.make_solver("optimal", env), []
    for _ in range(31):
        observation, _, terminated, _, _ = env.step(solver.predict(observation)[0])
        ends.append(terminated)
    assert ends == [False] * 30 + [True]
    assert observation.tolist() == [1, 2, 3, 4, 5, 6, 7, 8, 0]


def test_a_board_that_cannot_be_solved_is_refused():
    swapped = [2, 1, 3, 4, 5, 6, 7, 8, 0]
    with pytest.raises(pargym.UsageError, match="cells must be"):
        make("Puzzle8-v0").reset(options={"cells": swapped})
    with pytest.raises(pargym.UsageError, match="can be solved"):
        pargym.make_solver("optimal", "Puzzle8-v0").predict(np.array(swapped))


def test_the_tutorial_shows_the_examples_own_code():
    source = "".join(path.read_text() for path in (ROOT / "examples/puzzle8/pargym_puzzle8").glob("*.py"))
    source += read("examples/pig.py")
    shown = [block for block in blocks(read("docs/own-game.md"), "python") if "check_game" not in block]
    assert len(shown) >= 6
    assert [block for block in shown if " ".join(block.split()) not in " ".join(source.split())] == []
