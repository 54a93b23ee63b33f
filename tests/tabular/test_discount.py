"""A discount, and values in the shape of a learner's Q-table."""

import numpy as np
import pytest
from gymnasium import spaces
from plain_envs import Corridor, Pig, Tiger, corridor, limited, setting

from pargym import UsageError, tabulate


def test_a_discount_takes_the_place_of_the_lakes_step_limit():
    table = tabulate("FrozenLake-v1")
    low, high = (table.evaluate("optimal", gamma=gamma) for gamma in (0.9, 0.99))
    assert (low.mean, high.mean) == pytest.approx((0.068891, 0.542026), abs=1e-6)
    assert "discounted by 0.9, without the step limit of 100" in " ".join(str(low).split())
    assert table.evaluate("optimal").mean == pytest.approx(0.744190, abs=1e-6)


def test_a_games_par_is_the_best_play_for_that_discount():
    table = tabulate("Slide2048-v0", env_kwargs={"rows": 2, "cols": 2})
    assert table.evaluate("optimal", gamma=0.99).mean == pytest.approx(62.461085)
    found, plain = table.evaluate("random", gamma=0.5), table.evaluate("random")
    assert found.mean + found.gap == pytest.approx(table.starts @ table.optimal_q(0.5).max(axis=1))
    assert sum(mistake.loss for mistake in found.mistakes) == pytest.approx(found.gap)
    assert (found.length, found.success) == pytest.approx((plain.length, plain.success))
    stalling = table.evaluate(lambda board: 0, gamma=0.9)
    assert stalling.mean == pytest.approx(table.starts @ table.policy_q(lambda board: 0, 0.9)[:, 0])
    assert sum(mistake.loss for mistake in stalling.mistakes) == pytest.approx(stalling.gap)


@pytest.mark.parametrize("reward", [1, -1])
def test_a_task_that_never_ends_needs_a_discount_or_a_limit(reward):
    env = corridor(slips=lambda env: True, after=setting(reward=lambda env: reward))
    table = tabulate(env)
    found = table.evaluate("optimal", gamma=0.999)
    assert (found.mean, found.length) == (pytest.approx(1000 * reward), np.inf)
    assert tabulate(table, max_steps=7).evaluate("optimal").mean == 7 * reward
    for ask in (lambda: table.evaluate("optimal"), table.plot):
        with pytest.raises(UsageError, match=r"no bound.*gamma=.*max_steps="):
            ask()
    assert table.evaluate("random").gap is None


def test_a_table_that_was_cut_at_its_limit_has_no_discounted_figures():
    with pytest.raises(UsageError, match="cut at its step limit"):
        tabulate(limited(Tiger, 3)).evaluate("random", gamma=0.9)
    with pytest.raises(UsageError, match="from 0 to 1"):
        tabulate(Corridor).evaluate("random", gamma=90)


def test_values_by_observation_are_shaped_as_a_q_table():
    table = tabulate(Pig, env_kwargs={"goal": 5})
    q, by_row = table.optimal_q(0.9, by="observation"), table.optimal_q(0.9)
    assert q.shape == (11, 11, 2)
    assert q[2, 2].tolist() == by_row[table.index([2, 2])].tolist()
    assert (np.isnan(q[0, 1]).all(), q[0, 6].tolist()) == (True, [0, 0])
    assert table.policy_q("random", by="observation")[0, 0].tolist() == table.policy_q("random")[0].tolist()


def test_an_axis_counts_from_its_start_and_a_row_in_play_wins_over_a_final_one():
    class Shifted(Corridor):
        def __init__(self):
            super().__init__()
            self.observation_space = spaces.Discrete(5, start=-2)

        def reset(self, **options):
            return super().reset(**options)[0] - 2, {}

        def step(self, action):
            cell, *rest = super().step(action)
            return cell % 4 - 2, *rest

    q = tabulate(Shifted).optimal_q(by="observation")
    np.testing.assert_allclose(q[:, 1], [-5, -3.75, -2.5, -1.25, np.nan])


def test_values_by_observation_are_refused_where_one_has_several():
    env = corridor(
        begin=setting(far=lambda env: False),
        after=setting(far=lambda env: env.far or env.cell == 3, reward=lambda env: -1 - env.far),
    )
    with pytest.raises(UsageError, match="several rows"):
        tabulate(env).optimal_q(by="observation")


def test_a_plot_with_a_discount_is_not_flat_and_shows_ties():
    table = tabulate("FrozenLake-v1", env_kwargs={"is_slippery": False})
    figure = table.plot(gamma=0.9)
    assert {f"{0.9**5:.3f}", "1.000"} <= {text.get_text().ljust(5, "0") for text in figure.axes[0].texts}
    best = (q := table.optimal_q(0.9)[~table.terminal]) == q.max(axis=1, keepdims=True)
    assert sum(each.N for each in figure.axes[0].collections if hasattr(each, "N")) == best.sum() > len(q)
