"""`train` on envs that know nothing of pargym. The truth comes from `Table.evaluate`, or is known."""

import subprocess
import sys
import time

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from plain_envs import Corridor, GridWorld, Tiger, corridor, limited
from run_folders import curve, quick, record

import pargym
from pargym import Table, UsageError, compare, load_agent, train
from pargym.agents.training.curve_plot import plot_curve
from pargym.agents.training.exact_validation import ExactValidator
from pargym.agents.training.points import Point
from pargym.scripts.main import main

SMALL = {"n_envs": 64, "batch_size": 512, "n_epochs": 2, "validations": 2}

MAZE = """
import gymnasium as gym

class Maze(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(4, start=1), gym.spaces.Discrete(2, start=-1)

    def __init__(self, cost=1):
        self.cost = cost

    def reset(self, *, seed=None, options=None):
        self.cell = 1
        return 1, {}

    def step(self, action):
        self.cell = self.cell + 1 if action == -(self.cell % 2) else 1
        return self.cell, -self.cost, self.cell == 4, False, {}
"""


class Lock(gym.Env):
    """Two wheels to set to what is shown. The first may never be set to 0."""

    observation_space = spaces.Tuple([spaces.Discrete(2, start=1), spaces.Discrete(2)])
    action_space = spaces.MultiDiscrete([3, 2])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.code = int(self.np_random.integers(1, 3)), int(self.np_random.integers(2))
        return self.code, {"action_mask": np.array([0, 1, 1, 1, 1], np.int8)}

    def step(self, action):
        if action[0] == 0:
            raise ValueError("the lock jams")
        return self.code, float(tuple(action) == self.code), True, False, {}


def small(env, *, steps=16_000, hyperparams=None, **settings):
    return train(env, steps=steps, hyperparams=SMALL | (hyperparams or {}), **settings)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    small(Corridor, out=(folder := tmp_path_factory.mktemp("corridor")))
    return folder


def test_it_learns_and_its_curve_is_exact(run):
    found = record(run)
    assert found["baselines"] == pytest.approx(
        {"random": pargym.tabulate(Corridor).evaluate("random").mean, "optimal": -4 / 0.8}
    )
    assert found["best"]["validation_return"] == pytest.approx(-4 / 0.8)
    assert float(curve(run)[-1]["validation_score"]) == pytest.approx(1)


def test_a_poor_agents_point_is_its_evaluation(tmp_path):
    env, points = limited(lambda: GridWorld(4), 9), []
    agent = small(env, steps=1024, hyperparams={"validations": 1}, on_validation=points.append)
    truth = pargym.tabulate(env).evaluate(agent)
    assert truth.gap > 0.1
    assert (points[0].mean, points[0].score, points[0].regret) == pytest.approx(
        (truth.mean, truth.score, truth.gap)
    )


def test_the_folder_plays_wherever_a_policy_goes(run, tmp_path):
    assert pargym.tabulate(Corridor).evaluate(run).gap == pytest.approx(0, abs=1e-9)
    for env in (Corridor, Table.load(run / "table.npz")):
        result = compare(env, {"run": run}, episodes=20)
        assert result["run"].returns.max() == -4
        assert "trained" not in str(result)
    pargym.watch(Table.load(run / "table.npz"), [run], record=tmp_path / "run.gif")
    assert (tmp_path / "run.gif").stat().st_size
    agent = load_agent(run, env=Corridor())
    assert agent.predict(0, deterministic=True)[0] == 1
    assert agent.predict(np.arange(3), deterministic=True)[0].tolist() == [1, 1, 1]
    assert agent.predict(0, deterministic=True, action_masks=[True, False])[0] == 0
    sampled = pargym.tabulate(Corridor).evaluate(pargym.Policy(run, deterministic=False))
    assert 0 < sampled.gap < 1


def test_another_env_is_noted_or_refused(run, tmp_path):
    class Icy(Corridor):
        def slips(self):
            return self.np_random.random() < 0.5

    assert "trained in Corridor, and plays here in Icy" in str(compare(Icy, {"run": run}, episodes=2))
    with pytest.raises(UsageError, match="another game or size"):
        load_agent(run, env=Corridor(5))
    with pytest.raises(UsageError, match="trained on Corridor, not Hanoi-v0"):
        compare("Hanoi-v0", [run])
    with pytest.raises(UsageError, match="never shows the observation 7"):
        load_agent(run).predict(7)
    quick(out=tmp_path)
    with pytest.raises(UsageError, match="agent for one of pargym's games"):
        compare(Corridor, [tmp_path])


def test_compound_actions_with_masks():
    agent = small(Lock)
    assert pargym.tabulate(Lock).evaluate(agent).mean == pytest.approx(1)
    assert compare(pargym.tabulate(Lock), [agent], episodes=20).policies[0].mean == 1
    assert agent.predict((2, 0), deterministic=True)[0].tolist() == [2, 0]
    with pytest.raises(UsageError, match="use maskable-ppo"):
        small(Lock, algo="ppo")


def test_a_task_that_never_ends_gets_a_discounted_curve(tmp_path):
    small(Table.from_arrays([np.eye(1), np.eye(1)], [[1, 2]]), hyperparams={"gamma": 0.9}, out=tmp_path)
    assert record(tmp_path)["curve_gamma"] == 0.9
    assert record(tmp_path)["baselines"] == pytest.approx({"random": 15, "optimal": 20})


