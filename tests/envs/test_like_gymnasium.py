"""What users set, read and call on CartPole-v1 works here too."""

import gymnasium as gym
import numpy as np
import pytest
from playing import make, make_vec

MAKERS = {
    "single": lambda: gym.make("BricRobo-v0", observation="compact"),
    "vector": lambda: make_vec("BricRobo-v0", 3),
}


@pytest.fixture(params=MAKERS)
def new_env(request):
    return MAKERS[request.param]


def starts(env, **first):
    return [env.reset(**first)[0].tolist(), *(env.reset()[0].tolist() for _ in range(3))]


@pytest.mark.parametrize("kind", [np.random.default_rng, np.random.RandomState])
def test_assigning_np_random_seeds_the_game_and_leaves_the_generator_alone(new_env, kind):
    def played(seed):
        env = new_env()
        env.np_random = generator = kind(seed)
        found = starts(env)
        assert env.np_random is generator
        assert (env.np_random_seed, generator.random()) == (-1, kind(seed).random())
        return found

    assert played(1) == played(1) != played(2)


def test_np_random_takes_a_generator_or_none(new_env):
    env = new_env()
    with pytest.raises(ValueError, match="np_random must be a NumPy generator"):
        env.np_random = 5
    env.reset(seed=5)
    env.np_random = None
    assert env.np_random_seed != 5
    assert starts(env) == starts(env, seed=env.np_random_seed)


def test_np_random_seed_replays_an_unseeded_env(new_env):
    env, twin = new_env(), new_env()
    assert env.np_random_seed != twin.np_random_seed
    assert starts(env) == starts(twin, seed=env.np_random_seed)
    assert env.np_random.random() == twin.np_random.random()


def test_np_random_is_cartpoles_and_drawing_from_it_leaves_the_game_alone(new_env):
    env, twin = new_env(), new_env()
    env.reset(seed=3)
    twin.reset(seed=3)
    assert (env.np_random_seed, env.np_random.random()) == (3, gym.utils.seeding.np_random(3)[0].random())
    assert starts(env) == starts(twin)


def test_a_list_of_seeds_also_seeds_the_wrappers():
    first, second = make_vec("Hanoi-v0", 2), make_vec("Hanoi-v0", 2)
    for envs in (first, second):
        envs.reset(seed=[None, 7])
    assert (first.np_random_seed, first.np_random.random()) == (-1, second.np_random.random())


def test_an_unknown_option_is_refused_in_pythons_words():
    for build in (gym.make, gym.make_vec):
        with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'; its options are"):
            build("Hanoi-v0", frameskip=1)


def test_a_batch_has_a_length():
    assert len(make_vec("Hanoi-v0", 5)) == 5


def test_the_render_mode_can_be_set_later():
    env = make("Hanoi-v0", disks=2)
    env.reset()
    env.render_mode = "ansi"
    assert env.render() == "A | 2 1\nB |\nC |"
    env.render_mode = "text"
    with pytest.raises(ValueError, match="render_mode"):
        env.render()
