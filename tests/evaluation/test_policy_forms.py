"""Policies as people keep them. Each form is held against a plain function, or a return worked out here."""

import json
import pickle
from collections import defaultdict

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from toy_text import TAXI

import pargym
from pargym import Policy, UsageError, compare, greedy, tabulate


class Frame:
    """The members of a pandas DataFrame that tell it from an array."""

    def __init__(self, rows):
        self.rows, self.index, self.columns = rows, list(rows), list(next(iter(rows.values())))

    def to_dict(self, orient):
        assert orient == "index"
        return self.rows


class Encoding(torch.nn.Linear):
    def forward(self, states):
        return super().forward(torch.nn.functional.one_hot(states.long(), self.in_features).float())


def linear(kind, values):
    layer = kind(*values.shape, bias=False)
    layer.weight.data = torch.tensor(values.T, dtype=torch.float32)
    return layer


class Quiz(gym.Env):
    """It shows three numbers in turn. Each pays 1 for its own column of the actions, and a fourth ends it."""

    def __init__(self, start=0, size=4, actions=None, skipped=0):
        self.first, self.observation_space = start + skipped, spaces.Discrete(size, start=start)
        self.action_space = spaces.Discrete(4) if actions is None else actions
        self.answers = (
            [self.action_space.start + k for k in range(3)]
            if self.action_space.shape == ()
            else [(1, 0), (0, 1), (1, 1)]
        )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.asked = 0
        return self.first, {}

    def step(self, action):
        reward = float(np.array_equal(action, self.answers[self.asked]))
        self.asked += 1
        return self.first + self.asked, reward, self.asked == 3, False, {}


class Hint(gym.Env):
    """It shows which door pays, then a blank, and only then asks for the door."""

    observation_space, action_space = spaces.Discrete(3), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.door, self.is_asking = int(self.np_random.integers(2)), False
        return self.door, {}

    def step(self, action):
        ends, self.is_asking = self.is_asking, True
        return 2, float(ends and action == self.door), ends, False, {}


class Gate(gym.Env):
    """Of its four moves, the second alone has action 0 masked."""

    observation_space, action_space = spaces.Discrete(5), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = 0
        return 0, {"action_mask": self.action_masks()}

    def step(self, action):
        self.cell += 1
        return self.cell, float(action), self.cell == 4, False, {"action_mask": self.action_masks()}

    def action_masks(self):
        return np.array([self.cell != 1, 1], np.int8)


def means(env, policy):
    """In the env's table, and in episodes of the env with no table."""
    return tabulate(env).evaluate(policy).mean, compare(env, {"it": policy}, episodes=4)["it"].mean


@pytest.fixture(scope="module")
def taxi():
    return tabulate(TAXI, max_steps=30)


@pytest.fixture(scope="module")
def lake():
    return tabulate("FrozenLake-v1")


@pytest.mark.parametrize(
    "form",
    [
        "array",
        "dict",
        "dicts",
        "pairs",
        "json",
        "frame",
        "tensor",
        "function",
        "embedding",
        "one-hot",
        "encodes",
    ],
)
def test_greedy_takes_the_best_legal_action_in_every_form(taxi, form):
    values = np.random.default_rng(0).integers(3, size=(500, 6)).astype(float)  # with many ties
    network = torch.nn.Sequential(
        torch.nn.Embedding.from_pretrained(torch.tensor(values)), torch.nn.Dropout()
    )
    given = {
        "array": values,
        "dict": defaultdict(list, enumerate(values)),
        "dicts": {state: dict(enumerate(row)) for state, row in enumerate(values)},
        "pairs": dict(np.ndenumerate(values)),
        "json": json.loads(json.dumps(dict(enumerate(values.tolist())))),
        "frame": Frame({state: dict(enumerate(values[state])) for state in reversed(range(500))}),
        "one-hot": linear(torch.nn.Linear, values),
        "encodes": linear(Encoding, values),
        "tensor": torch.tensor(values, requires_grad=True),
        "function": lambda states: values[states],
        "embedding": network,
    }[form]

    def plain(state, info):
        return max(np.flatnonzero(info["action_mask"]), key=lambda action: values[state, action])

    result = compare(taxi, {"a": greedy(given), "b": plain, "r": "random"}, episodes=3)
    assert result["a"].regrets.tolist() == result["b"].regrets.tolist()
    assert greedy(given).predict(7)[0] == values[7].argmax()
    assert greedy(given).predict(np.array([7, 9]))[0].tolist() == values[[7, 9]].argmax(axis=1).tolist()
    assert network.training


