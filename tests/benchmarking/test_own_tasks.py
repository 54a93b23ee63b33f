import inspect
import subprocess
import sys
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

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
        ({"par": -100}, "not clearly above random"),
        ({"par": float("nan")}, "a number"),
        ({"par": True}, "a number"),
        ({"par": "random"}, "not clearly above random"),
        ({"par": lambda observation: 7}, "returned no action"),
        ({"episodes": "all"}, "give a number"),
    ],
)
def test_a_task_that_cannot_work_is_refused_before_any_learning(change, cause):
    with pytest.raises(UsageError, match=cause):
        benchmark(lambda task, seed: pytest.fail("it learnt"), tasks=["tower-3", replace(WALK, **change)])


def test_a_number_is_pars_known_mean():
    def learn(task, seed):
        task.record(right)
        return right

    played = benchmark(learn, tasks=[WALK], seeds=1).specs[0]
    report = benchmark(learn, tasks=[replace(WALK, par=-2)], seeds=1)
    expected = (played.par_mean - played.random_mean) / (-2 - played.random_mean)
    assert (report.specs[0].par_mean, report.scores["learn"]) == (-2, pytest.approx(expected))
    assert report.methods["learn"].runs[0].curve == [(0, pytest.approx(expected, abs=0.1))]


def test_a_run_that_beats_an_exact_par_has_no_score():
    class Shortcut(Walk):
        def reset(self, **settings):
            return super().reset(**settings)[0], {"action_mask": np.array([1, 1, 0])}

        def step(self, action):
            *result, _ = (self.length - 1, 0.0, True, False, {}) if action == 2 else super().step(action)
            return *result, {"action_mask": np.array([1, 1, 0])}

    def make():
        env = Shortcut()
        env.action_space = gym.spaces.Discrete(3)
        return gym.wrappers.TimeLimit(env, 30)

    report = benchmark(
        {"m": lambda task, seed: lambda seen: 2}, tasks=[TaskSpec("s", make, steps=1)], seeds=1
    )
    assert "illegal moves that pay" in report.failures["m"][0].error


def test_the_command_takes_tasks_from_a_module_also_in_workers(tmp_path):
    (tmp_path / "my_tasks.py").write_text(
        f"import gymnasium as gym, pargym\n{inspect.getsource(Walk)}{inspect.getsource(walk)}"
        "one = pargym.TaskSpec('one', walk, steps=500, par=-5, episodes=20)\n"
        "more = [pargym.TaskSpec('two', 'FrozenLake-v1', steps=50, par=1, episodes=20)]\n"
    )
    words = "-m pargym benchmark q-table --tasks my_tasks:one my_tasks:more --seeds 1 --jobs 2 --save r.json"
    subprocess.run([sys.executable, "-P", *words.split()], cwd=tmp_path, check=True)
    assert Report.load(tmp_path / "r.json").tasks == ["one", "two"]


class Copying(gym.Env):
    """It shows one of two observations, and pays for the action that goes with it. The third is illegal."""

    def __init__(self, space, shown, start):
        self.observation_space, self.action_space = space, gym.spaces.Discrete(3, start=start)
        self.shown = shown

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.wanted = int(self.np_random.integers(2))
        return self.shown[self.wanted], {"action_mask": np.array([1, 1, 0], np.int8)}

    def step(self, action):
        assert self.action_space.contains(action)
        reward = float(action - self.action_space.start == self.wanted)
        return self.shown[0], reward, True, False, {"action_mask": np.zeros(3, np.int8)}


SPACES = {
    "discrete": (spaces.Discrete(2, start=7), [7, 8], -1),
    "dict": (
        spaces.Dict(a=spaces.Tuple([spaces.Discrete(2), spaces.MultiBinary(1)]), b=spaces.Box(0, 1, (1,))),
        [{"a": (k, np.ones(1, np.int8)), "b": np.ones(1, np.float32)} for k in (0, 1)],
        0,
    ),
    "grid": (spaces.Box(0, 1, (2, 2)), [np.eye(2, dtype="f"), 1 - np.eye(2, dtype="f")], 5),
    "scalar": (spaces.Box(0, 1, ()), [np.array(0, "f"), np.array(1, "f")], 0),
    "multi": (spaces.MultiDiscrete([[2], [3]], start=[[1], [1]]), [np.array([[k], [3]]) for k in (1, 2)], 0),
    "text": (spaces.Text(2, charset="ab"), ["a", "bb"], 0),
    "one of": (spaces.OneOf([spaces.Discrete(2), spaces.Discrete(3)]), [(0, 1), (1, 2)], 0),
}


@pytest.mark.parametrize("baseline", ["ppo", "maskable-ppo", "stacked-ppo", "pqn", "q-table"])
@pytest.mark.parametrize(
    "name", ["discrete", *(pytest.param(name, marks=pytest.mark.slow) for name in list(SPACES)[1:])]
)
def test_a_baseline_learns_whatever_the_spaces(baseline, name):
    task = TaskSpec("copying", lambda: Copying(*SPACES[name]), steps=4096, par=1, episodes=20)
    (run,) = benchmark(baseline, tasks=[task], seeds=1).methods[baseline].runs
    assert (run.traceback, run.mean, run.curve[-1][1]) == (None, 1, 1)
