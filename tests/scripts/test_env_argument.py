"""ENV on the command line. Each command runs in a process of its own, since it imports the user's file."""

import json
import subprocess
import sys

import pytest
from toy_text import TAXI

import pargym
from pargym.scripts.main import main

CORRIDOR = """
import gymnasium as gym

class Corridor(gym.Env):
    def __init__(self, length=3):
        self.length = length
        self.observation_space, self.action_space = gym.spaces.Discrete(length + 1), gym.spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = 0
        return 0, {}

    def step(self, action):
        from prices import STEP
        self.cell += 1
        return self.cell, STEP, self.cell == self.length, False, {}

def make(length=3):
    return gym.wrappers.TimeLimit(Corridor(length), 50)

def forward(observation):
    return 0

gym.register("Corridor-v0", Corridor)
"""


@pytest.mark.parametrize(
    ("file", "env", "jobs"),
    [
        ("my work/queue.py", "my work/queue.py:Corridor", 2),  # a standard module has that name
        ("halls.py", "halls:make", 1),
        ("HALLS.PY", "HALLS.PY:make", 1),
        ("halls.py", "halls:Corridor-v0", 1),
    ],
)
def test_an_env_is_named_by_its_file_or_module(tmp_path, file, env, jobs):
    (path := tmp_path / file).parent.mkdir(exist_ok=True)
    path.write_text(CORRIDOR)
    path.with_name("prices.py").write_text("STEP = -2.0")
    flags = ["--set", "length=5", "--episodes", "2", "--jobs", str(jobs), "--json", "c.json"]
    command = [sys.executable, "-P", "-m", "pargym", "compare", env, f"{file}:forward", *flags]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "c.json").read_text())["policies"][0]["returns"] == [-10, -10]


def test_a_saved_table_is_compared_and_watched(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pargym.tabulate("FrozenLake-v1", env_kwargs={"is_slippery": False}).save("lake.table")
    assert main(["compare", "lake.table", "--episodes", "3", "--json", "c.json"]) == 0
    assert pargym.Comparison.load("c.json")["optimal"].mean == 1
    assert main(["watch", "lake.table", "--record", "lake.png"]) == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["Taxi-v2"], TAXI),
        (["misnamed.py"], "misnamed.py:MyEnv"),
        (["misnamed.py:Maz"], "has no 'Maz'; its envs are Maze"),
        (["absent.py:Maze"], "No such file"),
        (["exits.py:Maze"], "SystemExit"),
        (["absent.npz"], "cannot read the table"),
        (["notes.npz"], "not a saved table"),
        (["maze"], "or give any Gymnasium id, file.py:name"),
        (["notes.npz", "--set", "size=3"], "leave out --set"),
    ],
)
def test_a_wrong_env_gets_its_cause(tmp_path, monkeypatch, capsys, words, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "misnamed.py").write_text("import gymnasium\nclass Maze(gymnasium.Env): ...")
    (tmp_path / "exits.py").write_text("raise SystemExit(0)")
    (tmp_path / "notes.npz").write_text("no table")
    assert main(["compare", *words]) == 2
    assert message in capsys.readouterr().err