def test_greedy_finds_tuples_and_adds_nothing_to_a_defaultdict():
    values = defaultdict(lambda: np.zeros(2))
    values.update({(total, card, ace): [0, 1] for total in range(17) for card in range(11) for ace in (0, 1)})
    size = len(values)
    result = compare("Blackjack-v1", {"a": greedy(values), "b": lambda seen: int(seen[0] < 17)}, episodes=40)
    assert result["a"].lengths.tolist() == result["b"].lengths.tolist()
    assert len(values) == size


@pytest.mark.parametrize("observation", ["compact", "onehot"])
def test_greedy_plays_a_games_table_in_the_form_of_its_keys(observation):
    table, env = pargym.tabulate("Hanoi-v0"), gym.make("Hanoi-v0").unwrapped
    keys = map(tuple, env.game.encode(np.array(table.observations), observation))
    assert (
        compare("Hanoi-v0", [greedy(dict(zip(keys, table.optimal_q(), strict=True)))])["greedy"].mean == -15
    )


@pytest.mark.parametrize(
    ("env", "policy", "advice"),
    [
        ("FrozenLake-v1", np.zeros((16, 4)), "greedy"),
        ("FrozenLake-v1", {0: [0, 1, 0, 0]}, "greedy"),
        ("FrozenLake-v1", {"mine": {0: [0, 1, 0, 0]}}, "greedy"),
        ("CartPole-v1", torch.nn.Linear(4, 2), "greedy"),
        ("FrozenLake-v1", lambda state: np.zeros(4), "greedy"),
        ("FrozenLake-v1", greedy(np.zeros((16, 3))), r"\(16, 3\), and this env needs \(16, 4\)"),
        ("FrozenLake-v1", greedy(np.zeros((1, 4))), "outside the shape"),
        ("FrozenLake-v1", greedy(np.full((16, 4), np.nan)), "not a number"),
        ("FrozenLake-v1", greedy({(0, 1): [0, 1, 0, 0]}), "none of the keys"),
        ("FrozenLake-v1", greedy({16: [0, 1, 0, 0]}), "none of the keys"),
        ("FrozenLake-v1", greedy({0: 1}), r"Policy\(actions\)"),
        ("FrozenLake-v1", greedy({(0, 4): 1.0}), "not different actions"),
        ("FrozenLake-v1", greedy({(0, 0): -1.0}), "defaultdict"),
        ("FrozenLake-v1", greedy({0: [0, 1, 0]}), "4 numbers"),
        ("FrozenLake-v1", greedy(np.zeros((64, 4))), r"\(64, 4\), and this env needs \(16, 4\)"),
        ("FrozenLake-v1", greedy(np.zeros((15, 4))), "15 is outside"),
        ("FrozenLake-v1", {0: 1}, r"Policy\(actions\)"),
        ("FrozenLake-v1", {"0": 1}, r"Policy\(actions\)"),
        ("FrozenLake-v1", [1] * 16, r"Policy\(actions\)"),
        ("FrozenLake-v1", Policy({(0, 1): 0.5}), "pairs.*greedy"),
        ("FrozenLake-v1", Policy({1: 1}), "no action for the observation 0"),
        ("FrozenLake-v1", Policy({0: 1.0}), "not an action"),
        ("FrozenLake-v1", Policy(np.full(16, 4)), "not an action"),
        ("FrozenLake-v1", Policy(np.zeros(16)), "astype"),
        ("FrozenLake-v1", Policy(np.zeros((16, 4), int)), "greedy"),
        ("Pendulum-v1", greedy(np.zeros((3, 3))), "finitely many actions"),
        ("FrozenLake-v1", greedy({"0": [0, 1, 0, 0], 0: [1, 0, 0, 0]}), "twice"),
        ("CartPole-v1", greedy({(0, 0, 0, 0): [0, 1]}), "give greedy a function"),
    ],
)
def test_values_that_cannot_be_played_say_why(env, policy, advice):
    with pytest.raises(UsageError, match=advice):
        compare(env, policy, episodes=5)


@pytest.mark.parametrize(
    "write",
    [str, lambda key: str(list(key)), lambda key: str(np.array(key)), lambda key: repr(tuple(np.array(key)))],
)
def test_keys_may_be_text(write):
    rows = {
        (total, card, ace): [total > 16, 0.5]
        for total in range(32)
        for card in range(11)
        for ace in (False, True)
    }
    pairs = {str((key, action)): row[action] for key, row in rows.items() for action in (0, 1)}
    policies = {
        "rows": greedy({write(key): row for key, row in rows.items()} | {"terminal": [0, 0]}),
        "pairs": greedy(pairs),
        "actions": Policy({write(key): int(key[0] < 17) for key in rows}),
        "plain": lambda seen: int(seen[0] < 17),
    }
    result = compare("Blackjack-v1", policies, episodes=20)
    assert len({tuple(result[name].lengths) for name in policies}) == 1


