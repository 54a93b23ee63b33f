"""Small random MDPs and POMDPs as plain envs, against their direct solutions."""

import random

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

from pargym import tabulate
from pargym.tabular.solving import optimum


class Process(gym.Env):
    """`chances[s, a, t, o]` is that of state t and observation o. The last state ends the episode."""

    def __init__(self, seed, size, signals, own_limit):
        rng = np.random.default_rng(seed)

        def sparse(*shape):
            weights = rng.integers(1, 4, shape) * (rng.random(shape) < 0.5)
            weights[..., 0] += ~weights.any(axis=-1)
            return weights / weights.sum(axis=-1, keepdims=True)

        self.shows = sparse(size, signals) if signals else np.eye(size)
        self.chances = sparse(size, 3, size)[..., None] * self.shows
        self.first = np.r_[sparse(size - 1), 0][:, None] * self.shows
        self.pays = rng.integers(-2, 3, (size, 3, size))
        self.masks = sparse(self.shows.shape[1], 3) > 0
        self.observation_space, self.action_space = spaces.Discrete(len(self.masks)), spaces.Discrete(3)
        self.own_limit = own_limit

    def arrive(self, chances):
        self.state, seen = divmod(self.np_random.choice(chances.size, p=chances.ravel()), chances.shape[1])
        return seen, {"action_mask": self.masks[seen]}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.arrive(self.first)

    def step(self, action):
        before, (seen, info) = self.state, self.arrive(self.chances[self.state, action])
        self.steps += 1
        reward, ends = self.pays[before, action, self.state], self.state == len(self.shows) - 1
        return seen, reward, ends, self.steps == self.own_limit, info


def solved(env, weights, steps, policy=None, bonus=0):
    """Over every history: the best return, or the policy's. `weights` are of states and observations."""
    total = 0
    for seen, belief in enumerate(weights[:-1].T if steps else ()):
        if belief.any():
            values = np.zeros(3) + bonus * belief.sum()
            for action in range(3):
                after = belief[:, None, None] * env.chances[:-1, action]
                values[action] += (after.sum(axis=2) * env.pays[:-1, action]).sum()
                values[action] += solved(env, after.sum(axis=0), steps - 1, policy)
            total += values[env.masks[seen]].max() if policy is None else values @ policy[seen]
    return total


@pytest.mark.parametrize(
    "seed", [*range(12), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(12, 200))]
)
def test_par_and_the_losses_agree_with_a_search_of_every_history(seed):
    signals, own, keyed = seed % 3, seed // 3 % 2, seed // 6 % 2  # no signals means that the state is shown
    size, limit = np.random.default_rng(seed).integers([3, 1], [6, 5]).tolist()
    env = Process(seed, size, signals, limit if own else None)
    table = tabulate(
        env if own else gym.wrappers.TimeLimit(env, limit), state=(lambda e: e.state) if keyed else None
    )
    best = solved(env, env.first, limit)
    assert table.evaluate("optimal").mean == pytest.approx(best, abs=1e-9)
    assert signals or not table.hidden

    policy = np.random.default_rng(seed).dirichlet([1, 1, 1], len(env.masks)) * env.masks
    policy /= policy.sum(axis=1, keepdims=True)
    found = table.evaluate(policy[table.observations])
    assert found.mean == pytest.approx(solved(env, env.first, limit, policy), abs=1e-9)
    assert found.gap == pytest.approx(best - found.mean, abs=1e-9)
    assert sum(mistake.loss for mistake in found.mistakes) == pytest.approx(found.gap, abs=1e-8)


MODULES_OWN = np.random.default_rng(0)


def by_rejection(env, chances):
    while True:
        place = random.randrange(len(chances))
        if chances[place] and random.random() * chances.max() < chances[place]:
            return place


def by_walking_along(env, chances):
    left = env.rng.uniform(0, 1)
    for place, chance in enumerate(chances):
        left -= chance
        if left < 0 and chance:
            return place
    return np.flatnonzero(chances)[-1]


