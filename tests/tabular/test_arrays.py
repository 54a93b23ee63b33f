"""Tables from arrays, against the textbook and against a plain solution of random MDPs."""

import json

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings, strategies
from scipy import sparse
from textbook import car_rental, gridworld
from toy_text import TAXI

from pargym import Table, UsageError, tabulate


def test_the_textbooks_grid_has_its_known_values():
    table = Table.from_arrays(*gridworld(), starts=1)
    means = [table.evaluate(policy, gamma=0.9).mean for policy in ("optimal", "random")]
    assert means == pytest.approx([24.419428, 8.789292], abs=1e-6)


def test_the_car_rental_has_its_known_values():
    transitions, rewards, legal = car_rental()
    q = Table.from_arrays(transitions, rewards, legal=legal).optimal_q(0.9)
    values = np.where(legal, q, -np.inf).max(axis=1).reshape(21, 21).diagonal()[::10]
    assert values == pytest.approx([421.414063, 574.948324, 636.989607], abs=1e-6)


def random_mdp(seed):
    """(S, A, S) transitions and rewards. State 0 is final, and every move may lead there."""
    rng = np.random.default_rng(seed)
    size, width = rng.integers([5, 1], [9, 4])
    weights = rng.integers(1, 4, (size, width, size)) * (rng.random((size, width, size)) < 0.4)
    weights[..., 0] += 1
    transitions, rewards = (
        weights / weights.sum(axis=2, keepdims=True),
        rng.normal(size=weights.shape).round(1),
    )
    transitions[0], rewards[0] = np.eye(size)[0], 0
    legal = rng.random((size, width)) < 0.7
    legal[:, -1] = True
    return transitions, rewards, legal, np.r_[0, rng.dirichlet(np.ones(size - 1))]


def iterated(transitions, rewards, gamma, steps, choose):
    values = np.zeros(len(rewards))
    for _ in range(steps):
        values = choose((transitions * (rewards + gamma * values)).sum(axis=2))
    return values


@settings(max_examples=25)
@given(
    seed=strategies.integers(0, 10**6),
    gamma=strategies.sampled_from([0, 0.5, 0.97, 1]),
    limit=strategies.sampled_from([None, 1, 4]),
)
def test_figures_agree_with_a_plain_solution(seed, gamma, limit, tmp_path_factory):
    transitions, rewards, legal, starts = random_mdp(seed)
    policy = legal * np.random.default_rng(seed).random(legal.shape)
    policy /= policy.sum(axis=1, keepdims=True)
    steps = limit if limit and gamma == 1 else 700
    best = iterated(transitions, rewards, gamma, steps, lambda q: np.where(legal, q, -np.inf).max(axis=1))
    own = iterated(transitions, rewards, gamma, steps, lambda q: (policy * q).sum(axis=1))
    moves = np.broadcast_to((np.arange(len(starts)) > 0)[:, None, None], rewards.shape)
    length = iterated(transitions, moves, 1, steps, lambda q: (policy * q).sum(axis=1))

    table = Table.from_arrays(transitions, rewards, starts=starts, legal=legal, max_steps=limit)
    table.save(path := tmp_path_factory.getbasetemp() / "random.npz")
    again = Table.from_arrays(*table.to_arrays(), starts=starts, max_steps=limit)
    for each in (table, Table.load(path), again):
        found = each.evaluate(policy, gamma=gamma)
        assert (found.mean, found.gap, found.length) == pytest.approx(
            (starts @ own, starts @ (best - own), starts @ length), abs=1e-8
        )
        assert sum(mistake.loss for mistake in found.mistakes) == pytest.approx(found.gap, abs=1e-8)
        assert found.visits @ (policy * each.rewards).sum(axis=1) == pytest.approx(found.mean, abs=1e-8)
        assert each.evaluate("optimal", gamma=gamma).mean == pytest.approx(starts @ best, abs=1e-8)
    if steps != limit:
        np.testing.assert_allclose((policy * table.policy_q(policy, gamma)).sum(axis=1), own, atol=1e-8)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(20))
def test_pymdptoolbox_takes_the_arrays_and_agrees(seed):
    toolbox = pytest.importorskip("mdptoolbox.mdp")
    transitions, rewards, legal, _ = random_mdp(seed)
    table = Table.from_arrays(transitions, rewards, legal=legal)
    (solver := toolbox.PolicyIteration(*table.to_arrays(), 0.9)).run()
    np.testing.assert_allclose(
        np.where(legal, table.optimal_q(0.9), -np.inf).max(axis=1), solver.V, atol=1e-8
    )


def as_p(transitions, rewards):
    return {
        s: {
            a: [(p, t, rewards[s, a, t], t == 0) for t, p in enumerate(row.tolist())]
            for a, row in enumerate(own)
        }
        for s, own in enumerate(transitions)
    }


@pytest.mark.parametrize(
    "form",
    [
        lambda t, r: (t.swapaxes(0, 1), r.swapaxes(0, 1)),
        lambda t, r: (t.tolist(), r.tolist()),
        lambda t, r: (t.astype(np.float32), (t * r).sum(axis=2).tolist()),
        lambda t, r: (list(t.swapaxes(0, 1)), list(r.swapaxes(0, 1))),
        lambda t, r: [list(map(sparse.csr_matrix, each.swapaxes(0, 1))) for each in (t, r)],
        lambda t, r: (tuple(map(sparse.coo_array, t.swapaxes(0, 1))), (t * r).sum(axis=2)),
        lambda t, r: (as_p(t, r),),
        lambda t, r: (json.loads(json.dumps(as_p(t, r))),),
        lambda t, r: ([list(own.values()) for own in as_p(t, r).values()],),
    ],
)
def test_every_form_gives_the_same_table(form):
    transitions, rewards, _, _ = random_mdp(3)
    table = Table.from_arrays(*form(transitions, rewards))
    assert table.terminal.tolist() == [True] + [False] * (len(table) - 1)
    assert table.starts[1:] == pytest.approx(1 / (len(table) - 1))
    np.testing.assert_allclose(table.rewards, (transitions * rewards).sum(axis=2), atol=1e-6)
    for action, matrix in enumerate(table.transitions):
        np.testing.assert_allclose(matrix.toarray()[1:], transitions[1:, action], atol=1e-6)


