import pickle
import shutil
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from doc_examples import commands
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

from pargym import compare, load_agent, make_vec_env
from pargym.games import OUR_GAMES
from pargym.scripts.main import main

pytestmark = pytest.mark.slow


@pytest.fixture
def zoo_train(monkeypatch):
    """The page's command, on any game and with more arguments. Gives the saved model's path."""
    from rl_zoo3.train import train

    def run(env_id, *more):
        module, *arguments = commands("docs/libraries.md", "python -m")[0]
        assert module == "rl_zoo3.train"
        monkeypatch.setattr(sys, "argv", [module, *arguments, "--env", env_id, *more])
        sys.modules.pop("pargym.agents.zoo", None)  # the Zoo uses up the entries that it reads
        train()
        return Path(f"logs/ppo/{env_id}_1/{env_id}.zip")

    return run


@pytest.mark.parametrize("env_id", OUR_GAMES)
def test_the_zoo_trains_and_compare_reads_its_model(env_id, zoo_train):
    model = zoo_train(env_id, "-n", "1")
    assert main(["compare", env_id, str(model), "random", "--episodes", "2"]) == 0


def test_the_recipe_solves_hanoi(zoo_train):
    model = zoo_train("Hanoi-v0")
    assert main(commands("docs/libraries.md", "pargym")[0]) == 0
    agent, env = load_agent(model, env="Hanoi-v0"), gym.make("Hanoi-v0", max_steps=20)
    observation, _ = env.reset()
    solved = cut = False
    while not (solved or cut):
        observation, _, solved, cut, _ = env.step(agent.predict(observation, deterministic=True)[0])
    assert solved


def test_normalised_observations_are_applied_and_never_dropped(zoo_train):
    path = zoo_train("Slide2048-v0", "-n", "1", "--hyperparams", "normalize:True")
    statistics = path.parent / "Slide2048-v0/vecnormalize.pkl"
    envs = VecNormalize.load(statistics, make_vec_env("Slide2048-v0", n_envs=16, seed=0))
    envs.training = False
    policy = PPO.load(path).policy
    expected = policy.get_distribution(policy.obs_to_tensor(envs.reset())[0]).distribution.logits

    agent = pickle.loads(pickle.dumps(load_agent(path.parent, env="Slide2048-v0")))
    compact = envs.unwrapped.game.compact(envs.get_original_obs())
    np.testing.assert_allclose(agent.scores(compact), expected.detach(), atol=1e-6)

    with pytest.raises(ValueError, match="trained on normalised observations"):
        load_agent(shutil.copy(path, "alone.zip"), env="Slide2048-v0")
    statistics.write_bytes(b"damaged")
    with pytest.raises(ValueError, match=r"vecnormalize\.pkl is damaged"):
        load_agent(path, env="Slide2048-v0")


def test_the_options_of_its_training_are_known(zoo_train):
    def notes(model, **options):
        result = compare("BricRobo", [model, "random"], episodes=1, env_kwargs={"split": "test", **options})
        return [note for note in result.notes if "without action masks" not in note]

    path = zoo_train("BricRobo-v0", "-n", "1")
    assert notes(path) == []
    shutil.rmtree("logs")
    zoo_train("BricRobo-v0", "-n", "1", "--env-kwargs", "blocks:1", "max_episode_steps:50")
    with pytest.warns(UserWarning, match="trained on split='all'"):
        assert notes(path, blocks=1)
    with pytest.raises(ValueError, match="trained on BricRobo-v0, not Hanoi-v0"):
        load_agent(path.parent, env="Hanoi")
    with pytest.raises(ValueError, match=r"such as logs.ppo.BricRobo-v0_1$"):
        load_agent("logs/ppo", env="BricRobo")
    (path.parent / "BricRobo-v0/args.yml").write_text("[")
    with pytest.raises(ValueError, match=r"damaged args\.yml"):
        load_agent(path, env="BricRobo")


@pytest.mark.parametrize("disks", [4, 8])
def test_stacked_frames_are_not_taken_for_a_larger_game(zoo_train, disks):
    path = zoo_train("Hanoi-v0", "-n", "1", "--hyperparams", "frame_stack:2")
    with pytest.raises(ValueError, match="is for a wrapper such as frame_stack"):
        load_agent(path, env="Hanoi", env_kwargs={"disks": disks})


def test_a_wrapper_that_is_left_out_is_refused(zoo_train):
    wrapper = "env_wrapper:'gymnasium.wrappers.NormalizeReward'"
    with pytest.raises(ValueError, match="in wrappers"):
        load_agent(zoo_train("Hanoi-v0", "-n", "1", "--hyperparams", wrapper), env="Hanoi")
