"""Every entry point withholds the same figures."""

import math
import re

import gymnasium as gym
import numpy as np
import pytest
from run_folders import NTUPLE, quick_ntuple
from toy_text import TAXI

import pargym
from pargym import UsageError, compare
from pargym.envs.lookup import make_game
from pargym.viewer.race import Race, line_up

SHORT = {"disks": 4, "start": "random", "max_steps": 6}


def test_a_plan_that_runs_out_has_no_score_and_no_regret():
    policy = pargym.TextPolicy(lambda _: "Plan: AB", plan=True, model="m")
    result = compare("Hanoi-v0", [policy], episodes=1)
    point = pargym.Tracker("Hanoi-v0", episodes=1).record(policy, 0)
    assert (result["m"].score, result["m"].regrets, point.score, point.regret) == (None,) * 4
    assert "No score for m: a plan that runs out" in " ".join(result.notes)
    report = pargym.benchmark({"m": lambda task, seed: policy}, tasks=["tower-4"], seeds=1)
    assert "a plan that runs out" in report.failures["m"][0].error


def test_a_limit_that_stops_the_solver_leaves_no_regrets():
    result = compare("Hanoi-v0", ["optimal", "random"], env_kwargs=SHORT)
    assert [(each.regrets, each.optimal_share, each.mistakes) for each in result.values()] == [
        (None,) * 3
    ] * 2
    assert "stops the exact solver from finishing" in " ".join(result.notes)
    assert pargym.Tracker("Hanoi-v0", env_kwargs=SHORT).record("random", 0).regret is None
    game = make_game("Hanoi-v0", SHORT | {"start": "tower"})
    assert not Race(game, line_up("random", game), 0).is_judged
    with pytest.raises(UsageError, match="raise max_steps"):
        pargym.record_regret(gym.make("Hanoi-v0", **SHORT))


def test_a_limit_that_is_just_enough_keeps_them():
    enough = SHORT | {"max_steps": 15}
    assert compare("Hanoi-v0", ["random"], env_kwargs=enough)["random"].regrets.mean() > 0
    assert "next_best_action" in pargym.record_regret(gym.make("Hanoi-v0", **enough)).reset()[1]


def test_an_episode_that_stalls_has_no_recorded_total():
    env = pargym.record_regret(gym.make("Slide2048-v0", rows=2, cols=2))
    env.reset(seed=0, options={"board": [[2, 4], [0, 0]]})
    while not (step := env.step(0))[3]:
        assert step[4]["regret"] == 0
    assert "episode_regret" not in step[4]


class Broken(gym.Env):
    observation_space = action_space = gym.spaces.Discrete(2)

    def __init__(self, bad):
        self.bad = bad

    def reset(self, *, seed=None, options=None):
        self.steps, self.broken = 0, seed % 10 == 7
        return 0, {}

    def step(self, action):
        self.steps += 1
        return 0, self.bad if self.broken and self.steps == 2 else 1.0, self.steps == 3, False, {}


@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf])
@pytest.mark.parametrize("policy", ["random", lambda _: 0])
def test_a_reward_that_is_not_finite_names_its_seed_and_step(bad, policy, tmp_path):
    for call in (
        lambda: compare(lambda: Broken(bad), [policy], episodes=10),
        lambda: pargym.Tracker(lambda: Broken(bad)).record(policy, 0),
        lambda: pargym.watch(lambda: Broken(bad), policy, seed=7, record=tmp_path / "a.gif"),
    ):
        with pytest.raises(UsageError, match=r"seed \d*7, step 1; rewards must be finite"):
            call()


def test_a_predict_of_another_library_is_told_what_works():
    class Offline:
        def predict(self, batch):
            return np.ones(len(batch), np.int64)

    model = Offline()
    with pytest.raises(UsageError, match=r"lambda obs: model.predict\(obs\[None\]\)\[0\]"):
        compare("Hanoi-v0", [model])
    assert compare("Hanoi-v0", {"m": lambda obs: model.predict(obs[None])[0]}, episodes=1)["m"].mean == -128


@pytest.mark.parametrize("length", [20, 36, 90])
def test_long_names_that_differ_little_crop_nothing(length):
    def learn(task, seed):
        return "optimal" if seed else "random"

    def figures(names):
        text = str(pargym.benchmark(dict.fromkeys(names, learn), tasks=["tower-4"], seeds=2))
        return [
            word for word in text.split() if "." in word and word.strip("[],-").replace(".", "").isdigit()
        ]

    assert figures(["x" * length + "a", "x" * length + "b"]) == figures(["a", "b"])


