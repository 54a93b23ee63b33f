"""Training where files are refused as Windows refuses them, or cannot be locked."""

import errno
import fcntl
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from run_folders import curve, quick, quick_ntuple, record

import pargym
from pargym import files
from pargym.agents.storage import checkpoints
from pargym.agents.training.curve import Events

FOUR = {"steps": 1024, "hyperparams": {"validations": 4}}


@pytest.fixture
def held(monkeypatch):
    """By a file's name, how many more times Windows will refuse to replace it. Waiting takes no time."""
    refusals, replace, clock = {}, Path.replace, [0.0]

    def refusing(source, destination):
        if refusals.get(destination.name):
            refusals[destination.name] -= 1
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(source, destination)

    monkeypatch.setattr(Path, "replace", refusing)
    monkeypatch.setattr(files, "time", SimpleNamespace(monotonic=lambda: sum(clock), sleep=clock.append))
    return refusals


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_passing_reader_of_the_record_is_waited_for(tmp_path, held):
    quick(out=tmp_path, on_validation=lambda point: held.update({"run.json": 5}), **FOUR)
    assert record(tmp_path)["steps"] == 1024


def test_a_record_that_is_held_for_long_catches_up_and_keeps_the_best_checkpoint(tmp_path, held):
    points = []

    def hold(point):
        points.append(point)
        held["run.json"] = 10**6 if point.step < 768 else 0
        pargym.load_agent(tmp_path)  # the run is whole meanwhile

    with pytest.warns(UserWarning, match=r"run\.json; close any program"):
        quick(out=tmp_path, on_validation=hold, **FOUR)
    assert record(tmp_path)["steps"] == 1024
    assert record(tmp_path)["best"]["validation_return"] == max(point.mean for point in points)
    assert len(list(tmp_path.glob("checkpoints/*"))) <= 2


def test_a_record_that_is_held_to_the_end_is_one_line(tmp_path, held):
    with pytest.warns(UserWarning, match="close any"), pytest.raises(OSError, match=r"denied.*--resume"):
        quick(out=tmp_path, on_validation=lambda point: held.update({"run.json": 10**6}), **FOUR)
    assert pargym.load_agent(tmp_path).model.num_timesteps == 256


@pytest.mark.usefixtures("picture")
def test_open_logs_do_not_stop_training_and_lose_no_point(tmp_path, held, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    held.update({"curve.csv": 10**6, "curve.png": 10**6})
    with monkeypatch.context() as patch, pytest.warns(UserWarning, match="cannot update") as warned:  # noqa: PT031
        patch.setattr(Events, "log", full)
        quick(out=tmp_path, **FOUR)
    assert sum("cannot update" in str(each.message) for each in warned) == 3  # once for each
    held["curve.csv"] = 0
    monkeypatch.setattr("pargym.agents.training.curve.Curve.plot", lambda *arguments: None)
    pargym.train("Hanoi", out=tmp_path, steps=1280, resume=True)
    assert [int(row["steps"]) for row in curve(tmp_path)] == [256, 512, 768, 1024, 1280]
    assert not list(tmp_path.glob("*partial*"))


@pytest.mark.usefixtures("only_hanoi_has_baselines")
def test_on_windows_an_agent_does_not_hold_its_file(tmp_path, monkeypatch):
    mapped = quick_ntuple(out=tmp_path)._network.weights
    monkeypatch.setattr(checkpoints, "sys", SimpleNamespace(platform="win32"))
    weights = pargym.load_agent(tmp_path)._network.weights
    assert not isinstance(weights, np.memmap)
    assert np.array_equal(weights, mapped)


@pytest.mark.filterwarnings("ignore:.*lock")
@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_still_trains(tmp_path, monkeypatch, code):
    def refuse(*arguments):
        raise OSError(code, "No locks available")

    monkeypatch.setattr(fcntl, "flock", refuse)
    quick(out=tmp_path)
    quick(out=tmp_path, steps=512, resume=True)
    assert record(tmp_path)["steps"] == 512


def test_an_intel_mac_is_told_what_it_can_do(monkeypatch):
    monkeypatch.setitem(sys.modules, "sb3_contrib", None)
    monkeypatch.setattr("pargym.errors.sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    with pytest.raises(ImportError, match=r"Intel Macs.*ntuple"):
        quick()
