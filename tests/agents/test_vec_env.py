import copy

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import PPO
from stable_baselines3.common import env_util
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize

from pargym import make_vec_env
from pargym.registry import GAMES
from pargym.solvers import make_solver

pytestmark = pytest.mark.filterwarnings("error")


def comparable(infos):
    plain = [{key: np.asarray(value).tolist() for key, value in info.items()} for info in infos]
    return [info | {"episode": info["episode"] | {"t": 0}} if "episode" in info else info for info in plain]


@pytest.mark.parametrize("observation", ["onehot", "compact"])
@pytest.mark.parametrize("env_id", GAMES)
class TestEveryGame:
    def test_the_checker_finds_nothing_to_warn_of(self, env_id, observation):
        check_env(gym.make(env_id, observation=observation))

    def test_the_native_batch_is_the_librarys_loop_over_single_envs(self, env_id, observation):
        options = {
            "observation": observation,
            "max_steps": 12,
            **({"start": "random", "disks": 2} if "Hanoi" in env_id else {}),
        }
        native = make_vec_env(env_id, n_envs=4, seed=7, env_kwargs=options)
        looped = env_util.make_vec_env(env_id, 4, seed=7, env_kwargs=options)
        assert np.array_equal(native.reset(), looped.reset())
        kept = []
        for actions in np.random.default_rng(0).integers(4, size=(40, 4)):
            ours, theirs = native.step(actions), looped.step(actions)
            assert [(a.dtype, a.tolist()) for a in ours[:3]] == [(a.dtype, a.tolist()) for a in theirs[:3]]
            assert comparable(ours[3]) == comparable(theirs[3])
            assert comparable(native.reset_infos) == comparable(looped.reset_infos)
            assert np.array_equal(get_action_masks(native), get_action_masks(looped))
            kept.append((ours, copy.deepcopy(ours)))
        assert all(np.array_equal(a[0], b[0]) and comparable(a[3]) == comparable(b[3]) for a, b in kept)
        assert np.array_equal(native.reset(), looped.reset())  # the seed applied only once

    @pytest.mark.parametrize("algorithm", [PPO, MaskablePPO])
    def test_a_stock_algorithm_trains(self, env_id, observation, algorithm):
        env = gym.make(env_id, observation=observation)
        model = algorithm("MlpPolicy", env, n_steps=16, batch_size=16, n_epochs=1, seed=0)
        before = model.policy.parameters_to_vector()
        after = model.learn(32).policy.parameters_to_vector()
        assert np.isfinite(after).all()
        assert not np.array_equal(before, after)


def test_a_solver_runs_in_evaluate_policy():
    envs = make_vec_env("Hanoi-v0", n_envs=3)
    assert evaluate_policy(make_solver("recursive", VecNormalize(envs)), envs, 6) == (-15, 0)


def test_options_apply_to_each_slot_once():
    envs = make_vec_env("Hanoi-v0", n_envs=2, env_kwargs={"disks": 2, "observation": "compact"})
    envs.set_options([{"pegs": [1, 2]}, {}])
    assert envs.reset().tolist() == [[1, 2], [0, 0]]
    envs.set_options([{"pegs": [0, 1]}, {"pegs": [2, 2]}])
    with pytest.raises(ValueError, match="pegs"):
        envs.reset()
    assert envs.env_method("get_state")[0]["cells"] == [1, 2]
    assert envs.reset().tolist() == [[0, 0], [0, 0]]


def test_a_state_moves_between_a_slot_and_a_single_env():
    envs, env = make_vec_env("Slide2048-v0", n_envs=2, seed=0), gym.make("Slide2048-v0")
    envs.reset()
    env.reset(seed=99)
    envs.env_method("set_state", env.unwrapped.get_state(), indices=1)
    for action in (0, 1, 2):
        assert np.array_equal(envs.step(np.array([0, action]))[0][1], env.step(action)[0])


def test_attributes_are_reported_truthfully():
    envs = make_vec_env("Hanoi-v0", n_envs=2)
    assert envs.get_attr("max_steps") == [128, 128]
    assert envs.has_attr("action_masks")
    assert not envs.has_attr("gravity")
    with pytest.raises(AttributeError, match="fixed"):
        envs.set_attr("max_steps", 5)
