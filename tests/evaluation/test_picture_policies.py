"""Every call that plays a policy gives it the form that its `observation_space` names."""

import gymnasium as gym
import minari
import numpy as np
import pytest
from sb3_contrib import MaskablePPO

import pargym
from pargym.agents.datasets import write_dataset
from pargym.envs.hanoi.game import Hanoi

OPTIONS = {"disks": 2, "max_steps": 10}
GAME = Hanoi(**OPTIONS)
PATH = [[0, 0], [1, 0], [1, 2], [2, 2]]
MOVES = [0, 1, 3]  # AB, AC, BC


class Recogniser:
    """Plays perfectly, but only if it gets the very pictures that an env of its form returns."""

    def __init__(self, form, channels_first=False):
        env = gym.make("Hanoi-v0", observation=form, **OPTIONS)
        self.pictures = np.array([env.reset()[0], *(env.step(move)[0] for move in MOVES)])
        self.observation_space = env.observation_space
        if channels_first:
            self.pictures = self.pictures.transpose(0, 3, 1, 2)
            self.observation_space = gym.spaces.Box(0, 255, (3, 84, 84), np.uint8)

    def predict(self, observation, **_):
        known = [picture.tolist() for picture in self.pictures]
        return np.array([MOVES[known.index(picture.tolist())] for picture in observation]), None


def test_compare_gives_each_policy_its_own_form():
    policies = {
        "grid": Recogniser("grid"),
        "pixels": Recogniser("pixels"),
        "first": Recogniser("pixels", True),
    }
    result = pargym.compare("Hanoi-v0", policies, episodes=2, env_kwargs=OPTIONS)
    assert [(result[name].score, result[name].regrets.max()) for name in policies] == [(1, 0)] * 3


def test_a_function_gets_the_envs_form():
    def by_grid(grid):
        return MOVES[PATH.index(grid[0].argmax(axis=1).tolist())]

    result = pargym.compare("Hanoi-v0", [by_grid], episodes=2, env_kwargs=OPTIONS | {"observation": "grid"})
    assert result["by_grid"].score == 1


def test_a_grid_of_another_size_is_refused():
    with pytest.raises(pargym.UsageError, match=r"another game or size"):
        pargym.compare("Hanoi-v0", [Recogniser("grid")], episodes=2)


@pytest.mark.slow
def test_watch_plays_a_policy_on_pixels(tmp_path):
    pargym.watch(
        "Hanoi-v0", Recogniser("pixels"), env_kwargs=OPTIONS, explain=True, record=tmp_path / "a.gif"
    )
    assert (tmp_path / "a.gif").read_bytes().startswith(b"GIF")


@pytest.mark.parametrize(("stored", "seen"), [("pixels", "grid"), ("grid", "pixels")])
def test_a_dataset_holds_the_envs_form_without_loss(stored, seen, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    options = OPTIONS | {"observation": stored}
    write_dataset("Hanoi-v0", Recogniser(seen), episodes=1, dataset_id="mine-v0", env_kwargs=options)
    assert np.array_equal(minari.load_dataset("mine-v0")[0].observations, Recogniser(stored).pictures)


@pytest.mark.parametrize(("form", "network"), [("pixels", "CnnPolicy"), ("grid", "MlpPolicy")])
def test_a_loaded_model_acts_as_it_did_on_any_form(form, network, tmp_path):
    venv = pargym.make_vec_env("Hanoi-v0", env_kwargs=OPTIONS | {"observation": form})
    small = {"features_extractor_kwargs": {"features_dim": 8}} if form == "pixels" else {}
    model = MaskablePPO(network, venv, n_steps=4, batch_size=4, n_epochs=1, policy_kwargs=small, seed=0)
    model.learn(4).save(tmp_path / "model.zip")
    agent = pargym.load_agent(tmp_path / "model.zip", env="Hanoi-v0", env_kwargs=OPTIONS)

    compact = np.array([[small, large] for small in range(3) for large in range(2)])
    pictures, masks = GAME.encode(compact, form), GAME.masks(compact)
    chances = model.policy.get_distribution(model.policy.obs_to_tensor(pictures)[0], masks).distribution.probs
    for given in (pictures, compact):
        np.testing.assert_allclose(agent.preferences(given)[1], chances.detach(), atol=1e-6)
    assert agent.predict(pictures[0], deterministic=True)[0].tolist() == chances[0].argmax()
    result = pargym.compare("Hanoi-v0", {"model": model, "zip": agent}, episodes=2, env_kwargs=OPTIONS)
    assert result["model"].returns.tolist() == result["zip"].returns.tolist()


@pytest.mark.parametrize("form", ["grid", "pixels"])
def test_train_says_what_to_use_instead(form, tmp_path):
    with pytest.raises(pargym.UsageError, match="make_vec_env"):
        pargym.train("Hanoi-v0", env_kwargs={"observation": form}, steps=1, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