def test_done_ends_that_one_transition():
    taxi = gym.make(TAXI).unwrapped
    table = Table.from_arrays(taxi.P, starts=taxi.initial_state_distrib)
    found = table.evaluate("optimal")
    assert (len(table), table.terminal.any(), found.visits.shape) == (500, False, (500,))
    assert found.mean == pytest.approx(7.93) == table.starts @ table.optimal_q().max(axis=1)
    transitions, rewards = table.to_arrays()
    again = Table.from_arrays(transitions, rewards, starts=np.pad(table.starts, (0, len(rewards) - 500)))
    assert again.evaluate("optimal").mean == pytest.approx(7.93)


STAY, GO = np.eye(3), np.eye(3)[[1, 2, 2]]
PAYS = np.array([[0, 1], [0, 2], [0, 0]])


def changed(array, index, value):
    (array := array.astype(float))[index] = value
    return array


def test_a_final_state_or_an_illegal_action_may_have_a_row_of_zeros():
    legal, rewards = [[0, 1], [1, 1], [1, 1]], changed(PAYS, (0, 0), -np.inf)
    for terminal in ([2], {2}, [0, 0, 1], np.array([False, False, True])):
        table = Table.from_arrays(
            [changed(STAY, [0, 2], 0), changed(GO, 2, 0)], rewards, legal=legal, terminal=terminal
        )
        assert table.evaluate("optimal").mean == 2.5
    with pytest.raises(UsageError, match="masked action"):
        table.evaluate(lambda state: 0)


@pytest.mark.parametrize(
    ("arrays", "options", "cause"),
    [
        (([STAY, changed(GO, (1, 2), 0.9)], PAYS), {}, "action 1 in state 1 sum to 0.9"),
        (([STAY, changed(GO, 0, 0)], PAYS), {}, "action 1 in state 0 sum to 0.*legal="),
        (
            ([changed(STAY, (1, 0), np.nan), GO], PAYS),
            {},
            "action 0 in state 1 has a probability that is NaN",
        ),
        (([STAY, changed(GO, 0, [-1, 1, 1])], PAYS), {}, "action 1 in state 0 has a probability below 0"),
        (([STAY, GO], changed(PAYS, (1, 1), np.nan)), {}, "reward of action 1 in state 1"),
        (([STAY, GO], PAYS.T), {}, r"here \(3, 2\).*got \(2, 3\)"),
        (([STAY, GO], [STAY] * 3), {}, "3 actions"),
        (([STAY, GO],), {}, "give rewards"),
        (([STAY, GO[:2]], PAYS), {}, r"action 1 has the shape \(2, 3\)"),
        ((np.array([STAY, GO, GO]), PAYS), {}, r"could be \(A, S, S\) or \(S, A, S\)"),
        (([STAY.tolist()] * 3, PAYS), {}, "could be"),
        ((STAY, PAYS), {}, r"got the shape \(3, 3\)"),
        (([[[1], [0, 1]]], PAYS), {}, "differ in length"),
        (("mdp.csv", PAYS), {}, "a list of A matrices"),
        (([STAY, GO], PAYS.astype(str)), {}, "made of numbers"),
        (([STAY, GO], PAYS), {"starts": [0.5, 0.4, 0]}, "sum to 1"),
        (([STAY, GO], PAYS), {"starts": 2}, "state 2 is final"),
        (([STAY, GO], PAYS), {"terminal": [3]}, "from 0 to 2"),
        (
            ([STAY, GO], PAYS),
            {"terminal": [2], "legal": [[0, 0], [1, 1], [1, 1]]},
            "state 0 has no legal action",
        ),
        (([STAY, GO], PAYS), {"legal": [1, 1]}, "shape"),
        (([STAY, GO], PAYS), {"max_steps": 0}, "at least 1"),
        (([STAY, STAY], 0 * PAYS), {}, "every state is final"),
        (({0: {0: [(1.0, 0, 1, False)]}}, PAYS), {}, "leave rewards out"),
        (({1: {0: [(1.0, 1, 1, False)]}},), {}, "no state 0"),
        (({0: {0: [(1.0, 4, 1, False)]}},), {}, r"P\[0\]\[0\].*from 0 to 0"),
        (({0: {0: [(1.0, 0, 1)]}},), {}, r"P\[0\]\[0\] must be a list of"),
        (({"a": {0: []}},), {}, "each key of P"),
    ],
)
def test_bad_arrays_are_refused_with_the_state_and_action(arrays, options, cause):
    with pytest.raises(UsageError, match=cause):
        Table.from_arrays(*arrays, **options)


def test_to_arrays_has_rows_that_sum_to_1():
    table = tabulate("FrozenLake-v1")
    transitions, rewards = table.to_arrays()
    assert all(abs(matrix.sum(axis=1) - 1).max() < 1e-15 and matrix[5, 5] == 1 for matrix in transitions)
    np.testing.assert_allclose(Table.from_arrays(transitions, rewards).optimal_q(0.9), table.optimal_q(0.9))
