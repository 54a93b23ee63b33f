import gymnasium as gym
import numpy as np
import pytest
from toy_text import TAXI

import pargym
from pargym import Policy, UsageError, compare, tabulate

BOARD_2X2, BOARD_2X3 = {"rows": 2, "cols": 2}, {"rows": 2, "cols": 3}


@pytest.mark.parametrize(
    ("env", "options", "positions"),
    [
        ("Hanoi-v0", {}, 81),
        ("BricRobo-v0", {"blocks": 1}, 15_585),
        ("BricRobo-v0", {"blocks": 2}, 343_980),
        ("Slide2048-v0", BOARD_2X2, 662),
        ("Slide2048-v0", BOARD_2X3, 85_844),
        ("Puzzle8-v0", {}, 181_440),
    ],
)
def test_every_position_is_listed_with_the_exact_solvers_values(env, options, positions):
    table = tabulate(env, env_kwargs=options)
    assert len(table) == positions
    assert table.starts.sum() == pytest.approx(1)
    for matrix in table.transitions:
        np.testing.assert_allclose(matrix.sum(axis=1), ~table.terminal)
    playing = ~table.terminal
    expected = pargym.make_solver("optimal", env, env_kwargs=options).action_values(
        table.observations[playing]
    )
    np.testing.assert_allclose(table.optimal_q()[playing], expected, rtol=1e-6)


@pytest.mark.parametrize(("disks", "moves"), [(2, 64 / 3), (3, 1274 / 9), (4, 21760 / 27)])
def test_a_random_walk_in_hanoi_takes_the_known_time(disks, moves):
    table = tabulate("Hanoi-v0", env_kwargs={"disks": disks})
    start = table.starts.argmax()
    assert table.policy_q("random")[start][table.legal[start]].mean() == pytest.approx(-moves)


def test_the_step_limit_counts_in_evaluate():
    found = tabulate("Hanoi-v0").evaluate("random")
    assert (found.mean, found.success) == pytest.approx((-125.733644, 0.063707), abs=1e-6)
    assert found.visits.sum() == pytest.approx(found.length) == -found.mean


@pytest.mark.parametrize(
    ("options", "known"),
    [(BOARD_2X2, (19.656540, 26.793028, 62.461085)), (BOARD_2X3, (61.168880, 81.799223, 358.699595))],
)
def test_small_2048_has_its_known_means(options, known):
    table = tabulate("Slide2048-v0", env_kwargs=options)
    best = table.starts @ table.optimal_q(0.99).max(axis=1)
    assert (table.evaluate("random").mean, table.evaluate("root-focused").mean, best) == pytest.approx(
        known, abs=1e-5
    )


@pytest.mark.parametrize(
    ("env", "best"), [("FrozenLake-v1", 14 / 17), (TAXI, 7.93), ("CliffWalking-v1", -13)]
)
def test_toy_text_has_its_known_optimum_and_optimal_reaches_it(env, best):
    table = tabulate(env)
    assert table.starts @ table.optimal_q().max(axis=1) == pytest.approx(best)
    # A best-valued move may go round for ever in FrozenLake, and then nothing would be won.
    assert table.starts @ table.policy_q("optimal").max(axis=1) == pytest.approx(best)


def test_optimal_is_par_in_toy_text_with_regrets():
    result = compare("FrozenLake-v1", episodes=400)
    exact = tabulate("FrozenLake-v1").evaluate("optimal").mean
    assert result.par == "optimal"
    assert exact > 0.7
    assert result["optimal"].interval[0] < exact < result["optimal"].interval[1]
    assert result["optimal"].regrets.max() == pytest.approx(0, abs=1e-6)
    assert result["random"].regrets.mean() > 0.5


def test_evaluate_agrees_with_playing_every_start():
    options = {"blocks": 2, "split": "test"}
    found = tabulate("BricRobo-v0", env_kwargs=options).evaluate("maze")
    played = compare("BricRobo-v0", ["maze"], episodes="all", env_kwargs=options)["maze"]
    expected = played.mean, played.successes.mean(), played.lengths.mean()
    assert (found.mean, found.success, found.length) == pytest.approx(expected, rel=1e-12)


def test_a_sampling_agent_is_evaluated_by_its_probabilities():
    options, policy = {"start": "random"}, Policy("pretrained", deterministic=False)
    table = tabulate("Hanoi-v0", env_kwargs=options)
    low, high = compare("Hanoi-v0", {"p": policy, "o": "optimal"}, episodes=2000, env_kwargs=options)[
        "p"
    ].interval
    chances = pargym.load_agent("pretrained", env="Hanoi-v0").preferences(table.observations)[1]
    assert low < table.evaluate(policy).mean == pytest.approx(table.evaluate(chances).mean, rel=1e-5)
    assert table.evaluate(policy).mean < high


def test_a_policy_that_would_pay_for_ever_is_worth_minus_infinity():
    table = tabulate("Hanoi-v0", env_kwargs={"disks": 1})
    start = table.index([0])
    assert table.policy_q(lambda _: 0)[start, :2].tolist() == [-np.inf, -1]
    assert table.policy_q(lambda _: 0, 0.5)[start, :2] == pytest.approx([-2, -1])


def test_index_takes_either_encoding_and_a_batch():
    table, (seen, _) = tabulate("Hanoi-v0"), gym.make_vec("Hanoi-v0", 5, start="random").reset(seed=0)
    compact = seen.reshape(5, 4, 3).argmax(axis=2)
    assert np.array_equal(table.observations[table.index(seen)], compact)
    assert table.index(compact[2]) == table.index(seen)[2]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: tabulate("WaTor-v0"), "WaTor"),
        (lambda: tabulate("Slide2048-v0"), "5,000,000"),
        (lambda: tabulate("Hanoi-v0").evaluate(np.ones((81, 6))), "sum to 1"),
        (lambda: tabulate("Hanoi-v0").evaluate(Policy(lambda _: 0, frame_stack=2)), "earlier frames"),
        (lambda: tabulate("Slide2048-v0", env_kwargs=BOARD_2X2).index([5, 5, 5, 5]), "cannot reach"),
    ],
)
def test_what_has_no_true_answer_is_refused(call, cause):
    with pytest.raises(UsageError, match=cause):
        call()
