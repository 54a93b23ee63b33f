import gymnasium as gym
import numpy as np
import plain
import pytest
from gymnasium.utils.env_checker import check_env

from pargym.envs.hanoi import Tabular


@pytest.mark.parametrize(("disks", "pegs"), [(1, 3), (4, 3), (3, 4), (2, 5)])
def test_the_table_follows_the_rules_written_plainly(disks, pegs):
    env = Tabular(gym.make("Hanoi-v0", disks=disks, pegs=pegs))
    goal = pegs**disks - 1
    assert env.observation_space == gym.spaces.Discrete(goal + 1)
    assert env.unwrapped.P is env.P
    assert env.P[goal] == {action: [(1.0, goal, 0.0, True)] for action in range(env.action_space.n)}
    for state in range(goal):
        where = [state // pegs**disk % pegs for disk in range(disks)]
        assert env.decode(state).tolist() == where
        for action in range(env.action_space.n):
            game = plain.Hanoi(list(where), pegs)
            game.step(action)
            after = sum(peg * pegs**disk for disk, peg in enumerate(game.observation()))
            assert env.P[state][action] == [(1.0, after, -1.0, after == goal)]


@pytest.mark.parametrize("observation", ["compact", "onehot"])
def test_steps_agree_with_the_table_at_eight_disks(observation):
    env = Tabular(gym.make("Hanoi-v0", disks=8, start="random", observation=observation))
    state, _ = env.reset(seed=0)
    for action in np.random.default_rng(0).integers(6, size=200):
        after, reward, terminated, _, _ = env.step(action)
        assert type(after) is int
        assert env.P[state][action] == [(1.0, after, reward, terminated)]
        state = after


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_gymnasium_accepts_it_and_makes_it_again_from_its_spec():
    env = Tabular(gym.make("Hanoi-v0", disks=2))
    check_env(env, skip_render_check=True)
    assert gym.make(env.spec).unwrapped.P == env.P


def test_it_refuses_another_game_and_too_many_states():
    with pytest.raises(TypeError, match="Hanoi-v0"):
        Tabular(gym.make("BricRobo-v0"))
    with pytest.raises(ValueError, match="65,536"):
        Tabular(gym.make("Hanoi-v0", disks=11))
