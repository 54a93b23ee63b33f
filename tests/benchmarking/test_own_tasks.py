from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest

import pargym
from pargym import Report, TaskSpec, UsageError, benchmark


class Walk(gym.Env):
    """Reach the right end of a slippery line."""

    def __init__(self, length=5, cost=1.0):
        self.length, self.cost = length, cost
        self.observation_space, self.action_space = gym.spaces.Discrete(length), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = 0
        return 0, {}

    def step(self, action):
        if self.np_random.random() < 0.8:
            self.place = max(0, self.place + 2 * int(action) - 1)
        return self.place, -self.cost, self.place == self.length - 1, False, {}


def walk(**options):
    return gym.wrappers.TimeLimit(Walk(**options), 30)


def right(observation):
    return 1


WALK = TaskSpec("walk", walk, steps=2000, par=right, episodes=30)


def test_a_plain_env_is_graded_beside_one_of_ours(tmp_path):
    methods = {"table": "q-table", "random": lambda task, seed: "random"}
    report = benchmark(methods, tasks=[WALK, "tower-3"], seeds=1, out=tmp_path / "out")
    assert (report.scores["table"].tolist(), report.scores["random"].tolist()) == ([[1, 1]], [[0, 0]])
    assert (report.suite, report.tasks, report.methods["table"].runs[0].curve[-1][1]) == (
        "custom",
        ["walk", "tower-3"],
        1,
    )
    assert str(report).startswith("Your own suite")
    report.save(tmp_path / "r.json"), report.save(tmp_path / "r.html")
    for path in ("r.json", "out"):
        np.testing.assert_equal(Report.load(tmp_path / path).scores, report.scores)


@pytest.mark.parametrize(
    "env", [lambda: walk, lambda: pargym.tabulate(walk), lambda: pargym.tabulate(walk, seeds=range(20))]
)
def test_without_a_par_the_table_gives_one(env):
    task = TaskSpec("walk", env(), steps=10, episodes=20)
    report = benchmark({"m": lambda task, seed: right}, tasks=[task], seeds=1)
    assert (report.specs[0].par, report.scores["m"], report.regrets["m"]) == ("optimal", 1, 0)


def test_the_score_is_that_of_compare_with_the_test_options():
    options, policy = {"is_slippery": False}, lambda observation: [1, 2][observation % 2]
    lake = TaskSpec(
        "lake", "FrozenLake-v1", steps=10, env_kwargs=options, test_kwargs={"is_slippery": True}, episodes=50
    )

    def learn(task, seed):
        assert len(task.make().unwrapped.P[0][1]) == 1
        return policy

    expected = pargym.compare(
        "FrozenLake-v1", {"p": policy, "optimal": "optimal", "random": "random"}, episodes=50
    )["p"]
    report = benchmark(learn, tasks=[lake], seeds=1)
    assert report.scores["learn"] == pytest.approx(expected.score)
    assert report.regrets["learn"] == pytest.approx(expected.regrets.mean())


def test_a_plain_envs_steps_are_counted_and_its_runs_seeded_apart():
    draws = []

    def learn(task, seed):
        single, batch, venv = task.make(), task.make_vec(2), task.make_vec_env(3)
        single.reset(seed=10**9), batch.reset(), venv.reset()
        draws.extend(env.unwrapped.np_random_seed for env in (single, *batch.envs, *venv.envs))
        single.step(0), batch.step([0, 0]), venv.step([0, 0, 0])
        assert venv.env_method("action_masks")[0].tolist() == [True, True]
        with pytest.raises(UsageError, match="own starts"):
            single.reset(options={"place": 3})
        return right

    assert [
        run.steps for run in benchmark(learn, tasks=[WALK], seeds=2).methods["learn"].runs if run.mean
    ] == [6, 6]
    assert len(set(draws)) == 12
    assert min(draws) >= 2**63


def test_two_tasks_that_share_a_name_and_differ_are_not_joined(tmp_path):
    def learn(task, seed):
        return right

    dearer = replace(WALK, env=lambda: walk(cost=2.0))
    benchmark(learn, tasks=[WALK], seeds=[0], out=tmp_path / "a")
    benchmark(learn, tasks=[dearer], seeds=[1], out=tmp_path / "b")
    with pytest.raises(UsageError, match="differ in par_mean"):
        Report.load(tmp_path / "a", tmp_path / "b")
    with pytest.raises(UsageError, match="another name"):
        benchmark(learn, tasks=[dearer], seeds=[1], out=tmp_path / "a")
    with pytest.raises(UsageError, match="same tasks"):
        benchmark(learn, out=tmp_path / "a", resume=True)
    benchmark(learn, tasks=[dearer], seeds=[0], out=tmp_path / "a", fresh=True)
    assert Report.load(tmp_path / "a", tmp_path / "b").scores["learn"].tolist() == [[1], [1]]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"name": "tower-4"}, "published task"),
        ({"steps": 0}, "steps"),
        ({"env": "NoSuchEnv-v0"}, "NoSuchEnv"),
        ({"env_kwargs": {"width": 3}}, "width"),
        ({"test_kwargs": {"length": 9}}, "no trained policy would fit"),
        ({"env": "Pendulum-v1", "par": None}, "par="),
        ({"par": "random"}, "not clearly above random"),
        ({"par": lambda observation: 7}, "returned no action"),
        ({"episodes": "all"}, "give a number"),
    ],
)
def test_a_task_that_cannot_work_is_refused_before_any_learning(change, cause):
    with pytest.raises(UsageError, match=cause):
        benchmark(lambda task, seed: pytest.fail("it learnt"), tasks=["tower-3", replace(WALK, **change)])