DRAWS = [
    lambda env, chances: env.np_random.choice(len(chances), p=chances),
    lambda env, chances: random.choices(range(len(chances)), chances)[0],
    lambda env, chances: np.random.multinomial(1, chances).argmax(),  # noqa: NPY002
    lambda env, chances: (chances.cumsum() > MODULES_OWN.random()).argmax(),
    by_rejection,
    by_walking_along,
]


class Styled(Process):
    """The same process, written as `style` chooses. A bonus for the first action is paid only late."""

    def __init__(self, seed, size, signals, limit, style):
        super().__init__(seed, size, signals, limit)
        self.draw, self.rng, self.episodes = DRAWS[style["draw"]], np.random.RandomState(0), 0
        self.style, self.past = style, []

    def arrive(self, chances):
        self.state, seen = divmod(int(self.draw(self, chances.ravel())), chances.shape[1])
        return seen, {"action_mask": self.masks[seen], "steps": len(self.past)}

    def reset(self, *, seed=None, options=None):
        self.episodes += 1
        self.total, self.first_action, self.left = 0.0, None, self.own_limit
        self.past.clear()
        return super().reset(seed=seed)

    def step(self, action):
        if self.first_action is None:
            self.first_action = action
        seen, reward, ends, is_cut, info = super().step(action)
        if self.style["late"] and (ends or is_cut):
            reward = reward + BONUS[self.first_action]
        if self.style["noise"]:
            reward = reward + random.gauss(0, 1)
        if self.style["log"]:
            self.past.append((self.state, action))
            self.total += reward
        if self.style["counts_down"]:
            self.left -= 1
            is_cut = self.left <= 0
        return (
            (seen, reward, ends or is_cut, False, info)
            if self.style["final"]
            else (seen, reward, ends, is_cut, info)
        )


BONUS = np.array([0, 1.5, -1])


@pytest.mark.parametrize(
    "seed", [*range(18), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(18, 300))]
)
def test_no_style_of_writing_an_env_changes_its_figures(seed):
    rng = np.random.default_rng([seed, 1])
    size, limit, signals = rng.integers([3, 1, 0], [5, 5, 3]).tolist()
    style = {name: rng.random() < 0.5 for name in ("late", "noise", "log", "counts_down", "final")}
    env = Styled(seed, size, signals, limit, style | {"draw": seed % len(DRAWS)})
    bonus = BONUS * style["late"]  # It is paid once in every episode, so it might as well be at once.
    uniform = env.masks / env.masks.sum(axis=1, keepdims=True)
    table = tabulate(env)
    assert table.evaluate("optimal").mean == pytest.approx(
        solved(env, env.first, limit, bonus=bonus), abs=1e-8
    )
    assert table.evaluate("random").mean == pytest.approx(
        solved(env, env.first, limit, uniform, bonus), abs=1e-8
    )


@pytest.mark.parametrize("seed", range(6))
def test_long_play_agrees_with_value_iteration(seed, monkeypatch):
    monkeypatch.setattr(optimum, "_MOST_NUMBERS", 100)  # so that most layers are worked out again
    env = Process(seed, 7, 0, None)
    table = tabulate(gym.wrappers.TimeLimit(env, 60), state=lambda env: env.state)

    def iterated(gamma, sweeps):
        values = np.zeros(7)
        for _ in range(sweeps):
            q = (env.chances.sum(axis=3) * (env.pays + gamma * values)).sum(axis=2)
            q[-1], values = 0, np.r_[np.where(env.masks, q, -np.inf).max(axis=1)[:-1], 0]
        return q, values

    found = table.evaluate("optimal")
    assert found.mean == pytest.approx(env.first.sum(axis=1) @ iterated(1, 60)[1])
    np.testing.assert_allclose(table.optimal_q(0.9), iterated(0.9, 400)[0][table.observations], atol=1e-9)
    other = table.evaluate("random")
    assert sum(mistake.loss for mistake in other.mistakes) == pytest.approx(found.mean - other.mean)
