import json
import threading
from importlib.metadata import version

import gymnasium as gym
import numpy as np
import pytest
import torch
from run_folders import curve, quick, record, same_weights
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from pargym import compare, load_agent, tabulate, train
from pargym.agents.training import validation
from pargym.envs.batch import Batch
from pargym.envs.lookup import make_game
from pargym.randomness.seeds import VALIDATION_SEED
from pargym.registry import GAMES
from pargym.solvers.base import Random

MODELS = {"maskable-ppo": MaskablePPO, "ppo": PPO, "dqn": DQN}

pytestmark = pytest.mark.usefixtures("only_hanoi_has_baselines")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.usefixtures("picture")
def test_the_hanoi_preset_finds_the_fifteen_moves(tmp_path):
    agent = train("Hanoi-v0", out=tmp_path)
    assert list(compare("Hanoi-v0", {"agent": agent, "random": "random"}, episodes=1)["agent"].lengths) == [
        15
    ]

    run = record(tmp_path)
    assert (run["format"], run["env"], run["algo"], run["seed"]) == (3, "Hanoi-v0", "maskable-ppo", 0)
    assert run["env_kwargs"]["max_steps"] == 128
    assert run["versions"]["torch"] == version("torch")
    assert any("start=random" in aid for aid in run["uses"])
    assert int(curve(tmp_path)[-1]["steps"]) == run["steps"]
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")
    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert -15 in [event.value for event in events.Scalars("eval/mean_reward")]
    assert "train/value_loss" in events.Tags()["scalars"]


def test_the_2048_preset_masters_the_smallest_board_in_its_short_budget():
    small = {"rows": 2, "cols": 2}
    agent = train("Slide2048-v0", env_kwargs=small, hyperparams={"validations": 1})
    assert tabulate("Slide2048-v0", env_kwargs=small).evaluate(agent).gap < 1  # of about 67


@pytest.mark.parametrize("algo", MODELS)
@pytest.mark.parametrize("env_id", GAMES)
def test_the_agent_agrees_with_its_model_in_either_encoding(env_id, algo):
    early = {"learning_starts": 64} if algo == "dqn" else {}
    agent = quick(env_id, algo=algo, hyperparams=early | {"learning_rate": 0.01})
    assert type(agent.model) is MODELS[algo]
    envs = gym.make_vec(env_id, num_envs=32)
    onehot, info = envs.reset(seed=0)
    for _ in range(5):
        actions, _ = agent.predict(onehot)
        assert info["action_mask"][range(32), actions].all()
        onehot, *_, info = envs.step(actions)
    legal = info["action_mask"].astype(bool)

    kind, preferences = agent.preferences(onehot)
    with torch.no_grad():
        if algo == "dqn":
            expected = np.where(legal, agent.model.q_net(torch.tensor(onehot)), -np.inf)
        else:
            expected = agent.model.policy.get_distribution(torch.tensor(onehot)).distribution.probs.numpy()
            expected = expected * legal / (expected * legal).sum(axis=1, keepdims=True)
    assert kind == ("values" if algo == "dqn" else "probabilities")
    np.testing.assert_allclose(preferences, expected, atol=1e-4)
    alone = [agent.preferences(row)[1] for row in agent.game.compact(onehot)]
    assert np.array_equal(alone, preferences)


@pytest.mark.parametrize(("algo", "more"), [("ppo", {"n_epochs": 4}), ("dqn", {})])
def test_the_other_algorithms_learn(algo, more):
    options = {"disks": 2, "observation": "compact"}
    smaller = {"n_envs": 32, "batch_size": 128, "gamma": 0.8, "validations": 2} | more
    agent = train("Hanoi", algo=algo, env_kwargs=options, steps=12_000, hyperparams=smaller)
    result = compare("Hanoi", {"agent": agent, "random": "random"}, env_kwargs={"disks": 2}, episodes=1)
    assert list(result["agent"].lengths) == [3]


@pytest.mark.parametrize("algo", ["maskable-ppo", "dqn"])
def test_a_seed_gives_the_same_weights(algo):
    first, again, other = (
        quick("Slide2048", algo=algo, steps=3000, seed=s) for s in (2**64 - 1, 2**64 - 1, 1)
    )
    assert same_weights(first, again)
    assert not same_weights(first, other)


def test_training_seeds_are_high_and_never_shared(monkeypatch, tmp_path):
    used, reset = [], Batch.reset

    def noting(batch, seeds):
        used.extend([] if 0 <= int(seeds[0]) - VALIDATION_SEED < 100 else seeds.tolist())
        return reset(batch, seeds)

    monkeypatch.setattr(Batch, "reset", noting)
    quick(seed=1)
    quick(out=tmp_path)
    quick(out=tmp_path, steps=512, resume=True)
    assert len(set(used)) == len(used) == 3 * 16
    assert min(used) >= 2**63


def test_resuming_carries_the_optimiser_the_normalisation_and_the_steps(tmp_path):
    quick(out=tmp_path, steps=512)
    train("Hanoi", out=tmp_path, steps=768, resume=True)  # what is left out is the run's
    last = tmp_path / record(tmp_path)["last"]["path"]
    model = MaskablePPO.load(last / "model.zip")
    assert record(tmp_path)["steps"] == model.num_timesteps == 768
    assert {int(state["step"]) for state in model.policy.optimizer.state.values()} == {3}
    assert round(json.loads((last / "normalization.json").read_text())["count"]) == 768

    finished = contents(tmp_path)
    train("Hanoi", out=tmp_path, steps=768, resume=True)
    assert contents(tmp_path) == finished


