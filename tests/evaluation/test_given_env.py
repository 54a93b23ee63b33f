"""An env's wrappers do not apply to what pargym plays, and that is never silent."""

import gymnasium as gym
import pytest
from gymnasium import wrappers
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env as make_dummy_vec_env
from stable_baselines3.common.vec_env import VecNormalize

import pargym
from pargym import compare, make_vec_env, train, watch
from pargym.envs.wator import parallel_env
from pargym.evaluation.datasets import write_dataset

CUT = {"max_episode_steps": 5}

USES = {
    "compare": lambda env: compare(env, ["random"], episodes=1),
    "train": lambda env: train(env, steps=16, hyperparams={"n_envs": 8, "validations": 1}),
    "watch": lambda env: watch(env, record="a.mp4"),
    "make_vec_env": make_vec_env,
    "write_dataset": lambda env: write_dataset(env, "random", "a-v0", episodes=1),
}


def hanoi(**options):
    return gym.make("Hanoi-v0", disks=1, **options)


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_every_function_warns_at_its_caller_and_refuses_many_agents(use, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    with pytest.warns(UserWarning, match="without its ClipReward") as caught:
        use(wrappers.ClipReward(hanoi(), -0.5, 0))
    assert caught[0].filename == __file__
    with pytest.raises(ValueError, match="not a parallel_env"):
        use(parallel_env(width=5, height=5))


@pytest.mark.parametrize(
    ("make", "lost"),
    [
        (lambda: wrappers.ClipReward(hanoi(**CUT), -1, 0), "ClipReward, max_episode_steps"),
        (lambda: gym.make_vec("Hanoi-v0", 2, **CUT), "max_episode_steps"),
        (lambda: gym.make_vec("Hanoi-v0", 2, "sync", **CUT), "max_episode_steps"),
        (lambda: wrappers.vector.NormalizeReward(gym.make_vec("Hanoi-v0", 2)), "NormalizeReward"),
        (lambda: VecNormalize(make_vec_env("Hanoi-v0", env_kwargs=CUT)), "VecNormalize, max_episode_steps"),
        (
            lambda: make_dummy_vec_env("Hanoi-v0", 2, wrapper_class=wrappers.NormalizeReward),
            "NormalizeReward",
        ),
    ],
)
def test_a_comparison_notes_what_was_left_out(make, lost):
    with pytest.warns(UserWarning, match=lost):
        (note,) = USES["compare"](make()).notes
    assert note.endswith(f"without its {lost}.")


@pytest.mark.parametrize(
    "make",
    [
        lambda: wrappers.RecordEpisodeStatistics(hanoi()),
        lambda: gym.make_vec("Hanoi-v0", 2, max_episode_steps=-1),
        lambda: make_dummy_vec_env("Hanoi-v0", 2),
    ],
)
def test_wrappers_that_only_look_on_pass(make):
    assert USES["compare"](make()).notes == []


def test_a_model_that_saw_normalised_observations_needs_them(tmp_path):
    venv = VecNormalize(make_vec_env("Hanoi-v0", n_envs=4, seed=0))
    model = PPO("MlpPolicy", venv, n_steps=4, batch_size=16, n_epochs=1, seed=0).learn(16)
    model.save(path := tmp_path / "model.zip")
    for each in (model, PPO.load(path), PPO.load(path, env=venv)):
        with pytest.raises(ValueError, match="normalised observations") as refused:
            compare("Hanoi-v0", [each])
    assert "Policy(normalize=)" in str(refused.value)
    remedy = pargym.Policy(model, normalize=venv)
    assert compare("Hanoi-v0", {"mine": remedy, "par": "optimal"}, episodes=1)["mine"].lengths[0] >= 15
