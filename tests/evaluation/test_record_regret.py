import copy
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.error import ResetNeeded

import pargym
from pargym import UsageError, record_regret

GAMES = [
    ("Hanoi-v0", {"disks": 2, "start": "random", "max_steps": 7}),
    ("BricRobo-v0", {"blocks": 1, "max_steps": 24}),
    ("Slide2048-v0", {"rows": 2, "cols": 2}),
]
SIZE = 5


class Oracle:
    """Regrets from the observations that were returned, with no knowledge of the wrapper."""

    def __init__(self, env_id, options):
        self.solver = pargym.make_solver("optimal", env_id, env_kwargs=options)
        self.random = np.random.default_rng(0)
        self.totals, self.episodes = np.zeros(SIZE), 0

    def act(self, observations):
        values = self.solver.action_values(observations)
        guesses = self.random.integers(values.shape[1], size=SIZE)
        actions = np.where(self.random.random(SIZE) < 0.6, self.best(observations), guesses)
        return actions, values.max(axis=1) - values[range(SIZE), actions]

    def best(self, observations):
        return self.solver.predict(observations)[0]

    def end(self, regrets, ended, recorded):
        self.totals += regrets
        assert list(recorded) == pytest.approx(self.totals[ended].tolist(), abs=1e-7)
        self.episodes += np.count_nonzero(self.totals[ended])
        self.totals[ended] = 0


def vector_env(env_id, options, kind, mode):
    if kind == "native":
        return gym.make_vec(env_id, SIZE, autoreset_mode=mode, **options)
    return gym.make_vec(env_id, SIZE, kind, vector_kwargs={"autoreset_mode": mode}, **options)


@pytest.mark.parametrize("kind", ["native", "sync"])
@pytest.mark.parametrize("mode", list(gym.vector.AutoresetMode))
@pytest.mark.parametrize(("env_id", "options"), GAMES)
def test_a_vector_env_in_every_autoreset_mode(env_id, options, mode, kind):
    envs, oracle = record_regret(vector_env(env_id, options, kind, mode)), Oracle(env_id, options)
    observations, infos = envs.reset(seed=1)
    resetting = np.zeros(SIZE, bool)
    for _ in range(40):
        assert np.array_equal(infos["next_best_action"], oracle.best(observations))
        actions, regrets = oracle.act(observations)
        regrets[resetting] = 0
        observations, _, terminated, truncated, infos = envs.step(actions)
        ended = terminated | truncated
        assert infos["regret"] == pytest.approx(regrets, abs=1e-8)
        assert np.array_equal(infos.get("_episode_regret", [False] * SIZE), ended)
        oracle.end(regrets, ended, infos.get("episode_regret", np.zeros(SIZE))[ended])
        if mode.name == "NEXT_STEP":
            resetting = ended
        elif mode.name == "SAME_STEP" and ended.any():
            assert np.array_equal(infos["final_info"]["episode_regret"], infos["episode_regret"])
        elif ended.any():
            observations, infos = envs.reset(options={"reset_mask": ended})
    assert oracle.episodes > 3


@pytest.mark.parametrize("native", [True, False])
@pytest.mark.parametrize(("env_id", "options"), GAMES)
def test_a_vec_env_under_normalisation(env_id, options, native):
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    separate = [partial(gym.make, env_id, **options)] * SIZE
    inner = pargym.make_vec_env(env_id, n_envs=SIZE, env_kwargs=options) if native else DummyVecEnv(separate)
    envs, oracle = record_regret(VecNormalize(inner)), Oracle(env_id, options)
    envs.seed(1)
    envs.reset()
    infos = envs.reset_infos
    for _ in range(40):
        observations = envs.get_original_obs()
        assert [info["next_best_action"] for info in infos] == oracle.best(observations).tolist()
        actions, regrets = oracle.act(observations)
        _, _, ended, infos = envs.step(actions)
        assert [info["regret"] for info in infos] == pytest.approx(regrets.tolist(), abs=1e-8)
        oracle.end(regrets, ended, [info["episode_regret"] for info in infos if "episode_regret" in info])
    assert oracle.episodes > 3


def play(env, actions):
    return [env.step(action)[4] for action in actions]


AB, AC, BA, BC, CA, CB = range(6)


def test_known_regrets_in_a_single_env_beneath_other_wrappers():
    env = wrappers.FrameStackObservation(gym.make("Hanoi-v0", disks=2), 3)
    env = record_regret(wrappers.TransformReward(env, lambda reward: 100 * reward))
    for _ in range(2):
        assert env.reset()[1]["next_best_action"] == AB
        infos = play(env, [CA, AB, BA, AB, AC, BC])  # illegal, best, undone, and three best
        assert [info["regret"] for info in infos] == [1, 0, 2, 0, 0, 0]
        assert [info["next_best_action"] for info in infos[:-1]] == [AB, AC, AB, AC, BC]
        assert [info.get("episode_regret") for info in infos] == [None] * 5 + [3]


def test_it_follows_a_state_that_is_set_behind_its_back_and_can_be_copied():
    env = record_regret(gym.make("Hanoi-v0", disks=2))
    env.reset()
    play(env, [AB, AC])
    nearly_done = env.unwrapped.get_state()
    play(env, [BA, AB])
    twin = copy.deepcopy(env)
    env.unwrapped.set_state(nearly_done)
    assert play(env, [BA, AC])[-1]["episode_regret"] == 1
    assert play(twin, [BC])[-1]["episode_regret"] == 2
    assert "next_best_action" in gym.make(env.spec).reset()[1]


def test_a_time_limit_and_an_autoreset_beneath_it():
    env = record_regret(wrappers.Autoreset(gym.make("Hanoi-v0", disks=1, max_episode_steps=2)))
    env.reset()
    infos = play(env, [CA] * 5)
    assert [info["regret"] for info in infos] == [1, 1, 0, 1, 1]
    assert [info.get("episode_regret") for info in infos] == [None, 2, None, None, 2]


def test_infos_as_a_list():
    envs = record_regret(wrappers.vector.DictInfoToList(gym.make_vec("Hanoi-v0", 2, disks=1, max_steps=1)))
    envs.reset()
    assert [info["episode_regret"] for info in envs.step(np.array([AB + 1, CA]))[4]] == [0, 1]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gym.make("WaTor-v0"), "needs an exact solver"),
        (lambda: gym.make_vec("Slide2048-v0", 2), "needs an exact solver"),
        (lambda: gym.make("CartPole-v1"), "needs the table of CartPole"),
        (lambda: "Hanoi-v0", "wraps an env from gym.make"),
        (lambda: wrappers.StickyAction(gym.make("Hanoi-v0"), 0.25), "StickyAction changes the actions"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(UsageError, match=message):
        record_regret(make())


def test_repeated_actions_are_refused_and_the_envs_own_errors_come_through():
    env = record_regret(wrappers.MaxAndSkipObservation(gym.make("Hanoi-v0"), 2))
    with pytest.raises(ResetNeeded):
        env.step(0)
    env.reset()
    with pytest.raises(UsageError, match="action must be"):
        env.step(6)
    with pytest.raises(UsageError, match="several moves"):
        env.step(0)
