import itertools
import pickle

import numpy as np
import plain
import pytest

from pargym import compare, load_agent, train
from pargym.agents.ntuple.agent import NTupleAgent
from pargym.agents.ntuple.tuples import default_tile_levels, default_tuples
from pargym.envs.lookup import make_game
from pargym.solvers.slide2048.ntuple import make_network, weight_count

SMALL = {"rows": 2, "cols": 3}


def learn(out, steps, options=SMALL, **more):
    hyperparams = {"validations": 1, "validation_episodes": 2} | more.pop("hyperparams", {})
    return train(
        "Slide2048-v0",
        algo="ntuple",
        steps=steps,
        out=out,
        env_kwargs=options,
        hyperparams=hyperparams,
        **more,
    )


def last_weights(run):
    return np.load(max(run.glob("checkpoints/*"), key=lambda path: int(path.name)) / "weights.npy")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ntuple")
    learn(folder, 4_000_000)
    return folder


def test_it_learns_a_small_board_nearly_to_the_exact_value(run):
    result = compare("Slide2048-v0", {"agent": run, "par": "optimal"}, episodes=500, seed=0, env_kwargs=SMALL)
    assert result["agent"].regrets.mean() < 0.05 * 480.258272


def test_weights_are_mapped_and_search_is_a_setting(run):
    agent = load_agent(run, depth=2)
    assert isinstance(agent._network.weights, np.memmap)
    board = [1, 2, 0, 0, 1, 3]
    assert np.array_equal(
        pickle.loads(pickle.dumps(agent)).preferences(board)[1], agent.preferences(board)[1]
    )
    assert not np.array_equal(load_agent(run).preferences(board)[1], agent.preferences(board)[1])
    result = compare(
        "Slide2048-v0", {"a": f"{run},depth=2", "b": agent, "r": "random"}, episodes=3, env_kwargs=SMALL
    )
    assert np.array_equal(result["a"].returns, result["b"].returns)


@pytest.mark.parametrize("depth", [0, 1, 2])
@pytest.mark.parametrize(
    "board",
    [
        ((2, 4, 16), (0, 8, 2)),
        ((2, 4, 8, 16), (32, 64, 128, 256), (2, 4, 2, 2), (4, 2, 8, 4)),
        ((32768, 32768, 65536, 16), (32, 64, 128, 256), (2, 4, 2, 8), (4, 2, 8, 4)),
    ],
)
def test_values_are_a_plain_search_over_a_plain_sum_of_weights(board, depth):
    game = make_game("Slide2048-v0", {"rows": len(board), "cols": len(board[0])})
    tuples, levels = [[0, 1, 2], [4, 1]], 16
    weights = np.random.default_rng(0).random(weight_count(tuples, levels), np.float32) * 100

    def value(after):
        grid = np.minimum(np.log2(np.maximum(after, 1)).astype(int), 15)
        images = [grid, grid[::-1], grid[:, ::-1], grid[::-1, ::-1]]
        images = [
            image.ravel() for image in images + [image.T for image in images] * (len(grid) == len(grid.T))
        ]
        return sum(
            float(weights[c[0] + 16 * c[1] + 256 * c[2]]) + float(weights[4096 + c[4] + 16 * c[1]])
            for c in images
        )

    expected = np.full(4, -np.inf)
    for action, (after, score) in plain.legal_slides(board).items():
        expected[action] = score + plain.search(after, depth, value, lambda b: 0, rewards=True)
    agent = NTupleAgent(game, make_network(game, tuples, levels, weights), depth)
    assert agent.preferences(game.exponents(board))[1] == pytest.approx(expected)


def test_one_thread_repeats_exactly_and_resuming_goes_on(tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        learn(tmp_path / name, 200_000, seed=seed)
    before = last_weights(tmp_path / "a")
    assert np.array_equal(before, last_weights(tmp_path / "b"))
    assert not np.array_equal(before, last_weights(tmp_path / "c"))
    learn(tmp_path / "a", 202_001, seed=1, resume=True, threads=2)
    assert 0 < np.abs(last_weights(tmp_path / "a") - before).max() < 0.05 * np.ptp(before)


def test_it_learns_on_a_board_too_large_to_pack(tmp_path):
    options = {"rows": 2, "cols": 5}
    result = compare(
        "Slide2048-v0",
        {"a": learn(tmp_path, 300_000, options), "b": "root-focused"},
        episodes=30,
        env_kwargs=options,
    )
    assert result["a"].mean > 2 * result["b"].mean


@pytest.mark.parametrize(("rows", "cols"), list(itertools.product(range(2, 7), repeat=2)))
def test_every_size_has_tuples_that_see_the_whole_board_and_fit_in_memory(rows, cols):
    game = make_game("Slide2048-v0", {"rows": rows, "cols": cols})
    seen = np.isin(np.arange(game.size), np.concatenate(default_tuples(game))).reshape(rows, cols)
    seen = seen | seen.T if rows == cols else seen
    assert (seen | seen[::-1] | seen[:, ::-1] | seen[::-1, ::-1]).all()
    assert 12 * weight_count(default_tuples(game), default_tile_levels(game)) < 10**9


@pytest.mark.parametrize(
    ("tuples", "cause"),
    [([[0, 6]], "0 to 5"), ([[0, 0]], "different"), ([0, 1], "lists"), ([[*range(6)]] * 2, "limit")],
)
def test_bad_tuples_are_refused_before_a_folder_is_made(tmp_path, tuples, cause):
    with pytest.raises(ValueError, match=cause):
        learn(tmp_path / "run", 10, hyperparams={"tuples": tuples, "tile_levels": 32})
    assert not (tmp_path / "run").exists()


def test_only_2048_has_it():
    with pytest.raises(ValueError, match="only Slide2048-v0"):
        train("Hanoi-v0", algo="ntuple")
