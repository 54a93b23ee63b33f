import json
import pickle
import shutil
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO

from pargym import compare, load_agent, train
from pargym.agents.pretrained import FOLDER
from pargym.games import OUR_GAMES


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    train("Hanoi", out=folder, steps=256, hyperparams={"n_envs": 16, "validations": 1})
    return folder


@pytest.fixture
def run(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "run")


def test_an_agent_outlives_its_folder_and_pickles(run):
    agent = load_agent(run)
    shutil.rmtree(run)
    assert agent.model.num_timesteps == 256
    copy = pickle.loads(pickle.dumps(agent))
    action, _ = copy.predict([0, 0, 0, 0])
    assert action.shape == ()
    assert action in (0, 1)
    assert isinstance(copy.model, MaskablePPO)


def test_predict_samples_its_probabilities_and_obeys_given_masks(run):
    agent, tower = load_agent(run), np.zeros((4000, 4), int)
    _, probabilities = agent.preferences(tower[0])
    assert np.bincount(agent.predict(tower)[0], minlength=6) / 4000 == pytest.approx(probabilities, abs=0.05)
    assert agent.predict(tower[0], action_masks=[0, 1, 0, 0, 0, 0])[0] == 1


def test_an_agent_plays_equal_spaces_and_refuses_others(run):
    load_agent(run, env=gym.make("Hanoi-v0", start="random", observation="compact", max_steps=9))
    load_agent("pretrained", env="WaTor", env_kwargs={"width": 12, "shark_max_energy": None})
    with pytest.raises(ValueError, match=r"another size of Hanoi-v0 \(disks=4\)"):
        load_agent(run, env=gym.make("Hanoi-v0", disks=5))
    with pytest.raises(ValueError, match="Hanoi-v0, not WaTor-v0"):
        load_agent(run, env="WaTor")
    with pytest.raises(ValueError, match="no setting 'depth'"):
        load_agent(run, depth=2)
    with pytest.raises(ValueError, match="env="):
        load_agent("pretrained")


@pytest.mark.parametrize(
    ("env_id", "wide", "tall"),
    [
        ("Slide2048-v0", {"rows": 2, "cols": 3}, {"rows": 3, "cols": 2}),
        ("BricRobo-v0", {"field": ["RGBYR"] * 4, "blocks": 1}, {"field": ["RGBY"] * 5, "blocks": 1}),
    ],
)
def test_a_board_turned_on_its_side_is_another_size(env_id, wide, tall):
    assert gym.make(env_id, **wide).observation_space == gym.make(env_id, **tall).observation_space
    agent = train(env_id, env_kwargs=wide, steps=16, hyperparams={"n_envs": 8, "validations": 1})
    with pytest.raises(ValueError, match="another size"):
        compare(env_id, [agent], env_kwargs=tall)


def test_masks_follow_the_env_that_is_played():
    env = gym.make("BricRobo-v0", entry_row=0, blocks=1)
    agent = load_agent("pretrained", env=env)
    observation, info = env.reset(seed=0)
    for _ in range(3):
        assert not agent.preferences(observation)[1][info["action_mask"] == 0].any()
        observation, *_, info = env.step(agent.predict(observation)[0])


def edit_record(run, **changes):
    (run / "run.json").write_text(json.dumps(json.loads((run / "run.json").read_text()) | changes))


def spoil(run, name, change):
    (file,) = run.rglob(name)
    file.write_bytes(change(file.read_bytes()))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda run: edit_record(run, format=4), "format 4.*upgrade"),
        (lambda run: edit_record(run, steps="many"), "run.json is damaged"),
        (lambda run: edit_record(run, env_kwargs={"disks": 0}), "run.json is damaged"),
        (lambda run: edit_record(run, best={"path": 3}), "run.json is damaged"),
        (lambda run: spoil(run, "run.json", lambda data: data[:99]), "run.json is damaged"),
        (lambda run: spoil(run, "run.json", lambda data: b"[]"), "run.json is damaged"),
        (lambda run: (run / "run.json").unlink(), "no run.json"),
        (lambda run: shutil.rmtree(run / "checkpoints"), "missing"),
        (lambda run: spoil(run, "model.zip", lambda data: data[:-1]), "model.zip is damaged"),
        (lambda run: spoil(run, "model.zip", lambda data: data[::-1]), "model.zip is damaged"),
        (lambda run: spoil(run, "weights.npz", lambda data: bytes(len(data))), "weights.npz is damaged"),
    ],
)
def test_a_damaged_run_is_refused_in_one_line(run, damage, cause):
    damage(run)
    for use in (load_agent, lambda run: train("Hanoi", out=run, steps=512, resume=True)):
        with pytest.raises(ValueError, match=cause) as refused:
            use(run)
        assert "\n" not in str(refused.value)


