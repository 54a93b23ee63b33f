"""A table stands for its env. The truth is worked out plainly here."""

from functools import cache

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv

import pargym
from pargym import UsageError, compare

LIMIT, GOAL = 4, 5


class Climb(gym.Env):
    """A safe step up, or a leap of three that falls to the ground half the time. Only time decides."""

    observation_space, action_space = gym.spaces.Discrete(GOAL + 1), gym.spaces.Discrete(2, start=1)
    action_names = ("step", "leap")

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.height = 0
        return 0, {}

    def step(self, action):
        leap = self.height + 3 if action == 2 and self.np_random.random() < 0.5 else 0
        self.height = min(GOAL, self.height + 1 if action == 1 else leap)
        return self.height, float(self.height == GOAL), self.height == GOAL, False, {}

    def render(self):
        print("#" * self.height + "." * (GOAL - self.height))


def climb():
    return gym.wrappers.TimeLimit(Climb(), LIMIT)


@cache
def q(height, steps):
    def value(to):
        return 1.0 if to >= GOAL else 0.0 if steps + 1 == LIMIT else max(q(to, steps + 1))

    return value(height + 1), (value(height + 3) + value(0)) / 2


@pytest.fixture(scope="module")
def table():
    return pargym.tabulate(climb)


def test_a_table_gives_par_regrets_and_named_mistakes(table, tmp_path):
    result = compare(table, {"careful": lambda _: 1}, episodes=200)
    assert result["careful"].regrets == pytest.approx(
        max(q(0, 0))
    )  # it never arrives, and loses the whole gap
    assert not result["optimal"].regrets.any()
    assert result["optimal"].interval[0] < max(q(0, 0)) < result["optimal"].interval[1]
    result.save(tmp_path / "c.json")
    loaded = pargym.Comparison.load(tmp_path / "c.json")
    mistake = loaded["careful"].mistakes[0]
    assert (mistake.action, mistake.best_action, mistake.observation) == (1, 2, mistake.step)
    assert str(loaded) == str(result)
    assert "step leap" in " ".join(str(loaded).split())


def test_a_plain_env_is_tabulated_only_when_optimal_is_named(table):
    assert list(compare(climb, {"careful": lambda _: 1}, episodes=2)) == ["careful", "random"]
    named, expected = (compare(env, ["optimal", "random"], episodes=30) for env in (climb, table))
    assert named["random"].regrets.tolist() == expected["random"].regrets.tolist()


def test_a_limit_among_the_wrappers_counts_too():
    longer = pargym.tabulate(lambda: gym.wrappers.TimeLimit(Climb(), 9))
    result = compare(
        longer, {"careful": lambda _: 1}, wrappers=[lambda env: gym.wrappers.TimeLimit(env, LIMIT)]
    )
    assert result["careful"].regrets == pytest.approx(max(q(0, 0)))
    assert longer.evaluate("optimal").mean == pytest.approx(1)
    assert pargym.list_solvers(longer) == ["random", "optimal"]


class OnlyLeaps(Climb):
    def action_masks(self):
        return [False, True]


@pytest.mark.parametrize(
    "make",
    [
        lambda: gym.wrappers.TimeLimit(OnlyLeaps(), LIMIT),
        lambda: ActionMasker(climb(), lambda env: [False, True]),
    ],
)
def test_masks_from_a_method_bind_par_and_random(make):
    table = pargym.tabulate(make())
    assert table.evaluate("optimal").mean == table.evaluate("random").mean == 0.5  # two heads in a row
    result = compare(table, {"careful": lambda _: 1}, episodes=5)
    assert result["optimal"].returns.tolist() == result["random"].returns.tolist()
    assert result["careful"].illegal_moves.tolist() == result["careful"].lengths.tolist()
    assert result.wrappers == [f"max_episode_steps={LIMIT}"]


