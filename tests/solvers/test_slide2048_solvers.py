import itertools

import numpy as np
import plain
import pytest
from playing import positions

from pargym import compare
from pargym.solvers import make_solver


def solver(name, rows=4, cols=4, **settings):
    return make_solver(name, "Slide2048-v0", env_kwargs={"rows": rows, "cols": cols}, **settings)


def exponents(board):
    return [int(np.log2(tile or 1)) for row in board for tile in row]


@pytest.mark.parametrize(("rows", "cols"), list(itertools.product(range(2, 7), repeat=2)))
def test_root_focused_takes_the_lowest_of_the_slides_that_score_most(rows, cols):
    seen = positions("Slide2048-v0", 4, 40, rows=rows, cols=cols)
    if rows * cols >= 16:
        seen[::2] += 12 * (seen[::2] > 0) * (seen[::2] < 6)  # past 32,768
    for position, action in zip(seen, solver("root-focused", rows, cols).predict(seen)[0], strict=True):
        slides = plain.legal_slides(plain.tiles(position, cols))
        assert action == max(slides, key=lambda a: slides[a][1], default=0)


def test_the_known_means_of_the_simple_solvers():
    result = compare("Slide2048-v0", ["random", "root-focused"], episodes=4000, seed=0)
    assert result["random"].mean == pytest.approx(1095, abs=30)
    assert result["random"].lengths.mean() == pytest.approx(118, abs=2.5)
    assert result["root-focused"].mean == pytest.approx(3100, abs=120)


def heuristic(board):
    total = 0
    for line in (*board, *zip(*board, strict=True)):
        ranks = exponents([line])
        runs = [len(list(run)) for _, run in itertools.groupby(rank for rank in ranks if rank)]
        changes = [b**4 - a**4 for a, b in itertools.pairwise(ranks)]
        disorder = min(sum(c for c in changes if c > 0), -sum(c for c in changes if c < 0))
        total += 270 * ranks.count(0) + 700 * sum(run for run in runs if run > 1) - 47 * disorder
        total -= sum(round(11 * rank**3.5) for rank in ranks)
    return total


@pytest.mark.parametrize(
    ("board", "depth"),
    [
        (((2, 4), (0, 8)), 4),
        (((2, 4, 16), (0, 8, 2)), 3),
        (((2, 4), (0, 8), (2, 2), (64, 32)), 2),
        (((2, 4, 8, 16), (32, 64, 128, 256), (2, 4, 2, 0), (4, 2, 8, 0)), 2),
        (((16384, 16384, 8, 16), (32, 64, 128, 256), (2, 4, 2, 8), (4, 2, 8, 4)), 2),
        (((32768, 32768, 65536, 16), (32, 64, 128, 256), (2, 4, 2, 8), (4, 2, 8, 4)), 2),
        (((2, 4, 8, 16, 2, 0), (32, 64, 128, 256, 2, 4)), 2),
        (((2**30, 2**30, 0, 0, 2, 2),) + ((4, 8, 16, 32, 64, 128),) * 5, 1),
    ],
)
def test_expectimax_is_a_plain_search(board, depth):
    expected = np.full(4, -np.inf)
    for action, (after, _) in plain.legal_slides(board).items():
        expected[action] = plain.search(
            after, depth, heuristic, lambda b: heuristic(b) - 1_600_000, rewards=False
        )
    expectimax = solver("expectimax", len(board), len(board[0]), depth=depth)
    assert expectimax.move_values(exponents(board)) == pytest.approx(expected, rel=1e-12)


def test_expectimax_gives_the_same_values_alone_and_in_a_threaded_batch():
    expectimax, seen = solver("expectimax"), positions("Slide2048-v0", 3, 60)
    assert np.array_equal(expectimax.move_values(seen), [expectimax.move_values(one) for one in seen])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("policy", "episodes", "mean"), [("expectimax", 100, 60_000), ("expectimax,depth=3", 30, 110_000)]
)
def test_expectimax_is_as_strong_as_stated(policy, episodes, mean):
    assert compare("Slide2048-v0", [policy], episodes=episodes)[policy].mean >= mean


@pytest.mark.parametrize(
    ("rows", "cols", "known"),
    [
        (2, 2, pytest.approx(66.964149, abs=1e-6)),
        (2, 3, pytest.approx(480.258272, abs=1e-6)),
        (3, 2, pytest.approx(480.258272, abs=1e-6)),
        pytest.param(3, 3, pytest.approx(5468.4868, abs=1e-4), marks=pytest.mark.slow),
    ],
)
def test_the_known_value_of_a_new_game(rows, cols, known):
    optimal, empty = solver("optimal", rows, cols), ((0,) * cols,) * rows
    starts = [(b, p * q) for one, p in plain.with_new_tile(empty) for b, q in plain.with_new_tile(one)]
    assert sum(chance * optimal.action_values(exponents(board)).max() for board, chance in starts) == known


def test_optimal_values_every_board_even_those_that_no_game_reaches():
    optimal = solver("optimal", 2, 2)
    for position in itertools.product(range(6), repeat=4):
        board = plain.tiles(position, 2)
        if sum(map(sum, board)) < 64:
            expected, slides = [plain.best_expected_score(board)] * 4, plain.legal_slides(board)
            for action, (after, score) in slides.items():
                expected[action] = score + sum(
                    p * plain.best_expected_score(b) for b, p in plain.with_new_tile(after)
                )
            assert optimal.action_values(position) == pytest.approx(expected, abs=1e-9)
            assert optimal.predict(position)[0] == max(slides, key=lambda a: round(expected[a], 8), default=0)
