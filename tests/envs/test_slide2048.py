import itertools

import numpy as np
import plain
import pytest
from gymnasium.error import ResetNeeded
from hypothesis import assume, given, strategies as st
from playing import make, make_vec, starts
from scipy.stats import binomtest, chisquare

from pargym.envs.batch import Batch
from pargym.envs.slide2048 import slide
from pargym.envs.slide2048.game import PLAIN_ENGINE, Slide2048

SHAPES = list(itertools.product(range(2, 7), repeat=2))
UP, RIGHT, DOWN, LEFT = range(4)


@pytest.mark.parametrize(
    ("line", "slid", "score"),
    [
        ([4, 2, 2, 4], [4, 4, 4, 0], 4),
        ([2, 2, 2, 2], [4, 4, 0, 0], 8),
        ([2, 2, 2, 0], [4, 2, 0, 0], 4),
        ([0, 2, 0, 2], [4, 0, 0, 0], 4),
        ([65536, 0, 65536, 2], [131072, 2, 0, 0], 131072),
    ],
)
def test_known_slides(line, slid, score):
    board, gained = slide([line, [0] * 4], LEFT)
    assert (board[0].tolist(), gained) == (slid, score)


@given(st.sampled_from(SHAPES), st.integers(0, 3), st.data())
def test_slide_is_the_plain_slide(shape, action, data):
    cells = shape[0] * shape[1]
    exponents = data.draw(st.lists(st.sampled_from([0, 0, 1, 2, 15, 16, 37]), min_size=cells, max_size=cells))
    board = plain.tiles(exponents, shape[1])
    after, score = slide(board, action)
    assert (tuple(map(tuple, after.tolist())), score) == plain.slide(board, action)


@pytest.mark.parametrize(("rows", "cols"), SHAPES)
def test_random_play_follows_the_plain_rules(rows, cols):
    env, random = make("Slide2048-v0", rows=rows, cols=cols), np.random.default_rng(0)
    board, total = plain.tiles(env.reset(seed=rows * cols)[0], cols), 0
    for action in random.integers(4, size=300):
        after, score = plain.slide(board, action)
        illegal = after == board
        observation, reward, terminated, _, info = env.step(action)
        board, total = plain.tiles(observation, cols), total + score
        assert board == after if illegal else board in dict(plain.with_new_tile(after))
        assert (reward, info["score"], info["illegal"]) == (score, total, illegal)
        assert info["max_tile"] == max(map(max, board))
        assert terminated == (not plain.legal_slides(board))
        assert np.flatnonzero(info["action_mask"]).tolist() == list(plain.legal_slides(board) or range(4))
        if terminated:
            break


class OnPlainRules(Slide2048):
    engine = PLAIN_ENGINE


@given(
    st.lists(st.sampled_from([0, 0, 0, 1, 1, 2, 3, 13, 14, 14, 15, 16]), min_size=16, max_size=16),
    st.integers(0),
)
def test_the_packed_step_plays_the_same_episodes_as_the_plain_one(exponents, seed):
    board = plain.tiles(exponents, 4)
    assume(plain.legal_slides(board) and sum(map(sum, board)) < 2**18)
    fast, slow = (Batch(game(), 8, autoreset=True) for game in (Slide2048, OnPlainRules))
    for batch in (fast, slow):
        batch.reset(seed % 2**64, {"board": board})
    for actions in np.random.default_rng(seed).integers(4, size=(100, 8)):
        assert all(map(np.array_equal, fast.step(actions), slow.step(actions)))


@pytest.mark.parametrize(("rows", "cols"), list(itertools.product(range(2, 5), repeat=2)))
def test_every_small_board_plays_the_same_episodes_as_on_the_plain_rules(rows, cols):
    fast, slow = (Batch(game(rows=rows, cols=cols), 70, autoreset=True) for game in (Slide2048, OnPlainRules))
    assert all(map(np.array_equal, fast.reset(1), slow.reset(1)))
    for actions in np.random.default_rng(0).integers(4, size=(400, 70)):
        assert all(map(np.array_equal, fast.step(actions), slow.step(actions)))


def test_the_largest_tile_is_made_and_observed():
    env = make("Slide2048-v0")
    assert env.reset(options={"board": [[65536, 65536, 0, 0], *[[0] * 4] * 3]})[1]["score"] == 0
    observation, reward, terminated, _, info = env.step(LEFT)
    assert (observation[0], reward, info["max_tile"]) == (17, 131072, 131072)
    assert observation in env.observation_space
    assert info["is_success"]
    assert not terminated


def test_a_new_game_has_two_tiles():
    boards = starts("Slide2048-v0", 20_000)
    assert ((boards > 0).sum(axis=1) == 2).all()
    assert chisquare((boards > 0).sum(axis=0)).pvalue > 0.001
    assert binomtest(int((boards == 2).sum()), 40_000, 0.1).pvalue > 0.001


@pytest.mark.parametrize("rows", [3, 4])
def test_new_tiles_are_uniform_and_a_tenth_are_fours(rows):
    envs = make_vec("Slide2048-v0", 40_000, rows=rows)
    envs.reset(seed=0, options={"board": [[0, 0, 0, 8], *[[0] * 4] * (rows - 1)]})
    others = envs.step(np.full(40_000, LEFT))[0][:, 1:]
    counts = np.array([(others == 1).sum(axis=0), (others == 2).sum(axis=0)])
    assert (
        chisquare(counts.ravel(), np.repeat([36_000, 4000], others.shape[1]) / others.shape[1]).pvalue > 0.001
    )


def test_only_a_hundred_illegal_moves_in_a_row_truncate():
    env = make("Slide2048-v0")
    env.reset(seed=0, options={"board": [[2, 0, 0, 0], *[[0] * 4] * 3]})
    assert env.max_steps is None
    assert not any(env.step(UP)[3] for _ in range(99))
    while (mask := env.step(int(env.action_masks().argmax()))[4]["action_mask"]).all():
        pass
    assert [env.step(int(mask.argmin()))[3] for _ in range(100)] == [False] * 99 + [True]
    with pytest.raises(ResetNeeded):
        env.step(UP)


@pytest.mark.parametrize(
    ("board", "cause"),
    [
        ([[2, 4], [4, 2]], "legal move"),
        ([[0, 0], [0, 0]], "legal move"),
        ([[32, 32], [0, 0]], "less than 64"),
        ([[3, 0], [0, 0]], "power of two"),
        ([[1, 0], [0, 0]], "power of two"),
        ([[-2, 0], [0, 0]], "power of two"),
        ([[2**70, 0], [0, 0]], "power of two"),
        ([[2, 0], [0]], "2 rows of 2"),
        ([2, 0, 0, 0], "2 rows of 2"),
    ],
)
def test_a_bad_position_is_refused(board, cause):
    with pytest.raises(ValueError, match=cause):
        make("Slide2048-v0", rows=2, cols=2).reset(options={"board": board})


@pytest.mark.parametrize(
    ("board", "action"), [([[2, 0], [0, 0]], 4), ([[2] * 7] * 2, 0), ([2, 2], 0), ([[3, 0]] * 2, 0)]
)
def test_slide_refuses_bad_input(board, action):
    with pytest.raises(ValueError, match="must be"):
        slide(board, action)
