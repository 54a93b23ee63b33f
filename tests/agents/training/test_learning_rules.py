"""What the trainer adds to Stable-Baselines3's algorithms, seen in the models that it saves."""

import itertools

import numpy as np
import pytest
import torch
from run_folders import quick, quick_ntuple, record

from pargym import UsageError
from pargym.policies.sb3.zip_model import read_model

pytestmark = pytest.mark.usefixtures("only_hanoi_has_baselines")

PLAIN = {"normalize_reward": False, "training_options": {}, "gamma": 0.5, "learning_rate": 0.02, "n_envs": 64}
FAST = {
    "maskable-ppo": {"n_steps": 2, "batch_size": 128, "n_epochs": 2, "ent_coef": 0},
    "dqn": {"learning_starts": 64, "target_update_interval": 256, "batch_size": 64},
}


def learnt_value(algo, position, **options):
    options |= {"observation": "compact", "max_steps": 1}
    agent = quick(algo=algo, steps=4096, env_kwargs=options, hyperparams=PLAIN | FAST[algo])
    if algo == "dqn":
        return agent.preferences(position)[1].max()
    return agent.model.policy.predict_values(torch.tensor([position])).item()


@pytest.mark.parametrize("algo", FAST)
def test_a_time_limit_is_not_the_end_of_the_return(algo):
    """Far from the goal a position is worth -1 - 1/2 - 1/4 - ..., though each episode is cut at -1."""
    assert learnt_value(algo, [0, 0, 0, 0], disks=4, start="random") == pytest.approx(-2, abs=0.2)


@pytest.mark.parametrize("algo", FAST)
def test_reaching_the_goal_on_the_last_step_is_the_end(algo):
    assert learnt_value(algo, [0], disks=1) == pytest.approx(-1, abs=0.1)


def models(folder, **settings):
    """The model after each quarter of the budget."""
    found = []

    def keep(point):
        found.append(read_model((folder / record(folder)["last"]["path"] / "model.zip").read_bytes()))

    settings["hyperparams"] |= {"validations": 4, "learning_rate": 0.008}
    quick(out=folder, steps=4 * 256, on_validation=keep, **settings)
    return found


def rates(models):
    return [model.policy.optimizer.param_groups[0]["lr"] for model in models]


@pytest.mark.parametrize(("anneal", "shares"), [(True, [1, 0.75, 0.5, 0.25]), (False, [1, 1, 1, 1])])
def test_the_learning_rate_and_the_entropy_bonus_fall_over_the_budget(tmp_path, anneal, shares):
    found = models(tmp_path, hyperparams={"anneal": anneal, "ent_coef": 0.4})
    assert rates(found) == pytest.approx(0.008 * np.array(shares))
    assert [model.ent_coef for model in found] == pytest.approx(0.4 * np.array(shares))


def test_dqn_explores_less_over_its_share_of_the_budget(tmp_path):
    schedule = {"exploration_fraction": 0.5, "exploration_final_eps": 0.2, "learning_starts": 0}
    found = models(tmp_path, algo="dqn", hyperparams=schedule)
    assert [model.exploration_rate for model in found] == pytest.approx([1, 0.6, 0.2, 0.2])
    assert rates(found) == pytest.approx([0.008, 0.006, 0.004, 0.002])


def test_a_resumed_run_goes_on_from_its_weights_and_its_place_in_the_schedule(tmp_path):
    stopped = quick(out=tmp_path, steps=512, hyperparams={"validations": 2}, on_validation=lambda p: False)
    quick(out=tmp_path, steps=512, hyperparams={"validations": 2}, resume=True)
    model = read_model((tmp_path / "checkpoints/512/model.zip").read_bytes())
    assert rates([model]) == pytest.approx([record(tmp_path)["hyperparams"]["learning_rate"] / 2])
    moved = np.abs(model.policy.features_extractor.arrays()[0] - stopped.layers[0])
    assert 0 < moved.max() < 0.01  # one step of Adam


def test_the_training_options_reach_their_share_of_the_envs(tmp_path):
    """In one update, 12 envs end 16 episodes of one step, and 4 envs end 2 episodes of eight."""
    changes = {"training_options": {"max_steps": 1}, "training_options_share": 0.75}
    points = []
    quick(env_kwargs={"max_steps": 8}, hyperparams=changes, on_validation=points.append)
    assert points[0].training_return == pytest.approx(-256 / (12 * 16 + 4 * 2))


@pytest.mark.parametrize(
    ("algo", "rate"), list(itertools.product(["maskable-ppo", "ppo", "dqn"], [1e9, 1e30]))
)
def test_divergence_is_one_line_and_is_never_saved(tmp_path, algo, rate):
    more = {"learning_starts": 0} if algo == "dqn" else {}
    hyperparams = {"learning_rate": rate, "net_arch": [16, 16, 16], "validations": 64, **more}
    with pytest.raises(UsageError, match=r"diverged.*lower learning_rate"):
        quick(out=tmp_path, algo=algo, steps=64 * 256, hyperparams=hyperparams)
    for file in tmp_path.rglob("weights.npz"):
        with np.load(file) as stored:
            assert np.isfinite(stored["layer0"]).all()


def test_an_ntuple_network_diverges_in_one_line_too():
    with pytest.raises(UsageError, match="diverged"):
        quick_ntuple(steps=1000, hyperparams={"learning_rate": 1e9})
