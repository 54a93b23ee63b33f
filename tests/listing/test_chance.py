"""Chance as people write it: any generator, seeded in any way, in loops, and as noise."""

import copy
import datetime
import functools
import os
import pickle
import random
import signal
import sys
import threading
import time
from random import choice

import gymnasium as gym
import numpy as np
import pytest
from numpy.random import default_rng, rand
from plain_envs import Corridor, bet, corridor, limited, setting
from scipy import stats

import pargym
from pargym import UsageError, tabulate

# ruff: noqa: NPY002

MODULES_OWN, BOUND = np.random.default_rng(0), random.Random(0).randrange
COIN = gym.spaces.Discrete(5)


def par(env, **options):
    return tabulate(env, **options).evaluate("optimal").mean


def by_default_argument(env, draw=functools.partial(random.randrange, 5)):  # noqa: B008
    return draw() == 0


def imported_inside(env):
    import random

    return random.random() < 0.2


@pytest.mark.parametrize(
    "slips",
    [
        lambda env: random.random() < 0.2,
        lambda env: np.random.randint(5) == 0,
        lambda env: choice("abcde") == "a",
        lambda env: rand() > 0.8,
        lambda env: default_rng().random() < 0.2,
        lambda env: np.random.Generator(np.random.PCG64()).random() < 0.2,
        lambda env: random.SystemRandom().random() < 0.2,
        lambda env: MODULES_OWN.random() < 0.2,
        lambda env: BOUND(5) == 0,
        lambda env: COIN.sample() == 0,
        lambda env: stats.bernoulli.rvs(0.2, random_state=env.np_random),
        by_default_argument,
        imported_inside,
    ],
)
def test_any_generator_is_listed_and_left_as_it_was(slips):
    def states():
        return pickle.dumps((random.getstate(), np.random.get_state(), MODULES_OWN, BOUND.__self__, COIN))

    before, functions = states(), (random.random, np.random.default_rng, random.Random, choice, BOUND)
    assert par(corridor(slips=slips)) == pytest.approx(-5)
    assert states() == before
    assert (random.random, np.random.default_rng, random.Random, choice, BOUND) == functions


def seeding(seed_it):
    class Seeding(Corridor):
        def __init__(self):
            super().__init__()
            self.rng = random.Random(3)

        def reset(self, *, seed=None, options=None):
            found = super().reset(seed=seed)
            seed_it(self, seed)
            return found

        def slips(self):
            return self.rng.random() < 0.2

    return Seeding


@pytest.mark.parametrize(
    "seed_it",
    [
        lambda env, seed: None,
        lambda env, seed: env.rng.seed(seed),
        lambda env, seed: setattr(env, "rng", np.random.RandomState(42 if seed is None else int(seed) + 1)),
        lambda env, seed: setattr(env, "rng", default_rng(int(env.np_random.integers(2**31)))),
        lambda env, seed: setattr(env, "rng", random.Random(seed if isinstance(seed, int) else None)),
        lambda env, seed: env.rng.seed(time.time()),
    ],
)
def test_a_generator_of_its_own_is_chance_in_the_table_and_in_its_copies(seed_it):
    table = tabulate(seeding(seed_it))
    assert table.evaluate("optimal").mean == pytest.approx(-5)
    assert pargym.compare(table, ["optimal"], episodes=60)["optimal"].returns.std() > 0.5


def test_draws_after_a_constant_seed_make_a_fixed_map():
    def begin(env):
        saved = random.getstate()
        random.seed(7)
        env.tolls = [random.expovariate(1) for _ in range(5)]
        random.setstate(saved)

    tolls = [rng.expovariate(1) for rng in [random.Random(7)] for _ in range(5)]
    env = corridor(
        begin=begin,
        after=setting(reward=lambda env: -env.tolls[env.cell]),
        slips=lambda env: random.random() < 1e-3,
    )
    assert tabulate(env).rewards[:4, 1] == pytest.approx(
        -0.999 * np.array(tolls[1:]) - 1e-3 * np.array(tolls[:4])
    )


def test_another_threads_draws_are_not_disturbed():
    drawn, is_done, own = [], threading.Event(), random.Random(2)

    def draw():
        while not is_done.wait(0.001):
            drawn.append((random.random(), np.random.rand(), own.random()))

    random.seed(1), np.random.seed(1)
    (thread := threading.Thread(target=draw)).start()
    try:
        assert par(
            corridor(slips=lambda env: random.random() < 0.2), env_kwargs={"length": 200}
        ) == pytest.approx(-250)
    finally:
        is_done.set(), thread.join()
    python, numpy, other = random.Random(1), np.random.RandomState(1), random.Random(2)
    assert drawn
    assert drawn == [(python.random(), numpy.rand(), other.random()) for _ in drawn]


