"""Files that release 0.1 wrote. Never write these archives again: add one for a new format."""

import shutil
from pathlib import Path

import minari
import pytest
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO

from pargym import compare


def unpacked(name, folder):
    shutil.unpack_archive(Path(__file__).with_name(name), folder)
    return folder


@pytest.mark.parametrize(
    ("name", "algorithm", "mean"), [("maskable-ppo", MaskablePPO, -4), ("ppo", PPO, -4), ("dqn", DQN, -3)]
)
def test_a_zip_from_train_scores_what_it_did(name, algorithm, mean, tmp_path):
    path = unpacked("models_format_1.zip", tmp_path) / f"{name}.zip"
    policies = {"zip": path, "model": algorithm.load(path), "random": "random"}
    result = compare("Hanoi-v0", policies, episodes=1, env_kwargs={"disks": 2})
    assert result["zip"].mean == result["model"].mean == mean


def test_a_dataset_still_opens_and_replays(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(unpacked("dataset_format_1.zip", tmp_path)))
    dataset = minari.load_dataset("hanoi/optimal-v0")
    env = dataset.recover_environment()
    assert (dataset.total_episodes, dataset.storage.metadata["pargym_format"]) == (3, 1)
    for episode in dataset:
        first, _ = env.reset(seed=2_000_000_000 + episode.id)
        steps = [env.step(action) for action in episode.actions]
        assert episode.observations.tolist() == [first.tolist(), *(step[0].tolist() for step in steps)]
        assert episode.rewards.tolist() == [step[1] for step in steps]
        assert steps[-1][4]["is_success"]