class Lottery(gym.Env):
    """Take 1, or bet on a coin for 3 or -3. An illegal move pays `loot`."""

    observation_space, action_space = gym.spaces.Discrete(2), gym.spaces.Discrete(4)

    def __init__(self, loot=0.0, sure=1.0, ruin=0.0):
        self.loot, self.sure, self.ruin = loot, sure, ruin

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {"action_mask": np.array([1, 1, 1, 0], np.int8)}

    def step(self, action):
        coin = self.np_random.integers(2)
        rewards = [3.0 if coin == 0 else -3.0, 3.0 if coin == 1 else -3.0, self.sure, self.loot]
        ruined = self.np_random.random() < self.ruin
        return 1, rewards[action] - 100 * ruined, True, False, {}


def seer(obs, info):
    return int(np.random.default_rng(info["seed"]).integers(2))


@pytest.mark.parametrize(("env", "cheat"), [(Lottery(loot=5.0), lambda obs: 3), (Lottery(), seer)])
def test_a_policy_that_beats_an_exact_par_has_no_score(env, cheat):
    table = pargym.tabulate(env)
    result = compare(table, {"cheat": cheat, "fair": lambda obs: 2})
    assert result["cheat"].mean > result["optimal"].mean
    assert (result["cheat"].score, result["fair"].score) == (None, 1)
    assert "No score for cheat: it beat the exact par by more than chance" in " ".join(result.notes)
    tracker = pargym.Tracker(table)
    assert [tracker.record(policy, 0).score for policy in (cheat, lambda obs: 2)] == [None, 1]


def test_luck_or_a_par_that_is_not_exact_keeps_the_score():
    table = pargym.tabulate(Lottery(sure=0.1))
    results = [compare(table, {"bet": lambda obs: 0}, episodes=30, seed=30 * k) for k in range(12)]
    lucky = [each["bet"] for each in results if each["bet"].mean > 0.1 > each["random"].mean]
    assert lucky
    assert all(each.score > 1 for each in lucky)
    assert compare(Lottery(), {"seer": seer, "sure": lambda obs: 2}, par="sure")["seer"].score > 1


class Shortcut(Lottery):
    """The first action gains a little on the sure one, but one time in fifty it loses 10."""

    def step(self, action):
        risked = -10.0 if self.np_random.random() < 0.02 else 0.1
        return 1, [risked, -10.0, 0.0, -10.0][action], True, False, {}


def test_a_risk_that_never_went_wrong_is_no_cheating():
    results = (
        compare(Shortcut(), [lambda obs: 0, "optimal", "random"], episodes=20, seed=k) for k in (0, 20, 40)
    )
    assert next(each["<lambda>"] for each in results if each["<lambda>"].returns.min() > 0).score > 1


def test_a_tables_optimal_allows_only_for_a_failure_that_it_can_have():
    best = compare(TAXI)["optimal"]
    assert best.mean - 0.6 < best.interval[0] < 7.93 < best.interval[1] < best.mean + 0.6
    best = compare(Lottery(ruin=0.002), ["optimal"], episodes=20, seed=0)["optimal"]
    assert best.returns.min() == 1
    assert -1 < best.interval[0] <= 0.8


def test_a_run_on_other_options_has_a_note_that_names_both():
    notes = compare("BricRobo-v0", ["pretrained"], env_kwargs={"blocks": 2}, episodes=2).notes
    assert "pretrained trained with blocks=3 split=train, and plays here with blocks=2 split=all." in notes
    assert compare("Hanoi-v0", ["pretrained"], env_kwargs={"observation": "compact"}).notes == []


def test_a_groups_mistakes_name_the_folder(tmp_path):
    for seed in (3, 7):
        quick_ntuple(seed=seed, out=tmp_path / f"seed-{seed}")
    result = compare("Slide2048-v0", {"runs": tmp_path}, env_kwargs=NTUPLE["env_kwargs"], episodes=20)
    worst = result["runs"].mistakes[0]
    assert re.search(rf"runs +seed-{(3, 7)[worst.run]} +{worst.seed}", str(result))