@pytest.mark.parametrize(
    ("algorithm", "encoding"), [(PPO, "onehot"), (MaskablePPO, "compact"), (DQN, "compact"), (A2C, "onehot")]
)
def test_a_stock_zip_plays_either_encoding_with_masks(tmp_path, algorithm, encoding):
    algorithm("MlpPolicy", gym.make("Hanoi-v0", observation=encoding)).save(tmp_path / "model.zip")
    agent = pickle.loads(pickle.dumps(load_agent(tmp_path / "model.zip", env="Hanoi")))
    assert type(agent.model) is algorithm
    assert agent.game is None
    assert agent.predict([0, 0, 0, 0])[0] in (0, 1)
    assert agent.predict(np.tile([0.0, 1, 0], 4))[0] in (2, 3)
    with pytest.raises(ValueError, match="another game or size"):
        load_agent(tmp_path / "model.zip", env="Slide2048")


def test_a_runs_own_zip_plays_like_the_run(run):
    from_zip, position = load_agent(next(run.rglob("model.zip")), env="Hanoi"), [0, 1, 2, 0]
    assert from_zip.preferences(position)[1] == pytest.approx(
        load_agent(run).preferences(position)[1], abs=1e-5
    )


def test_other_files_are_refused(tmp_path):
    (tmp_path / "notes.zip").write_text("hello")
    with pytest.raises(ValueError, match="is damaged, or is not a Stable-Baselines3 model"):
        load_agent(tmp_path / "notes.zip", env="Hanoi")
    with pytest.raises(ValueError, match=r"name one of its models, such as .*notes\.zip"):
        load_agent(tmp_path, env="Hanoi")
    with pytest.raises(ValueError, match="there is no"):
        load_agent(tmp_path / "absent")


def test_pretrained_agents_and_runs_play_without_torch(run):
    script = f"""
import sys
sys.modules["torch"] = None
import gymnasium as gym
from pargym import compare, load_agent
for env_id, source in [*((name, "pretrained") for name in {list(OUR_GAMES)}), ("Hanoi-v0", {str(run)!r})]:
    env = gym.make(env_id)
    env.reset(seed=0)
    env.step(load_agent(source, env=env).predict(env.reset()[0])[0])
compare("Hanoi-v0", [{str(run)!r}, "random"], episodes=1)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("env_id", OUR_GAMES)
def test_pretrained_weights_are_small_plain_arrays(env_id):
    assert (FOLDER / f"{env_id}.npz").stat().st_size < 2_000_000
    with np.load(FOLDER / f"{env_id}.npz", allow_pickle=False) as stored:
        assert dict(stored)


def test_pretrained_agents_meet_their_targets():
    assert set(compare("Hanoi", ["pretrained", "random"], episodes=1)["pretrained"].lengths) == {15}

    robo = compare("BricRobo", ["pretrained", "maze", "optimal"], env_kwargs={"split": "test"})
    assert np.mean(robo["pretrained"].successes) >= 0.99
    assert np.mean(robo["pretrained"].returns) > np.mean(robo["maze"].returns)
    assert np.mean(robo["pretrained"].lengths) < 1.1 * np.mean(robo["optimal"].lengths)

    sea = compare("WaTor", ["pretrained", "scent"])
    assert np.mean(sea["pretrained"].returns) > np.mean(sea["scent"].returns)

    assert np.mean(compare("Slide2048", ["pretrained", "random"])["pretrained"].returns) > 20_000
