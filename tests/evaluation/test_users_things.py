"""No call changes, closes or deletes anything of an env that a user gives, and a faulty env is told why."""

import gc
import multiprocessing
import shutil
import tempfile
from pathlib import Path

import gymnasium as gym
import minari
import pytest

import pargym


class Pick(gym.Env):
    observation_space, action_space, prize = gym.spaces.Discrete(2), gym.spaces.Discrete(2), 1.0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 1, self.prize * action, True, False, {}


class Tidy(Pick):
    def __init__(self, folder):
        self.folder = folder

    def close(self):
        shutil.rmtree(self.folder)


class TidyWrapper(gym.Wrapper):
    def __init__(self, env, folder):
        super().__init__(env)
        self.folder = folder

    def __del__(self):
        shutil.rmtree(self.folder, ignore_errors=True)


CALLS = {
    "tabulate": lambda env: pargym.tabulate(env).evaluate("optimal"),
    "compare": lambda env: pargym.compare(env, ["optimal", lambda obs: 0], episodes=2),
    "Tracker": lambda env: pargym.Tracker(env, episodes=2).record("optimal", 0),
    "record_regret": lambda env: pargym.record_regret(env, table=pargym.tabulate(env)),
    "watch": lambda env: pargym.watch(env, "random", record="frame.png"),
    "TaskSpec": lambda env: pargym.benchmark(
        "q-table", tasks=[pargym.TaskSpec("mine", env, steps=20, episodes=10)], seeds=1
    ),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_copy_neither_closes_nor_records(call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(home := tmp_path / "mine"))
    for name in ("closed", "collected"):
        (home / name).mkdir(parents=True)
    inner = Tidy(home / "closed")
    env = TidyWrapper(minari.DataCollector(inner), home / "collected")

    def files():
        return {path: path.is_file() and path.read_bytes() for path in home.rglob("*")}

    before, attributes = files(), dict(vars(inner))
    call(env)
    gc.collect(1)
    assert files() == before
    assert vars(inner) == attributes
    assert type(env) is TidyWrapper


def test_an_env_that_holds_a_folder_or_a_connection_is_refused_and_keeps_it(tmp_path):
    env, (near, far) = Pick(), multiprocessing.Pipe()
    with (tmp_path / "log").open("w") as file:
        folder = tempfile.TemporaryDirectory(dir=tmp_path)
        for env.held in (folder, near, file):
            with pytest.raises(ValueError, match=r"cannot copy the env.*give a function"):
                pargym.compare(env, ["random"])
        gc.collect(1)
        near.send("open")
        assert far.recv() == "open"
        assert Path(folder.name).is_dir()
        assert not file.closed
        folder.cleanup()


def test_a_function_that_returns_the_users_env_leaves_its_wrappers_alone():
    inner = Pick()
    inner.action_masks = lambda: [True, True]
    env = gym.wrappers.TimeLimit(inner, 5)
    with pytest.raises(ValueError, match="a new env each time"):
        pargym.compare(lambda: env)
    assert env.env is inner


class Remade(Pick, gym.utils.EzPickle):
    def __init__(self, home):
        gym.utils.EzPickle.__init__(self, home)
        self.folder, self.prize = tempfile.mkdtemp(dir=home), 1.0

    def step(self, action):
        Path(self.folder, "log").touch()
        return super().step(action)


def test_an_env_that_is_copied_by_making_it_anew_keeps_its_settings_and_not_its_folder(tmp_path):
    env = Remade(tmp_path)
    env.prize = 7.0
    assert pargym.compare(env, {"one": lambda obs: 1}, episodes=2)["one"].mean == 7
    assert not any(Path(env.folder).iterdir())


class FailsToClose(Pick):
    def close(self):
        raise AttributeError("no renderer")


def test_an_error_in_closing_loses_no_result():
    assert pargym.compare(FailsToClose(), ["optimal"], episodes=2)["optimal"].mean == 1


class OldGym:
    def reset(self):
        return 0

    def step(self, action):
        return 1, 0.0, True, {}


class FourResults(Pick):
    step = OldGym.step


class NoSeed(Pick):
    reset = OldGym.reset


class NoSpaces(gym.Env):
    reset, step = Pick.reset, Pick.step


@pytest.mark.parametrize(
    ("kind", "advice"),
    [
        (OldGym, "subclass of gymnasium.Env.*seed=None.*terminated, truncated"),
        (FourResults, "old gym; let step return observation, reward, terminated, truncated, info"),
        (NoSeed, r"old gym; write def reset\(self, \*, seed=None"),
        (NoSpaces, "has no observation_space; set one in __init__"),
    ],
)
def test_an_env_for_the_old_gym_is_told_what_to_change(kind, advice):
    for env in (kind, kind()):
        for call in (pargym.compare, pargym.tabulate):
            with pytest.raises(ValueError, match=advice):
                call(env)


@pytest.mark.parametrize("call", [pargym.compare, pargym.tabulate, pargym.make_vec_env])
def test_a_retired_id_gets_gymnasiums_advice(call):
    with pytest.raises(ValueError, match="Please use `FrozenLake-v1`"):
        call("FrozenLake-v0")