def test_a_tables_optimal_plays_in_other_loops(table):
    solver, expected = pargym.make_solver("optimal", table), compare(table, ["optimal"], episodes=30)
    env, returns = climb(), []
    for seed in expected.seeds:
        (observation, _), state, over = env.reset(seed=seed), None, False
        while not over:
            action, state = solver.predict(observation, state)
            observation, reward, terminated, truncated, _ = env.step(action)
            over = terminated or truncated
        returns.append(reward)
    assert returns == expected["optimal"].returns.tolist()
    assert compare(climb, {"m": solver}, episodes=30)["m"].returns.tolist() == returns
    envs = DummyVecEnv([climb] * 3)
    envs.seed(0)
    assert evaluate_policy(solver, envs, 300, warn=False)[0] == pytest.approx(max(q(0, 0)), abs=0.1)
    with pytest.raises(UsageError, match="pass on the state"):
        solver.predict(2)


def test_a_tracker_takes_a_table_or_any_env(table):
    point = pargym.Tracker(table, episodes=20).record(lambda _: 1, 0)
    assert (point.mean, point.regret) == (0, pytest.approx(max(q(0, 0))))
    assert point.score < 0
    point = pargym.Tracker("CartPole-v1", episodes=3).record(lambda _: 0, 0)
    assert (point.score, point.regret, point.success) == (None, None, None)
    assert 7 < point.mean < 12


def test_a_table_of_given_seeds_is_played_on_them():
    table = pargym.tabulate(climb, seeds=[4, 9])
    assert compare(table, ["optimal"]).seeds == [4, 9]
    with pytest.raises(UsageError, match="leave out episodes"):
        compare(table, ["optimal"], episodes=7)


@pytest.mark.parametrize("kind", ["one", "VecEnv", *AutoresetMode][:4])
def test_regrets_are_recorded_by_the_table(table, kind):
    random, steps, total = np.random.default_rng(0), 0, 0.0
    if kind == "VecEnv":
        env = pargym.record_regret(DummyVecEnv([climb]), table=table)
        height = env.reset()[0]
    else:
        env = pargym.record_regret(
            climb() if kind == "one" else SyncVectorEnv([climb], autoreset_mode=kind), table=table
        )
        height = np.ravel(env.reset(seed=0)[0])[0]
    for action in random.integers(1, 3, 60).tolist():
        expected = max(q(height, steps)) - q(height, steps)[action - 1]
        observation, _, *flags, info = env.step(action if kind == "one" else np.array([action]))
        info = info[0] if kind == "VecEnv" else info
        height, steps, total = np.ravel(observation)[0], steps + 1, total + expected
        assert info["regret"] == pytest.approx(expected)
        if np.any(flags):
            assert info["episode_regret"] == pytest.approx(total)
            height, steps, total = 0, 0, 0.0
            if kind == "one":
                env.reset()
            elif kind == AutoresetMode.NEXT_STEP:
                assert env.step(np.array([1]))[-1]["regret"] == 0


def test_record_regret_refuses_an_env_that_is_not_its_tables(table):
    with pytest.raises(UsageError, match="without the env's max_episode_steps=2"):
        pargym.record_regret(gym.wrappers.TimeLimit(Climb(), 2), table=table)
    with pytest.raises(UsageError, match=r"table=pargym\.tabulate"):
        pargym.record_regret(climb())


def test_standing_still_on_the_lake_loses_the_whole_gap():
    result = compare("FrozenLake-v1", {"up": lambda _: 3}, episodes=300)
    assert result["up"].regrets.mean() == pytest.approx(0.744190, abs=0.02)


@pytest.mark.parametrize("env", [climb, "FrozenLake-v1", "Pendulum-v1", "Blackjack-v1"])
def test_any_env_can_be_watched(env, tmp_path):
    pictures = [
        pargym.watch(env, "random", explain=True, record=tmp_path / f"{k}.png", step=k) for k in (0, 1)
    ]
    assert pictures[0].read_bytes() != pictures[1].read_bytes()