def test_ctrl_c_leaves_everything_as_it_was():
    def slips(env):
        env.log.append(len(env.log))
        if env.cell == 3:
            signal.raise_signal(signal.SIGINT)
        return random.random() < 0.2

    env, before = corridor(log=[], slips=slips), (random.getstate(), random.random, dict(globals()))
    with pytest.raises(KeyboardInterrupt):
        tabulate(env)
    assert (random.getstate(), random.random, globals()) == before
    assert env.log == []


def five_before_six(env):
    has_five = False
    while (die := env.np_random.integers(1, 7)) != 6:
        has_five = has_five or die == 5
    return float(has_five)


def rolls_until_six(env):
    count = 1
    while env.np_random.integers(6) != 5:
        count += 1
    return count


def three_tries(env):
    for _ in range(3):
        if random.random() < 0.5:
            return 1
    return 0


def twice_alike(env):
    """Its two passes have the same variables, and differ only in the iterator."""
    count = 0
    for p in [0.5, 0.5]:
        while random.random() < p:
            count += 1
    return count


def twice_alike_drawn_before(env):
    count = 0
    for p in [0.5, 0.5]:
        goes_on = random.random() < p
        while goes_on:
            count, goes_on = count + 1, random.random() < p
    return count


def twelve_dice(env):
    total = 0
    for _ in range(12):
        total += random.randint(1, 6)
    return total


def again_by_recursion(env):
    if (cell := random.randrange(20)) < 12:
        return again_by_recursion(env)
    return cell


def tosses(env):
    return 1 if env.np_random.integers(2) else 1 + tosses(env)


def two_different(env):
    first = second = random.randrange(4)
    while second == first:
        second = random.randrange(4)
    return abs(first - second)


@pytest.mark.parametrize(
    ("pays", "mean"),
    [
        (five_before_six, 0.5),
        (rolls_until_six, 6),
        (three_tries, 7 / 8),
        (twice_alike, 2),
        (twice_alike_drawn_before, 2),
        (twelve_dice, 42),
        (again_by_recursion, 15.5),
        (tosses, 2),
        (two_different, 5 / 3),
        (lambda env: max([random.randrange(3) for _ in [0, 0, 0]]), 5 / 3),
        (lambda env: sum(1 for _ in iter(lambda: random.randrange(2), 0)), 1),
        (lambda env: random.randrange(2) * two_different(env), 5 / 6),
    ],
)
def test_a_loop_that_draws_is_listed_exactly(pays, mean):
    assert par(bet(pays), max_replays=40_000) == pytest.approx(mean, abs=1e-6)


def drawn_in_the_test(env):
    while (cell := random.randrange(40)) < 30:
        pass
    return cell


def drawn_in_the_body(env):
    while True:
        if (cell := random.randrange(40)) >= 30:
            return cell


def drawn_before_each_loop(env):
    for _ in range(1):
        cell = random.randrange(40)
        while cell < 30:
            cell = random.randrange(40)
    return cell


@pytest.mark.parametrize("free_cell", [drawn_in_the_test, drawn_in_the_body, drawn_before_each_loop])
def test_drawing_again_costs_the_rejected_outcomes_times_all(free_cell):
    assert par(bet(free_cell), max_replays=5 * 30 * 40) == pytest.approx(34.5, abs=1e-12)


@pytest.mark.parametrize(
    ("pays", "mean"),
    [
        (lambda env: 2 + env.np_random.normal(1, 3), 3),
        (lambda env: float(random.uniform(0, 1)) - 2 * float(random.gauss(1, 1)), -1.5),
        (lambda env: max(0, env.np_random.normal()), 1 / np.sqrt(2 * np.pi)),
        (lambda env: u if (u := random.random()) > 0.5 else 0, 0.375),
        (lambda env: np.random.normal([1, 2], 1).sum(), 3),
        (lambda env: np.float32(np.int64(1) + random.gauss(1, 1)), 2),
        (lambda env: r if isinstance(r := random.random(), float) and np.isfinite(r) else -9, 0.5),
        (lambda env: gym.spaces.Box(1, 3, (2,), int).sample().max(), 22 / 9),
    ],
)
def test_noise_in_a_reward_counts_by_its_mean(pays, mean):
    assert par(bet(pays)) == pytest.approx(mean)
    assert "float" not in globals()
    assert np is sys.modules["numpy"]