def test_a_missing_pair_has_the_dicts_default():
    known = {(0, 0): -1.0, (1, 0): -1.0, (1, 2): -1.0, (2, 2): -1.0}
    assert means(Quiz(), greedy(defaultdict(float, known))) == (1, 1)  # It plays 1, 1 and 0.
    assert means(Quiz(), greedy(defaultdict(lambda: -5, known))) == (2, 2)  # It plays 0, 0 and 2.
    assert means(Quiz(), greedy({(1, 1): 1.0, (2, 2): 1.0})) == (3, 3)


def test_a_frames_columns_go_by_their_labels():
    rows = {state: {str(action): float(action == state) for action in (3, 2, 1, 0)} for state in range(3)}
    assert means(Quiz(), greedy(Frame(rows))) == (3, 3)
    words = {state: dict(zip("wxyz", np.eye(4)[state], strict=True)) for state in range(3)}
    assert means(Quiz(), greedy(Frame(words))) == (3, 3)


def test_an_axis_counts_from_its_start_or_from_zero():
    env, right = Quiz(start=2, actions=spaces.Discrete(4, start=1)), np.eye(4)
    for values in (
        right,
        np.pad(right, ((2, 0), (0, 0))),
        np.pad(right, ((2, 0), (1, 0)), constant_values=9),
    ):
        assert means(env, greedy(values)) == (3, 3)
    assert means(env, Policy(np.array([1, 2, 3, -1]))) == means(env, Policy([0, 0, 1, 2, 3, 0])) == (3, 3)
    assert means(env, greedy(tabulate(env).optimal_q(by="observation"))) == (3, 3)
    for size in (3, 5, 7):
        with pytest.raises(UsageError, match=rf"\({size}, 4\), and this env needs \(4, 4\)"):
            tabulate(env).evaluate(greedy(np.zeros((size, 4))))


def test_observations_below_zero_need_a_dict():
    with pytest.raises(UsageError, match="give a dict"):
        tabulate(Quiz(start=-1)).evaluate(greedy(np.eye(4)))
    assert means(Quiz(start=-1), greedy(dict(enumerate(np.eye(4), -1)))) == (3, 3)


def test_a_shorter_array_must_hold_every_observation():
    assert means(Quiz(size=9), greedy(np.eye(4))) == (3, 3)
    env = Quiz(size=9, skipped=1)
    copy = greedy(tabulate(env).optimal_q().copy())  # Only the final observation is outside it.
    with pytest.raises(UsageError, match=r'4 is outside the shape.*by="observation"'):
        tabulate(env).evaluate(copy)
    with pytest.raises(UsageError, match="4 is outside the shape"):
        compare(env, [copy])


@pytest.mark.parametrize(
    ("env", "par"), [(Quiz(size=9, skipped=2), 3), (Quiz(start=-5), 3), (Hint(), 1), ("Hanoi-v0", -15)]
)
def test_the_array_that_a_table_gave_is_read_by_its_rows(env, par):
    table = tabulate(env)
    for values in (table.optimal_q(), table.policy_q("optimal")):
        policy = greedy(values)
        assert table.evaluate(policy).mean == par
        assert means(env, pickle.loads(pickle.dumps(policy))) == (par, par)


def test_values_by_rows_play_in_another_env_with_the_same_spaces(lake):
    dry = tabulate("FrozenLake-v1", env_kwargs={"is_slippery": False})
    policy = greedy(values := dry.optimal_q(0.9))
    assert lake.evaluate(policy).mean == lake.evaluate(lambda state: values[dry.index(state)].argmax()).mean
    assert policy.predict(np.array([14, 4]))[0].tolist() == [2, 1]
    with pytest.raises(UsageError, match=r"Discrete\(16\).*Discrete\(64\)"):
        compare("FrozenLake8x8-v1", [policy])


@pytest.mark.parametrize(
    "actions",
    [spaces.MultiDiscrete([2, 2]), spaces.MultiBinary(2), spaces.Tuple([spaces.Discrete(2)] * 2)],
)
def test_compound_actions_in_each_form(actions):
    env, answers = Quiz(actions=actions), [(1, 0), (0, 1), (1, 1), (0, 0)]
    values = np.eye(4)[[2, 1, 3, 0]]
    for policy in (
        greedy(values),
        greedy(values.reshape(4, 2, 2)),
        greedy(dict.fromkeys(enumerate(answers), 1.0)),
        Policy(dict(enumerate(answers))),
        Policy(np.array(answers)),
    ):
        assert means(env, policy) == (3, 3)