def test_an_agent_that_never_ends_is_kept_and_resumed(tmp_path):
    small(Corridor(400), steps=1024, hyperparams={"net_arch": []}, out=tmp_path)
    assert record(tmp_path)["best"]["validation_return"] == -np.inf
    train(tmp_path / "table.npz", steps=2048, out=tmp_path, resume=True)
    assert {row["validation_return"] for row in curve(tmp_path)} - {""} == {"-inf"}


def test_a_hopeless_first_point_does_not_flatten_the_picture():
    points = [Point(1, -1e9, regret=1e9), Point(2, -np.inf, regret=np.inf), Point(3, -12, regret=2)]
    returns, regrets = plot_curve("", points, {"random": -20, "optimal": -10}, {}).axes
    assert (returns.get_ylim(), regrets.get_ylim()) == ((-30, -9), (0, 20))


def test_what_is_hidden_is_graded_by_what_the_agent_sees():
    env, points = limited(Tiger, 3), []
    agent = small(env, steps=2048, algo="ppo", on_validation=points.append)
    assert max(point.mean for point in points) == pytest.approx(pargym.tabulate(env).evaluate(agent).mean)


def test_the_grades_do_not_change_what_is_learnt(monkeypatch):
    settings = {"steps": 2048, "hyperparams": {"validations": 1}}
    first = small(Corridor, **settings)
    monkeypatch.setattr(ExactValidator, "_mean", lambda *_: 0.0)
    assert (small(Corridor, **settings).logits == first.logits).all()
    assert (small(Corridor, seed=1, **settings).logits != first.logits).any()


def test_a_run_resumes_only_in_its_own_table(tmp_path):
    small(Corridor, steps=1024, out=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    with pytest.raises(UsageError, match=r"env or its options have changed.*table\.npz"):
        train(corridor(slips=lambda self: self.np_random.random() < 0.5), out=tmp_path, resume=True)
    with pytest.raises(UsageError, match="env=Corridor, not Hanoi-v0"):
        train("Hanoi", out=tmp_path, resume=True)
    assert before == {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    for steps, env in ((2048, Corridor()), (3072, tmp_path / "table.npz"), (4096, f"{tmp_path}/table.npz")):
        train(env, steps=steps, out=tmp_path, resume=True)
        assert record(tmp_path)["steps"] == steps
    pargym.tabulate(Corridor(5)).save(tmp_path / "table.npz")
    with pytest.raises(UsageError, match="not the table that it trained in"):
        load_agent(tmp_path)


def test_a_users_own_table_in_the_folder_is_kept(tmp_path):
    pargym.tabulate(Corridor(5)).save(tmp_path / "table.npz")
    with pytest.raises(UsageError, match="has another table"):
        small(Corridor, out=tmp_path)
    assert len(Table.load(tmp_path / "table.npz")) == 6


def test_a_games_table_trains_the_game():
    assert quick(pargym.tabulate("Hanoi-v0", env_kwargs={"disks": 2})).game.disks == 2


@pytest.mark.parametrize(
    ("env", "settings", "message"),
    [
        ("CartPole-v1", {}, r"cannot tabulate CartPole-v1.*Tracker"),
        ("Pendulum-v1", {}, "Tracker"),
        (Corridor, {"algo": "dqn"}, "maskable-ppo"),
        (Corridor, {"hyperparams": {"encoder": "onehot"}}, "no hyperparameter 'encoder'"),
        ("missing.npz", {}, "cannot read the table"),
    ],
)
def test_refusals_leave_no_folder(tmp_path, env, settings, message):
    with pytest.raises(UsageError, match=message):
        train(env, out=tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()


def test_the_command_trains_a_files_class(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "trained_maze.py").write_text(MAZE)
    params = [f"--param={name}={value}" for name, value in SMALL.items()]
    main(["train", "trained_maze.py:Maze", "--set", "cost=2", "--steps", "16000", *params])
    assert "Mean return (exact): agent -6.0" in capsys.readouterr().out
    assert record(tmp_path / "runs/maze")["env_kwargs"] == {"cost": 2}
    main(["compare", "trained_maze.py:Maze", "runs/maze", "--episodes", "2"])
    assert "trained in Maze cost=2, and plays here in Maze." in capsys.readouterr().out
    assert main(["train", "gone.py:Maze", "--out", "runs/maze", "--resume"]) == 2
    assert "table.npz in its place" in capsys.readouterr().err


@pytest.mark.slow
def test_a_killed_run_resumes_without_its_file_and_plays_without_torch(tmp_path):
    (tmp_path / "maze.py").write_text(MAZE)
    command, folder = [sys.executable, "-m", "pargym", "train"], tmp_path / "run"
    with subprocess.Popen(
        [*command, "maze.py:Maze", "--out", "run", "--steps", "1e6"], cwd=tmp_path
    ) as process:
        while process.poll() is None and not ((folder / "run.json").exists() and record(folder)["last"]):
            time.sleep(0.02)
        process.kill()
    assert record(folder)["steps"] < 1e6
    (tmp_path / "maze.py").unlink()
    subprocess.run([*command, "run/table.npz", "--out", "run", "--resume"], cwd=tmp_path, check=True)
    assert 1e6 <= record(folder)["steps"] < 1.1e6
    program = (
        "import sys; sys.modules['torch'] = None; import pargym\n"
        "assert pargym.Table.load('run/table.npz').evaluate('run').mean == -3"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


@pytest.mark.slow
def test_seeds_train_in_workers(tmp_path):
    agents = small(Corridor, seed=[1, 2], jobs=2, out=tmp_path)
    assert (agents[0].logits == small(Corridor, seed=1).logits).all()
    assert compare(Corridor, {"runs": tmp_path}, episodes=5, jobs=2)["runs"].runs == 2