def test_an_env_that_draws_when_it_is_made_is_one_env():
    class Bandit(bet(lambda env: float(env.np_random.random() < env.p))):
        def __init__(self):
            self.p = random.choice([0, 1])

    for _ in range(3):
        table = tabulate(Bandit)
        assert set(pargym.compare(table, ["optimal"], episodes=20)["optimal"].returns) == {
            table.rewards[0, 0]
        }
    lakes = pargym.compare("FrozenLake-v1", ["random"], episodes=2, env_kwargs={"map_name": None})
    assert lakes.par is None
    assert "each time that it is made" in " ".join(str(lakes).split())


def through_a_library(env):
    return stats.bernoulli.rvs(1e-3)


def never_content(env):
    while random.randrange(2) < 5:
        pass


def only_real(env):
    return not type(env.np_random).__module__.startswith("pargym")


def only_when_listed(env):
    """As if the adapter were wrong: only the check against ordinary play can find that."""
    return env.np_random.random() < (0.6 if only_real(env) else 0.2)


@pytest.mark.parametrize(
    ("methods", "cause"),
    [
        ({"slips": through_a_library}, "RandomState that is out of pargym's reach"),
        ({"slips": lambda env: time.time_ns() % 2}, r"the clock, through time_ns\(\) at .*test_chance.py"),
        ({"slips": lambda env: datetime.datetime.now().hour > 12}, r"the clock, through now"),
        ({"slips": lambda env: os.urandom(1)[0] < 50}, r"entropy, through urandom"),
        ({"slips": lambda env: __import__("os").urandom(1)[0] < 128}, "went two ways"),
        ({"slips": lambda env: env.np_random.beta(1, 1) < 0.2}, r"beta, at .*test_chance.py, line \d+"),
        ({"slips": lambda env: random.random() ** 2 < 0.2}, r"draw at .*test_chance.py, line \d+ is kept"),
        ({"slips": lambda env: random.random() < random.random()}, "combined with another"),
        ({"slips": lambda env: copy.deepcopy(env.np_random).random() < 0.2}, "copies a generator"),
        ({"slips": never_content}, "draws for ever"),
        (
            {"after": setting(reward=lambda env: -1 - 3 * only_real(env) + random.random())},
            "off those listed",
        ),
        ({"slips": only_when_listed}, r"came \d+ times in \d+"),
        (
            {"begin": setting(ice=lambda env: random.random()), "slips": lambda env: env.ice < 0.2},
            "is kept.*seeds=",
        ),
        ({"begin": lambda env: gym.Env.reset(env, seed=7)}, "seeded with a constant at .*test_chance.py"),
        (
            {"begin": lambda env: env.np_random.permutation(52)},
            r"line \d+ have about 8.1e\+67 outcomes.*seeds=",
        ),
        ({"begin": setting(cell=lambda env: random.randrange(2**31) % 3)}, "2,147,483,648 outcomes"),
    ],
)
def test_chance_that_cannot_be_listed_is_refused_with_its_cause(methods, cause):
    before = np.random.get_state()[1:3]
    with pytest.raises(UsageError, match=cause):
        tabulate(limited(corridor(**methods), 20))
    np.testing.assert_equal(np.random.get_state()[1:3], before)


def test_a_clock_that_is_only_logged_does_not_matter():
    env = corridor(
        begin=setting(began=lambda env: time.time()), info=lambda env: {"took": time.time() - env.began}
    )
    assert par(env) == pytest.approx(-5)


def test_seeds_are_refused_where_one_pick_of_a_shuffle_is_not_shown():
    def cards(shown):
        class Cards(bet(lambda env: env.deck[4] % 2)):
            def reset(self, *, seed=None, options=None):
                super().reset(seed=seed)
                self.deck = self.np_random.permutation(52)[:5]
                return self.deck[:shown].copy(), {}

        return Cards

    with pytest.raises(UsageError, match="hides"):
        tabulate(cards(4), seeds=range(5))
    found = tabulate(cards(5), seeds=range(5)).evaluate("optimal")
    assert found.mean == pytest.approx(
        np.mean([default_rng(seed).permutation(52)[4] % 2 for seed in range(5)])
    )
    assert "seeds=[0, 1, 2, 3, 4]" in " ".join(str(found).split())
