"""Every entry point withholds the same figures."""

import math

import gymnasium as gym
import numpy as np
import pytest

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
