import json
from types import SimpleNamespace

import pytest

from pargym.scripts.main import main

TRAIN = ["train", "hanoi", "--set", "disks=2", "--param", "n_envs=16", "--param", "validations=1"]


def test_runs_get_a_new_folder_and_resume_finds_the_last(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main([*TRAIN, "--steps", "32"]) == 0
    assert main([*TRAIN, "--steps", "32", "--param", "net_arch=8,4"]) == 0
    assert main([*TRAIN, "--steps", "6.4e1", "--resume"]) == 0
    first, second = (json.loads(path.read_text()) for path in sorted(tmp_path.glob("runs/*/run.json")))
    assert (first["steps"], second["steps"]) == (32, 64)
    assert second["hyperparams"]["net_arch"] == [8, 4]
    assert "--set disks=2" in capsys.readouterr().out.splitlines()[-1]


def test_the_time_that_it_reports_is_the_whole_commands(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("pargym.scripts.train.time", SimpleNamespace(monotonic=iter([10, 133]).__next__))
    assert main([*TRAIN, "--steps", "32", "--out", str(tmp_path)]) == 0
    assert "Took 123 s." in capsys.readouterr().out


@pytest.mark.parametrize("mistake", [["--param", "gamma"], ["--algo", "a3c"], ["--minutes", "0"]])
def test_a_mistake_gives_one_line_and_no_folder(tmp_path, capsys, mistake):
    assert main([*TRAIN, "--out", str(tmp_path / "run"), *mistake]) == 2
    assert len(capsys.readouterr().err.splitlines()) == 1
    assert not (tmp_path / "run").exists()
