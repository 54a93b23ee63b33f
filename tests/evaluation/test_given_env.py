"""An env that is given counts with its wrappers, step limit and starts, or is refused."""

import contextlib

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env as make_dummy_vec_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import SubprocVecEnv, VecNormalize

import pargym
from pargym import compare, make_vec_env, train, watch
from pargym.agents.datasets import write_dataset
from pargym.envs.wator import parallel_env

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


def near_goal():
    env = gym.make("Hanoi-v0")
    env.unwrapped.set_starts([{"pegs": [0, 2, 2, 2]}])
    return env


def sticky():
    return wrappers.StickyAction(gym.make("pargym:Hanoi-v0"), 0.5)


def plain_loop(env, seeds):
    solver, returns = pargym.make_solver("optimal", env), []
    for seed in seeds:
        (observation, _), total, over = env.reset(seed=seed), 0, False
        while not over:
            observation, reward, terminated, truncated, _ = env.step(int(solver.predict(observation)[0]))
            total, over = total + reward, terminated or truncated
        returns.append(total)
    return returns


@pytest.mark.parametrize(
    ("make", "named"),
    [
        (sticky, "StickyAction"),
        (near_goal, "set_starts"),
        (lambda: gym.make("Hanoi-v0", **CUT), "max_episode_steps=5"),
    ],
)
def test_an_env_is_measured_as_it_plays_in_a_plain_loop(make, named, tmp_path):
    env = Monitor(make(), str(tmp_path / "log"))  # which holds an open file
    result = compare(env, ["optimal"], episodes=10)
    assert result["optimal"].returns.tolist() == plain_loop(make(), result.seeds)
    assert result["optimal"].mean != -15
    assert f"Hanoi-v0 in {named}:" in str(result)
    assert env.get_total_steps() == 0
    tracked = pargym.Tracker(env, episodes=10).record("optimal", 0)
    assert tracked.mean == np.mean(plain_loop(make(), range(2**62, 2**62 + 10)))


def test_another_envs_heading_names_its_wrappers_and_options():
    env = wrappers.ClipReward(gym.make("FrozenLake-v1", map_name="8x8", max_episode_steps=7), 0, 1)
    assert "FrozenLake-v1 map_name=8x8 in ClipReward, max_episode_steps=7:" in str(compare(env, ["random"]))


def test_a_wrapper_that_reads_the_env_reads_its_own_copy():
    def make():
        inner = gym.make("CartPole-v1")
        return wrappers.TransformReward(inner, lambda reward: inner.unwrapped.state[0])

    copied, made = (compare(env, ["random"], episodes=3)["random"].returns for env in (make(), make))
    assert len(set(made)) == 3
    assert copied.tolist() == made.tolist()


@pytest.mark.parametrize("name", ["train", "make_vec_env", "write_dataset"])
def test_what_plays_the_game_alone_refuses_more(name):
    with pytest.raises(ValueError, match="without the env's ClipReward; give its id"):
        USES[name](wrappers.ClipReward(hanoi(), -0.5, 0))


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_many_agents_are_refused(use):
    with pytest.raises(ValueError, match="not a parallel_env"):
        use(parallel_env(width=5, height=5))


@pytest.mark.parametrize(
    ("make", "lost"),
    [
        (lambda: SubprocVecEnv([sticky], "fork"), "StickyAction"),
        (lambda: gym.vector.AsyncVectorEnv([near_goal], context="fork"), "set_starts"),
        (lambda: gym.vector.SyncVectorEnv([hanoi, lambda: hanoi(max_steps=9)]), "different options"),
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
def test_a_batch_that_is_more_than_its_game_is_refused(make, lost):
    with contextlib.closing(make()) as envs, pytest.raises(ValueError, match=f"{lost}.*give one env"):
        USES["compare"](envs)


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


def test_a_model_whose_records_cannot_tell_is_refused_until_the_user_says(tmp_path):
    DQN("MlpPolicy", hanoi(), buffer_size=50, seed=0).learn(8).save(path := tmp_path / "model.zip")
    expected = compare(hanoi(), {"m": DQN.load(path)})["m"].mean
    doubtful = DQN.load(path, env=hanoi())
    with pytest.raises(ValueError, match=r"may have trained on normalised.*normalize=False"):
        compare(hanoi(), {"m": doubtful})
    assert compare(hanoi(), {"m": pargym.Policy(doubtful, normalize=False)})["m"].mean == expected
    assert compare(hanoi(), {"m": f"{path},normalize=false,masks=false"})["m"].mean == expected


def test_a_model_from_inside_gymnasiums_normalising_wrapper_is_refused(tmp_path):
    env = wrappers.NormalizeObservation(gym.make("CartPole-v1"))
    model = PPO("MlpPolicy", env, n_steps=8, batch_size=8, n_epochs=1, seed=0).learn(8)
    with pytest.raises(ValueError, match="normalising wrapper"):
        compare("CartPole-v1", [model])
    assert compare(env, {"m": model}, episodes=2).wrappers == ["NormalizeObservation"]
