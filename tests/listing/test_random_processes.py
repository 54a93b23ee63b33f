"""Small random MDPs and POMDPs as plain envs, against their direct solutions."""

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


def solved(env, weights, steps, policy=None):
    """Over every history: the best return, or the policy's. `weights` are of states and observations."""
    total = 0
    for seen, belief in enumerate(weights[:-1].T if steps else ()):
        if belief.any():
            values = np.zeros(3)
            for action in range(3):
                after = belief[:, None, None] * env.chances[:-1, action]
                values[action] = (after.sum(axis=2) * env.pays[:-1, action]).sum()
                values[action] += solved(env, after.sum(axis=0), steps - 1, policy)
            total += values[env.masks[seen]].max() if policy is None else values @ policy[seen]
    return total


@pytest.mark.parametrize(
    "seed", [*range(24), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(24, 200))]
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