def test_the_agent_is_the_best_validated_checkpoint(tmp_path):
    agent = quick(
        "Slide2048", out=tmp_path, steps=2048, hyperparams={"validations": 8, "learning_rate": 0.05}
    )
    validated = [float(row["validation_return"]) for row in curve(tmp_path) if row["validation_return"]]
    assert len(validated) == 8
    replay = compare("Slide2048", {"agent": agent, "random": "random"}, seed=2**62, episodes=2)
    assert np.mean(replay["agent"].returns) == max(validated)
    assert len(list((tmp_path / "checkpoints").iterdir())) <= 2


def test_the_first_budget_reached_ends_the_run(tmp_path):
    quick(out=tmp_path / "time", steps=10**12, minutes=0.002)
    quick(out=tmp_path / "only-time", steps=None, minutes=0.002)
    quick(out=tmp_path / "steps", steps=100, minutes=60)
    assert record(tmp_path / "time")["best"]
    assert record(tmp_path / "only-time")["best"]
    assert record(tmp_path / "steps")["steps"] == 112  # a whole step of each of the 16 envs


@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_several_seeds_make_a_group_of_the_same_agents(tmp_path, jobs):
    agents = quick(out=tmp_path, seed=[2, 10], jobs=jobs)
    assert same_weights(agents[1], quick(seed=10))
    assert np.shape(compare("Hanoi", [tmp_path, "random"], episodes=3)[str(tmp_path)].returns) == (2, 3)
    with pytest.raises(ValueError, match="folder of runs"):
        load_agent(tmp_path)
    with pytest.raises(ValueError, match="folder of runs"):
        quick(out=tmp_path)


def test_bricrobo_trains_on_its_training_split_unless_told():
    assert quick("BricRobo").game.split == "train"
    assert quick("BricRobo", env_kwargs={"split": "all"}).game.split == "all"


def test_randoms_baseline_is_a_mean_even_where_one_episode_validates():
    validator = validation.Validator(make_game("Hanoi", {"disks": 1}), 1)
    with validator.estimating_baselines(wait=True):
        assert validator.baselines["random"] == pytest.approx(-2, abs=0.4)  # a move ends it with chance 1/2


def test_baselines_are_random_and_par_whether_estimated_or_played_in_full():
    estimating, playing = (validation.Validator(make_game("Hanoi", {"disks": 3}), 30) for _ in range(2))
    playing.play_baselines()
    with estimating.estimating_baselines(wait=True):
        assert (estimating.baselines, estimating.estimated) == (playing.baselines, {})
    assert playing.baselines.pop("random") < -20
    assert playing.baselines == {"optimal": -7}


def test_training_does_not_wait_for_par(monkeypatch, tmp_path):
    released = threading.Event()
    monkeypatch.setattr(Random, "choose", lambda _, compact, noise: released.wait() * compact[:, 0] * 0)
    try:
        quick(out=tmp_path)
    finally:
        released.set()
    assert record(tmp_path)["baselines"] == {}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"algo": "sac"}, "algo must be one of"),
        ({"steps": 0}, "steps"),
        ({"minutes": float("nan")}, "minutes"),
        ({"seed": -1}, "seed"),
        ({"seed": [1, 1]}, "different"),
        ({"threads": 0}, "threads"),
        ({"jobs": 0}, "jobs"),
        ({"device": "abacus"}, "device"),
        ({"hyperparams": {"learning_rte": 1}}, "no hyperparameter 'learning_rte'"),
        ({"hyperparams": {"gamma": 2}}, "gamma"),
        ({"hyperparams": {"encoder": "tile-pairs"}}, "encoder"),
        ({"hyperparams": {"training_options": {"disks": 3}}}, "training_options"),
        ({"hyperparams": {"n_steps": 10**9}}, "memory"),
        ({"env_kwargs": {"disks": 0}}, "disks"),
    ],
)
def test_bad_input_leaves_no_folder(tmp_path, settings, cause):
    with pytest.raises(ValueError, match=cause):
        quick(out=tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()


def test_a_run_is_never_overwritten_or_resumed_as_another(tmp_path):
    quick(out=tmp_path)
    before = contents(tmp_path)
    for settings, cause in [
        ({"resume": False}, "already holds a run"),
        ({"env": "WaTor"}, "env=Hanoi-v0"),
        ({"env_kwargs": {"disks": 5}}, "disks=4"),
        ({"algo": "dqn"}, "algo=maskable-ppo"),
        ({"seed": 1}, "seed=0"),
        ({"seed": [0, 1]}, "single run"),
        ({"hyperparams": {"gamma": 0.5}}, "gamma="),
    ]:
        with pytest.raises(ValueError, match=cause):
            quick(**{"out": tmp_path, "steps": 512, "resume": True} | settings)
    assert contents(tmp_path) == before


def test_a_users_own_checkpoints_are_left_alone(tmp_path):
    (tmp_path / "checkpoints" / "100").mkdir(parents=True)
    with pytest.raises(ValueError, match="has checkpoints"):
        quick(out=tmp_path)
    assert (tmp_path / "checkpoints" / "100").exists()
