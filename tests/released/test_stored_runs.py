"""Run folders that an earlier release wrote. Never write the archive again: add one for a new format."""

import json
import shutil
from pathlib import Path

import pytest

from pargym import compare, load_agent, train

TWO_DISKS = {"disks": 2}


@pytest.fixture(params=[1, 2])
def stored(request, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name(f"runs_format_{request.param}.zip"), tmp_path)
    return tmp_path


def test_a_network_and_its_model_still_solve_hanoi(stored):
    agent = load_agent(stored / "network")
    result = compare("Hanoi-v0", {"run": agent, "model": agent.model}, episodes=1, env_kwargs=TWO_DISKS)
    assert result["run"].mean == result["model"].mean == -3


def test_an_ntuple_agent_still_earns_its_recorded_return(stored):
    record = json.loads((stored / "ntuple/run.json").read_bytes())
    policies = {"run": stored / "ntuple", "random": "random"}
    result = compare(record["env"], policies, episodes=1000, seed=2**62, env_kwargs=record["env_kwargs"])
    assert result["run"].mean == pytest.approx(record["best"]["validation_return"])


@pytest.mark.parametrize("name", ["network", "ntuple"])
def test_a_run_resumes_and_keeps_its_curve(stored, name):
    folder = stored / name
    before, curve = json.loads((folder / "run.json").read_bytes()), (folder / "curve.csv").read_text()
    train(before["env"], out=folder, resume=True, steps=before["steps"] + 100)
    assert json.loads((folder / "run.json").read_bytes())["steps"] >= before["steps"] + 100
    for old, new in zip(curve.splitlines(), (folder / "curve.csv").read_text().splitlines(), strict=False):
        assert f"{new},".startswith(f"{old},")  # Format 1 had fewer columns.
