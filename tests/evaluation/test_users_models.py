"""Stable-Baselines3's models as users train and save them, against their own `predict` in a plain loop."""

import sys
from functools import partial

import numpy as np
import pytest
from sb3_contrib import ARS, QRDQN, TRPO, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

import pargym
from pargym import Policy, UsageError, compare
from pargym.scripts.main import main

GAME, OPTIONS, SEED = "Slide2048-v0", {"rows": 2, "cols": 3, "max_steps": 30}, 10**9
SHORT = {"n_steps": 16, "batch_size": 16}
MAKERS = {
    "A2C": partial(A2C, "MlpPolicy"),
    "DQN": partial(DQN, "MlpPolicy", buffer_size=100),
    "PPO": partial(PPO, "MlpPolicy", **SHORT),
    "QRDQN": partial(QRDQN, "MlpPolicy", buffer_size=100),
    "TRPO": partial(TRPO, "MlpPolicy", **SHORT),
    "RecurrentPPO": partial(RecurrentPPO, "MlpLstmPolicy", policy_kwargs={"lstm_hidden_size": 8}, **SHORT),
    "ARS": partial(ARS, "MlpPolicy", n_delta=2, zero_policy=False),
    "MaskablePPO": partial(MaskablePPO, "MlpPolicy", **SHORT),
}


def envs():
    return pargym.make_vec_env(GAME, env_kwargs=OPTIONS)


def own_loop(model, venv, *, masked=False):
    returns = []
    for seed in range(SEED, SEED + 6):
        venv.seed(seed)
        observation, state, done = venv.reset(), None, [False]
        while not done[0]:
            masks = {"action_masks": np.array(venv.env_method("action_masks"))} if masked else {}
            action, state = model.predict(observation, state, deterministic=True, **masks)
            observation, _, done, infos = venv.step(action)
        returns.append(infos[0]["episode"]["r"])
    return returns


def played(policy):
    result = compare(GAME, {"m": policy, "r": "random"}, episodes=6, env_kwargs=OPTIONS)
    return result["m"], " ".join(result.notes)


@pytest.mark.parametrize("name", MAKERS)
def test_a_zip_loads_as_its_own_class_and_plays_as_it_would_itself(name, tmp_path):
    model, path = MAKERS[name](envs(), seed=0).learn(32), tmp_path / "model.zip"
    model.save(path)
    assert type(pargym.load_agent(path, env=GAME, env_kwargs=OPTIONS).model) is type(model)
    assert played(f"{path},masks=false")[0].returns.tolist() == own_loop(model, envs())
    masked, notes = played(path)
    assert not masked.illegal_moves.any()
    assert ("trained without action masks" in notes) == (name != "MaskablePPO")


@pytest.fixture(scope="module")
def normalised():
    venv = VecFrameStack(statistics := VecNormalize(envs()), 2)
    model = MAKERS["MaskablePPO"](venv, seed=0).learn(64)
    statistics.training = False
    return model, statistics, own_loop(model, venv, masked=True)


def test_a_normalised_and_stacked_model_keeps_its_masks(normalised, tmp_path):
    model, statistics, expected = normalised
    assert played(Policy(model, normalize=statistics, frame_stack=2))[0].returns.tolist() == expected
    model.save(tmp_path / "m.zip")
    statistics.save(tmp_path / "s.pkl")
    assert (
        played(f"{tmp_path}/m.zip,normalize={tmp_path}/s.pkl,frame_stack=2")[0].returns.tolist() == expected
    )


def test_a_stacked_model_without_its_stack_is_told_the_remedy(normalised):
    with pytest.raises(UsageError, match="frame_stack"):
        played(normalised[0])


@pytest.mark.parametrize("name", ["PPO", "DQN", "ARS"])
@pytest.mark.parametrize("form", ["object", "zip", "loaded onto a plain env"])
def test_a_normalised_model_is_never_scored_on_plain_inputs(name, form, tmp_path):
    model, path = MAKERS[name](VecNormalize(envs()), seed=0).learn(32), tmp_path / "m.zip"
    model.save(path)
    policy = {"object": model, "zip": path}.get(form) or type(model).load(path, envs())
    with pytest.raises(UsageError, match=r"Policy\(normalize=\)"):
        played(policy)


def test_a_plain_zip_ignores_its_neighbours_statistics(normalised, tmp_path):
    model = MAKERS["MaskablePPO"](envs(), seed=0).learn(32)
    model.save(tmp_path / "plain.zip")
    (tmp_path / GAME).mkdir()
    normalised[1].save(tmp_path / GAME / "vecnormalize.pkl")
    assert played(tmp_path / "plain.zip")[0].returns.tolist() == own_loop(model, envs(), masked=True)


def test_a_zip_finds_its_network_in_the_working_folder(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own_nets.py").write_text("import torch\nclass Mine(torch.nn.Tanh): pass\n")
    with monkeypatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        PPO("MlpPolicy", "Hanoi-v0", policy_kwargs={"activation_fn": __import__("own_nets").Mine}).save(
            "m.zip"
        )
    del sys.modules["own_nets"]
    assert main(["compare", "Hanoi", "m.zip", "random", "--episodes", "2"]) == 0
    del sys.modules["own_nets"]
    (tmp_path / "own_nets.py").unlink()
    assert main(["compare", "Hanoi", "m.zip", "random", "--episodes", "2"]) == 2
    said = capsys.readouterr().err.splitlines()[-1]
    assert "own_nets" in said
    assert "damaged" not in said


def test_a_model_of_another_env_is_compared_as_an_object_and_as_a_zip(tmp_path):
    model = PPO("MlpPolicy", "CartPole-v1", seed=0, **SHORT).learn(32)
    model.save(tmp_path / "m.zip")
    result = compare(
        "CartPole-v1",
        {"mine": model, "zip": tmp_path / "m.zip", "rule": lambda o: int(o[2] + o[3] > 0)},
        par="rule",
        episodes=5,
    )
    assert result["mine"].returns.tolist() == result["zip"].returns.tolist()
    assert result["mine"].score < 1
