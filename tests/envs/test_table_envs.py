"""A table's compiled envs, against the envs that were listed and against the libraries' own batches."""

import copy
import pickle
from collections import Counter
from functools import cache

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from plain_envs import GridWorld, Pig, Tiger, limited
from scipy import stats

import pargym
from pargym import Table, UsageError


class Arms(gym.Env):
    """One pull. The arms pay with normal noise, with uniform noise, and by a coin."""

    observation_space, action_space = spaces.Discrete(2, start=5), spaces.Discrete(3, start=-1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 5, {}

    def step(self, action):
        return 6, self.pay(self.np_random, action), True, False, {}

    def pay(self, rng, action):
        return (
            rng.normal(1, 2) if action < 0 else 10.0 * (rng.random() < 0.3) if action else rng.uniform(3, 7)
        )


class TwoUniforms(Arms):
    def pay(self, rng, action):
        return rng.random() + rng.random()


class Dials(gym.Env):
    """Two dials to turn up to 2. The first cannot be turned past it, and the env gives up by chance."""

    observation_space = spaces.Tuple([spaces.Discrete(3), spaces.Box(0, 1, (1,))])
    action_space = spaces.MultiDiscrete([2, 3], start=[0, -1])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.first = self.second = 0
        return self.shown()

    def step(self, action):
        if self.first + action[0] > 2:
            raise ValueError("the dial breaks")
        self.first, self.second = self.first + int(action[0]), min(2, max(0, self.second + int(action[1])))
        observation, info = self.shown()
        return observation, -1.0, self.first == self.second == 2, bool(self.np_random.random() < 0.1), info

    def shown(self):
        mask = np.array([1, self.first < 2, 1, 1, 1], np.int8)
        return (self.first, np.array([self.second / 2], np.float32)), {"action_mask": mask}


class Deadline(gym.Env):
    """It terminates at its third step, by its own count."""

    observation_space, action_space = spaces.MultiBinary(2), spaces.MultiBinary(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return np.zeros(2, np.int8), {}

    def step(self, action):
        self.steps += 1
        return np.array(action, np.int8), float(action[0]), self.steps >= 3, False, {}


class Cards(gym.Env):
    """Draw with action 1, or stop and show. The dealer's card is hidden, and a total past 5 loses."""

    observation_space, action_space = (
        spaces.Tuple([spaces.Discrete(9), spaces.Discrete(2)]),
        spaces.Discrete(2),
    )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.total, self.dealer = 0, int(self.np_random.integers(1, 5))
        return (0, self.dealer % 2), {}

    def step(self, action):
        self.total += int(self.np_random.integers(1, 4)) if action else 0
        reward = -1.0 if self.total > 5 else 0.0 if action else float(np.sign(self.total - self.dealer))
        return (self.total, self.dealer % 2), reward, bool(self.total > 5 or not action), False, {}


class MaskedLake(gym.Wrapper):
    """No move to the left from the first column."""

    def reset(self, **arguments):
        cell, _ = self.env.reset(**arguments)
        return cell, self.masked(cell)

    def step(self, action):
        cell, *rest, _ = self.env.step(action)
        return cell, *rest, self.masked(cell)

    def masked(self, cell):
        return {"action_mask": np.array([cell % 4 > 0, 1, 1, 1], np.int8)}


ENVS = {
    "lake": lambda: MaskedLake(gym.make("FrozenLake-v1", max_episode_steps=6)),
    "cards": Cards,
    "tiger": limited(Tiger, 4),
    "grid": limited(lambda: GridWorld(3), 5),
    "dials": Dials,
    "deadline": Deadline,
}


@cache
def table_of(name):
    return pargym.tabulate(ENVS[name])


def legal_action(table, info, rng):
    actions = table._model.actions
    legal = actions.legal(info.get("action_mask"))
    return actions[rng.integers(actions.count) if legal is None else rng.choice(np.flatnonzero(legal))]


def events(env, table, episodes):
    """From each episode of random play, its first steps' rewards, its ending and its last observation."""
    rng, seen = np.random.default_rng(0), [Counter(), Counter(), Counter()]
    env.reset(seed=1)
    for _ in range(episodes):
        (observation, info), rewards, ending = env.reset(), [], (False, False)
        seen[0][table._model.observations.find(observation)] += 1
        while not any(ending):
            assert len(rewards) < 1000
            observation, reward, *ending, info = env.step(legal_action(table, info, rng))
            rewards.append(reward)
        seen[1][*rewards[:4], len(rewards) > 4, bool(ending[0])] += 1
        seen[2][table._model.observations.find(observation)] += 1
    return seen


@pytest.mark.parametrize("name", ENVS)
def test_the_frequencies_are_the_originals(name):
    table = table_of(name)
    for ours, theirs in zip(
        events(table.make(), table, 1000), events(ENVS[name](), table, 1000), strict=True
    ):
        counts = np.array([(ours[key], theirs[key]) for key in ours | theirs])
        is_rare = counts.sum(axis=1) < 10
        counts = np.vstack([counts[~is_rare], counts[is_rare].sum(axis=0) + 1])
        assert stats.chi2_contingency(counts).pvalue > 1e-3


def test_what_is_hidden_stays_the_same_through_an_episode():
    """Two growls agree with the chance 0.85² + 0.15², and would agree half the time if they were redrawn."""
    envs, listen = table_of("tiger").make_vec(20_000), np.full(20_000, 2)
    envs.reset(seed=0)
    assert (envs.step(listen)[0] == envs.step(listen)[0]).mean() == pytest.approx(0.745, abs=0.01)


def test_rewards_have_their_noise():
    envs = pargym.tabulate(Arms).make_vec(30_000)
    assert (envs.reset(seed=0)[0] == 5).all()
    normal, uniform, coin = envs.step(np.repeat([-1, 0, 1], 10_000))[1].reshape(3, -1)
    assert stats.kstest(normal, stats.norm(1, 2).cdf).pvalue > 1e-3
    assert stats.kstest(uniform, stats.uniform(3, 4).cdf).pvalue > 1e-3
    assert set(coin) == {0, 10}
    assert coin.mean() == pytest.approx(3, abs=0.15)


def test_each_of_many_outcomes_has_its_chance():
    chances = np.arange(1, 12) / 66
    table = Table.from_arrays([np.tile(chances, (11, 1))], np.ones((11, 1)), starts=chances[::-1])
    envs = table.make_vec(50_000)
    starts, following = envs.reset(seed=0)[0], envs.step(np.zeros(50_000, int))[0]
    assert stats.chisquare(np.bincount(starts), 50_000 * chances[::-1]).pvalue > 1e-3
    assert stats.chisquare(np.bincount(following), 50_000 * chances).pvalue > 1e-3


def test_noise_of_another_form_is_refused_and_still_evaluated(tmp_path):
    pytest.importorskip("stable_baselines3")
    pargym.tabulate(TwoUniforms).save(tmp_path / "table.npz")
    table = Table.load(tmp_path / "table.npz")
    for play in (table.make, table.make_vec, table.make_vec_env, lambda: pargym.compare(table, ["random"])):
        with pytest.raises(UsageError, match="neither normal nor uniform"):
            play()
    assert table.evaluate(lambda _: 0).mean == pytest.approx(1)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["lake", "cards", "tiger", "grid", "deadline"])
def test_the_checkers_pass(name):
    env, original = table_of(name).make(), ENVS[name]()
    assert (env.observation_space, env.action_space) == (original.observation_space, original.action_space)
    check_env(env)
    assert list(env.reset()[1]) == ["action_mask"]
    if name != "cards":  # Stable-Baselines3 has no Tuple observations.
        pytest.importorskip("stable_baselines3.common.env_checker").check_env(env)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("name", ["lake", "cards", "grid", "deadline"])
def test_the_batch_is_gymnasiums_batch_of_single_envs(name, mode):
    table = table_of(name)
    ours, theirs = (
        table.make_vec(70, autoreset_mode=mode),
        SyncVectorEnv([table.make] * 70, autoreset_mode=mode),
    )
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    assert data_equivalence(ours.reset(seed=3), theirs.reset(seed=3), exact=True)
    ours.action_space.seed(0)
    for _ in range(12):
        actions = ours.action_space.sample()
        (*got, infos), (*wanted, wanted_infos) = ours.step(actions), theirs.step(actions)
        assert data_equivalence(got, wanted, exact=True)
        assert infos.keys() == wanted_infos.keys()
        assert data_equivalence(infos.get("final_obs"), wanted_infos.get("final_obs"), exact=True)
        assert (infos["action_mask"] == wanted_infos["action_mask"]).all()
        if mode is AutoresetMode.DISABLED and (ended := got[2] | got[3]).any():
            after = [envs.reset(options={"reset_mask": ended})[0] for envs in (ours, theirs)]
            assert data_equivalence(*after, exact=True)


@pytest.mark.parametrize("name", ["lake", "cards", "grid", "deadline"])
def test_the_vec_env_is_a_dummy_vec_env_of_single_envs(name):
    vec_env, table = pytest.importorskip("stable_baselines3.common.vec_env"), table_of(name)
    ours, theirs = table.make_vec_env(5, seed=3), vec_env.DummyVecEnv([table.make] * 5)
    theirs.seed(3)
    ours.action_space.seed(0)
    np.testing.assert_equal(ours.reset(), theirs.reset())
    for _ in range(12):
        actions = np.array([ours.action_space.sample() for _ in range(5)])
        got, wanted = ours.step(actions), theirs.step(actions)
        for info in got[3]:
            assert ("episode" in info) == ("terminal_observation" in info)
            info.pop("episode", None)
        np.testing.assert_equal(got, wanted)
        np.testing.assert_equal(ours.env_method("action_masks"), theirs.env_method("action_masks"))


@pytest.mark.parametrize("name", ["lake", "grid", "deadline"])
def test_maskable_ppo_learns_in_it(name):
    policy = "MultiInputPolicy" if name == "grid" else "MlpPolicy"
    algorithm = pytest.importorskip("sb3_contrib").MaskablePPO
    model = algorithm(policy, table_of(name).make_vec_env(4), n_steps=16, n_epochs=1).learn(64)
    assert len(model.ep_info_buffer) >= 8  # No episode is longer than 6 steps.


def test_compound_actions_and_a_move_that_was_not_listed():
    envs = table_of("dials").make_vec(2, autoreset_mode="SameStep")
    envs.reset(seed=[1, 1])
    envs.step([[1, 1], [0, -1]])
    (first, second), *_, infos = envs.step(np.array([[1, 0], [0, 1]]))
    assert (first.tolist(), second.tolist()) == ([2, 0], [[0.5], [0.5]])
    assert infos["action_mask"].tolist() == [[1, 0, 1, 1, 1], [1, 1, 1, 1, 1]]
    for actions in ([[0, 2], [0, 0]], [[0, 0.5], [0, 0]], [0, 0, 0, 0], [[0, 0]], [["a", 0], [0, 0]], None):
        with pytest.raises(UsageError, match="action"):
            envs.step(actions)
    with pytest.raises(UsageError, match="masked action"):
        envs.step([[1, 0], [1, 0]])
    assert envs.step([[0, 0], [0, 0]])[0][0].tolist() == [2, 0]


def test_bad_calls_are_refused():
    table = pargym.tabulate(Arms)
    env, envs = table.make(), table.make_vec(2)
    with pytest.raises(ResetNeeded):
        env.step(0)
    with pytest.raises(UsageError, match="no option 'start'"):
        env.reset(options={"start": 3})
    env.reset()
    envs.reset()
    for action in (2, -2, 0.0, True, None):
        for step in (env.step, lambda action: envs.step(np.array([action] * 2))):
            with pytest.raises(UsageError, match="action"):
                step(action)
    env.step(-1)
    with pytest.raises(ResetNeeded):
        env.step(0)
    with pytest.raises(UsageError, match="num_envs"):
        table.make_vec(0)


def test_observations_are_the_callers_to_change():
    env = table_of("grid").make()
    observation, _ = env.reset(seed=0)
    kept = copy.deepcopy(observation)
    observation["agent"][:] = 99
    assert data_equivalence(env.reset(seed=0)[0], kept)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_alike_and_alone(duplicate):
    env = table_of("tiger").make()
    env.reset(seed=4)
    twin = duplicate(env)
    assert data_equivalence([env.step(2) for _ in range(4)], [twin.step(2) for _ in range(4)])


def test_its_envs_stand_for_the_table():
    pytest.importorskip("stable_baselines3")
    table = table_of("lake")
    for env in (table.make(), table.make, table.make_vec(2), table.make_vec_env(2)):
        again = pargym.tabulate(env)
        assert (again.rewards == table.rewards).all()
        assert again.evaluate("random").mean == table.evaluate("random").mean
    for given in ({}, {"table": table}):
        envs = pargym.record_regret(table.make_vec(3), **given)
        assert not envs.step(envs.reset(seed=0)[1]["next_best_action"])[4]["regret"].any()


def test_a_wrapper_around_it_is_played_and_not_passed_over():
    env = gym.wrappers.TransformReward(table_of("deadline").make(), lambda reward: 2 * reward)
    assert pargym.compare(env, {"ones": lambda _: np.ones(2, np.int8)}, episodes=3)["ones"].mean == 6
    with pytest.raises(UsageError, match="wrap the env that it was listed from"):
        pargym.tabulate(env)


def test_a_games_table_gives_the_game():
    pytest.importorskip("stable_baselines3")
    table = pargym.tabulate(gym.make("Hanoi-v0", disks=2, max_episode_steps=3))
    env, envs, vec_env = table.make(), table.make_vec(2), table.make_vec_env(2)
    assert env.unwrapped.game == envs.game == vec_env.game == gym.make("Hanoi-v0", disks=2).unwrapped.game
    assert env.spec.max_episode_steps == envs.max_episode_steps == vec_env.max_episode_steps == 3


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "pig.npz"
    pargym.tabulate(Pig).save(path)
    return Table.load(path)


def test_a_table_with_no_env_plays_in_compare_and_the_tracker(loaded):
    result = pargym.compare(loaded, ["random", "optimal"], episodes=300)
    for name in ("random", "optimal"):
        low, high = result[name].interval
        assert low < loaded.evaluate(name).mean < high
    assert pargym.Tracker(loaded).record("optimal", 0).regret == 0


@pytest.mark.slow
def test_workers_play_the_same_episodes(loaded):
    alone, shared = (pargym.compare(loaded, ["random"], episodes=200, jobs=jobs) for jobs in (1, 2))
    assert (alone["random"].returns == shared["random"].returns).all()


def test_a_task_counts_the_steps_of_a_tables_batches(loaded):
    pytest.importorskip("stable_baselines3")
    starts = []

    def method(task, seed):
        envs, vec_env = task.make_vec(4, autoreset_mode="SameStep"), task.make_vec_env(3)
        envs.reset(seed=0)
        vec_env.reset()
        for _ in range(5):
            vec_env.step(np.zeros(3, int))
        starts.append([envs.step(np.zeros(4, int))[0].tolist() for _ in range(5)])
        assert task.steps_taken == 35
        with pytest.raises(UsageError, match="counted steps"):
            pargym.tabulate(envs)
        return lambda _: 1 - int(np.random.random() < 0.8)  # noqa: NPY002

    task = pargym.TaskSpec("pig", loaded, steps=100, episodes=20)
    pargym.benchmark(method, tasks=[task], seeds=2)
    assert len(starts) == 2
    assert starts[0] != starts[1]