@pytest.mark.parametrize("values", [np.eye(4), lambda states: np.eye(4)[states]])
def test_epsilon_is_exact_in_a_table(values):
    assert tabulate(Quiz()).evaluate(greedy(values, epsilon=0.2)).mean == pytest.approx(3 * (0.8 + 0.2 / 4))


def test_epsilon_explores_among_the_legal_actions():
    policy = greedy(np.eye(2)[[0] * 5], epsilon=0.5)
    found = tabulate(Gate).evaluate(policy)
    assert (found.mean, found.overruled) == pytest.approx((1 + 3 * 0.25, 0.5 / 4))
    result = compare(Gate, [policy], episodes=300)["greedy"]
    assert result.mean == pytest.approx(1.75, abs=0.15)
    assert not result.illegal_moves.any()


def test_a_table_takes_actions_as_they_stand(lake):
    actions = lake.optimal_q(0.99, by="observation").argmax(axis=1)
    for policy in (actions, actions.tolist(), dict(enumerate(actions)), np.eye(4, dtype=int)[actions]):
        assert lake.evaluate(policy).mean == pytest.approx(0.740165, abs=1e-6)
    assert tabulate(Gate).evaluate([0] * 5).mean == 0  # The masks do not change them.


def test_a_tracker_reads_the_values_anew_at_each_point():
    tracker, values = pargym.Tracker(Quiz(), episodes=2), defaultdict(float)
    policy = greedy(values)
    before = tracker.record(policy, 0)
    values[1, 1] = 1
    assert [point.mean for point in (before, tracker.record(policy, 1))] == [1, 2]


def test_the_share_of_overruled_moves_is_told():
    values = np.eye(2)[[0] * 5]
    for policy in (greedy(values), greedy(lambda states: values[states])):
        for report in (tabulate(Gate).evaluate(policy), compare(Gate, [policy], episodes=3)):
            assert "in 25% of its moves. Policy(..., masks=False)" in " ".join(str(report).split())
    unmasked = Policy(greedy(values), masks=False)
    assert means(Gate, unmasked) == (0, 0)
    assert "overruled" not in f"{tabulate(Gate).evaluate(unmasked)} {compare(Gate, [greedy(1 - values)])}"


def test_a_models_overruled_moves_are_told(tmp_path):
    from sb3_contrib import MaskablePPO

    model = MaskablePPO("MlpPolicy", Gate(), seed=0)
    model.policy.action_net.weight.data[:] = 0
    model.policy.action_net.bias.data[:] = torch.tensor([0.8, 0.2]).log()
    model.save(path := tmp_path / "model.zip")
    table = tabulate(Gate)
    for policy, share in ((model, 0.25), (path, 0.25), (Policy(model, deterministic=False), 0.2)):
        assert table.evaluate(policy).overruled == pytest.approx(share)
        assert f"in {share:.0%} of its moves" in " ".join(compare(Gate, [policy], episodes=2).notes)


@pytest.mark.parametrize(
    ("array", "setting", "mean"),
    [
        (np.arange(4, dtype=np.uint8), "", 3),
        (np.arange(4.0), ",as=actions", 3),
        (np.eye(4), "", 3),
        (np.asfortranarray(np.eye(4, dtype=">f4") - 5), "", 3),
        (np.eye(4, dtype=int) * 7, ",as=values", 3),
        (np.eye(4) * 0.6 + 0.1, ",as=values", 3),
        (np.eye(4) * 0.6 + 0.1, ",as=probabilities", 2.1),
    ],
)
def test_a_npy_file_is_a_policy(tmp_path, array, setting, mean):
    np.save(path := tmp_path / "q, final.npy", array)
    assert tabulate(Quiz()).evaluate(f"{path}{setting}").mean == pytest.approx(mean)
    assert compare(Quiz(), {"it": f"{path}{setting}"}, episodes=200)["it"].mean == pytest.approx(
        mean, abs=0.2
    )


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.full((16, 4), 0.25), "as=values or .*as=probabilities"),
        (np.full((16, 4), 0.25) * (np.arange(16) != 5)[:, None], "as=probabilities"),
        (np.zeros(16), "as=actions"),
        ({0: 1}, "pickled"),
        (None, "damaged"),
    ],
)
def test_a_npy_file_that_is_not_plainly_a_policy_is_refused(tmp_path, lake, array, message):
    np.save(path := tmp_path / "q.npy", np.eye(4) if array is None else array)
    if array is None:
        path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(UsageError, match=message):
        lake.evaluate(path)
