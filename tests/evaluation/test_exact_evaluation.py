"""A policy's gap to par, its score and its mistakes, and how they print."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
from doc_examples import blocks, read, run_python
from plain_envs import Corridor, Pig, corridor, limited
from toy_text import TAXI

from pargym import UsageError, tabulate


def total_loss(found):
    losses = [mistake.loss for mistake in found.mistakes]
    assert losses == sorted(losses, reverse=True)
    return sum(losses)


def test_a_loss_is_the_regret_times_the_visits():
    # Going left in cell 2 a quarter of the time happens 1.25 / 3 times, and each costs 1 + 1.25 moves.
    policy = np.array([[0, 1], [0, 1], [0.25, 0.75], [0, 1], [0, 1]])
    table = tabulate(Corridor)
    found, floor = table.evaluate(policy), table.evaluate("random").mean
    [mistake] = found.mistakes
    assert (mistake.observation, mistake.action, mistake.best_action) == (2, 0, 1)
    assert mistake.loss == pytest.approx(found.gap) == pytest.approx(1.25 / 3 * 2.25)
    assert found.score == pytest.approx((found.mean - floor) / (-5 - floor))


def test_stalling_is_not_free_within_a_step_limit():
    table = tabulate("FrozenLake-v1")
    up, best = table.evaluate(lambda state: 3), table.evaluate("optimal")
    assert total_loss(up) == pytest.approx(up.gap) == pytest.approx(0.744190, abs=1e-6)
    assert (best.gap, best.score, best.mistakes) == (0, 1, [])


def test_par_is_not_beaten_within_a_step_limit():
    table = tabulate("FrozenLake-v1", env_kwargs={"map_name": "8x8"})
    assert table.evaluate(np.eye(4)[table.optimal_q(0.99).argmax(axis=1)]).gap > 0


def test_of_equally_good_moves_par_takes_those_that_end_soonest():
    found = tabulate("FrozenLake-v1", env_kwargs={"is_slippery": False}).evaluate("optimal")
    assert (found.mean, found.length) == (1, 6)


def test_with_no_step_limit_never_ending_is_one_more_entry():
    lake = tabulate("FrozenLake-v1", env_kwargs={"max_episode_steps": -1}).evaluate(lambda state: 3)
    assert [(each.action, each.loss) for each in lake.mistakes] == [(None, pytest.approx(14 / 17))]
    cliff = tabulate("CliffWalking-v1").evaluate(lambda state: 3)
    assert [(each.action, each.loss) for each in cliff.mistakes] == [(3, np.inf), (None, np.inf)]
    assert cliff.gap == np.inf
    assert "never finishing" in str(cliff)


def test_there_is_no_score_where_random_has_no_finite_mean():
    def after(env, action):
        env.cell = env.cell if action and env.cell > 0 else -9

    found = tabulate(corridor(after=after, slips=lambda env: False)).evaluate(lambda cell: 1)
    assert (found.gap, found.score) == (0, None)


@pytest.mark.parametrize(
    ("env", "options", "policy"),
    [
        ("Hanoi-v0", {"start": "random"}, "random"),
        ("Hanoi-v0", {"start": "random", "max_steps": 6}, "random"),
        ("Slide2048-v0", {"rows": 2, "cols": 2}, "random"),
        ("Slide2048-v0", {"rows": 2, "cols": 2}, lambda board: 0),
    ],
)
def test_a_games_losses_add_up_to_its_gap(env, options, policy):
    table = tabulate(env, env_kwargs=options)
    found = table.evaluate(policy)
    assert total_loss(found) == pytest.approx(found.gap) == table.evaluate("optimal").mean - found.mean
    assert found.gap > 0


def test_no_mistakes_are_given_where_the_step_limit_lets_a_games_solver_be_beaten():
    found = tabulate("Slide2048-v0", env_kwargs={"rows": 2, "cols": 2, "max_steps": 4}).evaluate("random")
    assert found.mistakes is None
    assert "withheld" in str(found)
    assert "optimal" not in str(found)


def test_a_game_keeps_the_step_limit_that_it_is_given_with():
    assert tabulate(gym.make("Hanoi-v0", max_episode_steps=9)).evaluate("optimal").mean == -9


def test_an_array_may_have_a_row_for_each_state():
    table, policy = tabulate(TAXI), np.random.default_rng(0).dirichlet(np.ones(6), 500)
    assert table.evaluate(policy).mean == table.evaluate(policy[table.observations]).mean
    with pytest.raises(UsageError, match=r"\(404, 6\) or \(500, 6\)"):
        table.evaluate(policy[:450])
    with pytest.raises(UsageError, match="greedy"):
        table.evaluate(policy - 1)


def test_as_many_rows_as_states_are_not_mistaken_for_them():
    class Exit(Corridor):
        """It never shows cell 4, and shows cell 0 both in play and at the end."""

        def step(self, action):
            cell, *rest = super().step(action)
            return cell % 4, *rest

    assert tabulate(limited(Exit, 99)).evaluate(np.eye(2)[[1, 1, 1, 1, 0]]).mean == pytest.approx(-5)


def test_an_evaluation_prints_its_figures_and_names_its_mistakes():
    found = tabulate(type("<b>Pig", (Pig,), {}), env_kwargs={"goal": 30}).evaluate(
        lambda seen: int(seen[1] >= 6)
    )
    text, page, worst = str(found), found._repr_html_(), found.mistakes[0]
    assert all(part in text for part in ("<b>Pig", f"{found.mean:.4f}", f"{found.gap:.4f}"))
    assert f"{worst.observation.tolist()} hold roll {worst.loss:.4f}" in " ".join(text.split())
    assert "<table>" in page
    assert "<b>" not in page
    assert str(pickle.loads(pickle.dumps(found))) == text


def test_the_guide_prints_what_it_shows(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = run_python(guide := read("docs/own-env.md"))["table"]
    assert blocks(guide, "text")[0] in capsys.readouterr().out
    assert (tmp_path / "pig-learnt.png").exists()
    roll, hold = table.optimal_q()[~table.terminal].T
    assert (hold < roll).all()
