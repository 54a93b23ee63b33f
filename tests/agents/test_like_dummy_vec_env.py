"""What users set, read and call on Stable-Baselines3's DummyVecEnv works on the native VecEnv too."""

import copy

import gymnasium as gym
import numpy as np
import pytest
import torch
from playing import make, make_vec
from stable_baselines3.common import env_util
from stable_baselines3.common.utils import set_random_seed
from stable_baselines3.common.vec_env import VecNormalize

from pargym import make_vec_env

OPTIONS = {"observation": "compact", "blocks": 2, "max_steps": 5}


def native(**more):
    return make_vec_env("BricRobo-v0", n_envs=3, env_kwargs=OPTIONS, **more)


def seeded_globally(venv):
    set_random_seed(4)
    return venv.seed(), venv.reset().tolist()


def seeds_and_generators(venv):
    venv.seed(9)
    venv.reset()
    return venv.get_attr("np_random_seed"), [generator.random() for generator in venv.get_attr("np_random")]


def one_env_reset(venv):
    venv.seed(0)
    venv.reset()
    venv.step(np.array([1, 1, 1]))
    ((observation, _),) = venv.env_method("reset", seed=5, indices=[1])
    steps = [venv.step(np.array([1, 1, 1])) for _ in range(5)]
    returns = [info.get("episode", {}).get("r") for *_, infos in steps for info in infos]
    return observation.tolist(), [step[0].tolist() for step in steps], returns


def generators_assigned(venv):
    venv.seed(0)
    venv.reset()
    venv.set_attr("np_random", np.random.default_rng(1), indices=2)
    return venv.reset().tolist(), venv.get_attr("np_random_seed")


def own_attributes(venv):
    venv.set_attr("label", "first", indices=0)
    return venv.get_attr("label", 0), venv.has_attr("label"), venv.envs[0].get_wrapper_attr("label")


def remade_from_the_spec(venv):
    spec = venv.get_attr("spec")[0]
    return gym.make(spec.id, **spec.kwargs).unwrapped.game, venv.envs[-1].unwrapped.game


def starts_set(venv):
    blocks = [{"blocks": {"black": (0, 0), "red": (0, col), "blue": (1, 1)}} for col in (1, 2, 3)]
    answers = venv.env_method("set_starts", blocks, weights=[1, 2, 3])
    venv.seed(0)
    return answers, venv.reset().tolist(), [venv.step(np.array([1, 0, 1]))[0].tolist() for _ in range(20)]


@pytest.mark.parametrize(
    "use",
    [
        seeded_globally,
        seeds_and_generators,
        one_env_reset,
        generators_assigned,
        own_attributes,
        remade_from_the_spec,
        starts_set,
    ],
)
def test_a_use_has_the_same_result(use):
    assert use(native()) == use(env_util.make_vec_env("BricRobo-v0", 3, env_kwargs=OPTIONS))


def test_an_unseeded_env_is_replayed_by_its_seed_and_a_copy_has_the_same_future():
    venv, twin = native(), native()
    twin.seed(venv.get_attr("np_random_seed"))
    assert np.array_equal(venv.reset(), twin.reset())
    assert np.array_equal(copy.deepcopy(venv).reset(), venv.reset())


def test_what_one_env_of_a_batch_cannot_do_is_refused():
    venv = native()
    with pytest.raises(IndexError):
        venv.get_attr("game", indices=3)
    with pytest.raises(AttributeError, match="fixed"):
        venv.set_attr("blocks", 1)
    with pytest.raises(ValueError, match="share their starts"):
        venv.env_method("set_starts", None, indices=0)


def test_tensors_are_actions():
    env, envs = make("Hanoi-v0", disks=2), make_vec("Hanoi-v0", 2, disks=2)
    env.reset()
    envs.reset()
    for bad in (torch.tensor(1.0), torch.tensor(True), torch.tensor([1]), torch.tensor(6)):
        with pytest.raises(ValueError, match="action"):
            env.step(bad)
    assert env.step(torch.tensor(1))[0].tolist() == [2, 0]
    assert envs.step(torch.tensor([0, 1]))[0].tolist() == [[1, 0], [2, 0]]
    assert envs.step([torch.tensor(1), torch.tensor(0)])[0].tolist() == [[1, 2], [2, 1]]


def test_restored_states_end_with_the_same_episode_entries():
    venv = VecNormalize(native(seed=0), norm_obs=False, norm_reward=False)
    venv.reset()
    seen = venv.step(np.array([1, 1, 1]))[0]
    states = venv.get_states()

    def endings():
        infos = [venv.step(np.array([1, 2, 1]))[3] for _ in range(4)][-1]
        return [(info["episode"]["r"], info["episode"]["l"]) for info in infos]

    first = endings()
    observations, infos = venv.set_states(states)
    assert np.array_equal(observations, seen)
    assert np.array_equal([info["action_mask"] for info in infos], venv.action_masks())
    assert endings() == first == [(-5, 5)] * 3


def test_pixels_are_those_of_single_envs_at_an_episodes_end_too():
    options = OPTIONS | {"observation": "pixels"}
    ours = make_vec_env("BricRobo-v0", n_envs=2, seed=0, env_kwargs=options)
    theirs = env_util.make_vec_env("BricRobo-v0", 2, seed=0, env_kwargs=options)
    assert np.array_equal(ours.reset(), theirs.reset())
    for _ in range(5):
        mine, other = ours.step(np.array([1, 1])), theirs.step(np.array([1, 1]))
        assert np.array_equal(mine[0], other[0])
    assert np.array_equal(mine[3][1]["terminal_observation"], other[3][1]["terminal_observation"])
