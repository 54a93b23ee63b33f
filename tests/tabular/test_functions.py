"""A function on a table: its chance is listed, and a memory is refused."""

import functools
import random
import time
from collections import defaultdict

import numpy as np
import pytest
from plain_envs import Corridor, Tiger, bet, limited
from scipy import stats

from pargym import UsageError, tabulate

# ruff: noqa: NPY002

RNG = np.random.default_rng(0)


@pytest.fixture(scope="module")
def table():
    return tabulate(Corridor)


class Agent:
    def __init__(self):
        self.rng, self.q, self.calls = random.Random(0), defaultdict(lambda: [0, 1]), 0

    def act(self, cell):
        self.calls += 1
        return self.rng.randrange(2) if self.rng.random() < 0.02 else int(np.argmax(self.q[cell]))


def until_content(cell):
    while (die := random.randrange(103)) >= 100:
        pass
    return int(die > 0)


@pytest.mark.parametrize(
    "policy",
    [
        lambda cell: int(RNG.integers(2) if RNG.random() < 0.02 else 1),
        lambda cell: np.random.choice(2, p=[0.01, 0.99]),
        lambda cell, info: int(info["action_mask"][1] and random.random() > 0.01),
        lambda cell: int(float(RNG.random()) > 0.01),
        Agent().act,
        until_content,
    ],
)
def test_a_function_that_draws_gets_its_exact_mean(table, policy):
    before = RNG.bit_generator.state, random.getstate()
    assert table.evaluate(policy).mean == pytest.approx(table.evaluate([[0.01, 0.99]] * 5).mean, abs=1e-9)
    assert (RNG.bit_generator.state, random.getstate()) == before


def test_replays_leave_no_trace_in_an_agent(table):
    agent, log = Agent(), []
    table.evaluate(lambda cell: log.append(time.time()) or agent.act(cell))
    assert (agent.calls, agent.q, log) == (0, {}, [])


def test_a_cache_is_no_memory_even_where_something_is_hidden():
    assert tabulate(limited(Tiger, 3)).evaluate(functools.cache(lambda growl: 2)).mean == pytest.approx(-3)


class Maze(bet(None, actions=2)):
    """The cue shows at the start only, and is asked for ten steps later."""

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cue, self.x = int(self.np_random.random() < 0.001), 0
        return self.cue, {}

    def step(self, action):
        self.x += 1
        return 1 + self.x, float(self.x == 10 and action == self.cue), self.x == 10, False, {}


class Remembers:
    def __call__(self, seen):
        self.cue = seen if seen < 2 else getattr(self, "cue", 0)
        return self.cue if seen == 10 else 0


class Sticky:
    last = 0

    def __call__(self, seen):
        self.last = self.last if random.random() < 0.25 else int(seen % 2)
        return self.last


class WarmsUp:
    def __init__(self):
        self.calls = 0

    def __call__(self, seen):
        self.calls += 1
        return int(self.calls > 10**5)


def decaying(cell, epsilon=[1.0]):  # noqa: B006
    epsilon[0] *= 0.99
    return int(random.random() > epsilon[0])


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        (Remembers(), "saw before"),
        (Sticky(), "saw before"),
        (WarmsUp(), "saw before"),
        (decaying, "saw before"),
        (functools.cache(lambda seen: random.randrange(2)), "saw before"),
        (lambda seen, info: int(info["step"] > 3), r'info\["step"\]'),
        (lambda seen: int(time.time() % 1 < 0.5), "clock"),
        (lambda seen: int(stats.bernoulli.rvs(1e-9)), "out of pargym's reach"),
        (lambda seen: int(RNG.beta(1, 2) < 0.5), "beta"),
        (lambda seen: int(np.argmax(RNG.random(2))), "continuous draw at .*test_functions.py"),
    ],
)
def test_a_function_with_a_memory_or_unlisted_chance_is_refused(policy, cause):
    with pytest.raises(UsageError, match=f"{cause}.*compare"):
        tabulate(Maze).evaluate(policy)


def test_a_function_that_draws_with_torch_is_refused():
    torch = pytest.importorskip("torch")
    with pytest.raises(UsageError, match="torch's global generator"):
        tabulate(Maze).evaluate(lambda seen: int(torch.rand(1) < 1e-9))
