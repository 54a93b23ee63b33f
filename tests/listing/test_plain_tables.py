"""Tables of envs that know nothing of pargym: the known answers, and envs as people write them."""

import itertools
import random
from collections import Counter
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pygame
import pytest
from gymnasium import spaces
from gymnasium.envs.toy_text import FrozenLakeEnv, blackjack
from gymnasium.wrappers import StickyAction, TimeLimit, TransformReward
from plain_envs import Corridor, GridWorld, Pig, Tiger, corridor, limited, setting
from scipy import stats
from toy_text import TAXI

from pargym import Table, UsageError, tabulate
from pargym.listing.plain.describing import blackjack_state


def par(env, **options):
    return tabulate(env, **options).evaluate("optimal").mean


def par_within(steps):
    """The corridor's: a step is paid for if fewer than four before it went right."""
    return -stats.binom.cdf(3, np.arange(steps), 0.8).sum()


@pytest.mark.parametrize(
    ("env", "options", "known"),
    [
        ("FrozenLake-v1", {}, 0.744190),
        ("FrozenLake-v1", {"map_name": "8x8"}, 0.640719),
        ("FrozenLake8x8-v1", {}, 0.913220),
        (Pig, {}, -2.663405),
        (limited(Tiger, 3), {}, 2.72),
        (limited(Tiger, 5), {}, 3.60915),
    ],
)
def test_par_is_the_known_answer(env, options, known):
    assert par(env, env_kwargs=options) == pytest.approx(known, abs=1e-6)


@pytest.mark.parametrize(("env", "known"), [(TAXI, 7.93), ("CliffWalkingSlippery-v1", -64.709176)])
def test_stepping_agrees_with_p(env, known):
    stepped, read = tabulate(env), Table.from_arrays(gym.make(env).unwrapped.P)
    assert stepped.evaluate("optimal").mean == pytest.approx(known)
    playing = ~stepped.terminal
    states = stepped.observations[playing]
    np.testing.assert_allclose(stepped.rewards[playing], read.rewards[states])
    for mine, theirs in zip(stepped.transitions, read.transitions, strict=True):
        assert abs(mine[playing][:, playing] - theirs[states][:, states]).max() < 1e-12


def test_p_is_never_read():
    class BigTip(FrozenLakeEnv):
        def step(self, action):
            state, reward, *rest = super().step(action)
            return state, 100 * reward, *rest

    assert par(limited(BigTip, 100)) == pytest.approx(74.419029)


@pytest.mark.slow
def test_par_does_not_peek_at_the_dealers_card():
    table = tabulate("Blackjack-v1")
    assert table.hidden
    assert table.evaluate("optimal").mean == pytest.approx(-0.043113, abs=1e-6)
    assert table.optimal_q()[table.index([(20, 10, 0), (12, 10, 0)])].argmax(axis=1).tolist() == [0, 1]


def test_what_stands_for_a_blackjack_hand_is_all_that_the_rules_read():
    """Hands that count as one score alike, and still count as one after any card."""
    futures = {}
    for hand in (list(cards) for size in (2, 3, 4) for cards in itertools.product(range(1, 11), repeat=size)):
        after = [summary([*hand, card]) for card in range(1, 11)]
        future = blackjack.score(hand), blackjack.usable_ace(hand), blackjack.is_natural(hand), after
        assert futures.setdefault(summary(hand), future) == future


def summary(hand):
    return blackjack_state(SimpleNamespace(player=hand, dealer=[2, 2]))


def test_a_reset_that_draws_again_until_two_cells_differ():
    table = tabulate(GridWorld, env_kwargs={"size": 4})
    cells = list(itertools.product(range(4), repeat=2))
    distances = [abs(a - c) + abs(b - d) for (a, b), (c, d) in itertools.permutations(cells, 2)]
    assert table.evaluate("optimal").mean == pytest.approx(-np.mean(distances), abs=1e-8)
    assert table.starts.sum() == pytest.approx(1, abs=1e-14)
    assert table.evaluate(lambda seen: 0 if seen["agent"][0] < 9 else 1).mean == -np.inf
    seen, _ = gym.vector.SyncVectorEnv([lambda: GridWorld(4)] * 3).reset(seed=0)
    rows = table.index(seen)
    assert [each["agent"].tolist() for each in table.observations[rows]] == seen["agent"].tolist()
    assert table.index({"target": seen["target"][1].tolist(), "agent": seen["agent"][1]}) == rows[1]


class Walker:
    def __init__(self, env):
        self.env, self.tired = env, False


COUNTS = {"begin": setting(steps=lambda env: 0), "after": setting(steps=lambda env: env.steps + 1)}
HISTORY = {"begin": setting(past=lambda env: []), "after": lambda env, action: env.past.append(action)}
OWN_LIMIT = COUNTS | {"after": setting(steps=lambda env: env.steps + 1, cut=lambda env: env.steps >= 5)}


@pytest.mark.parametrize(
    ("env", "known"),
    [
        (Corridor, -5),
        (
            corridor(begin=setting(screen=lambda env: pygame.Surface((4, 4)), rng=lambda env: env.np_random)),
            -5,
        ),
        (corridor(begin=setting(walker=Walker, unused=lambda env: random.Random(0))), -5),
        (
            corridor(begin=setting(seen=lambda env: set()), after=lambda env, _: env.seen.add(env.cell * 8)),
            -5,
        ),
        (limited(corridor(**COUNTS), 6), par_within(6)),
        (corridor(**OWN_LIMIT), par_within(6)),
        (lambda: TransformReward(TimeLimit(Corridor(), 6), lambda reward: 2 * reward), 2 * par_within(6)),
    ],
)
def test_what_does_not_matter_leaves_a_row_for_each_cell(env, known):
    table = tabulate(env)
    assert table.evaluate("optimal").mean == pytest.approx(known)
    assert not table.hidden
    assert table.observations.tolist() == [0, 1, 2, 3, 4]


def test_a_history_is_listed_as_deep_as_the_step_limit():
    assert par(limited(corridor(**HISTORY), 6)) == pytest.approx(par_within(6))


def test_a_new_surface_at_each_step_is_no_new_state():
    assert len(tabulate(corridor(after=setting(layers=lambda env: [pygame.Surface((4, 4))])))) == 5


def test_an_open_file_is_no_part_of_the_state(tmp_path):
    with (tmp_path / "log").open("w") as log:
        env = corridor(begin=setting(log=lambda env: log), after=lambda env, action: env.log.write("step\n"))
        assert par(env) == pytest.approx(-5)


@pytest.mark.parametrize("limit", [2, 6, 300])
def test_state_may_leave_out_the_counter_of_the_envs_own_limit(limit):
    after = setting(steps=lambda env: env.steps + 1, cut=lambda env: env.steps + 1 >= limit)
    table = tabulate(corridor(**COUNTS | {"after": after}), state=lambda env: env.cell)
    assert table.evaluate("optimal").mean == pytest.approx(par_within(limit))
    assert table.evaluate(lambda cell: 0).mean == -limit


def test_a_counter_that_matters_stays_in_the_state():
    def after(env, action):
        env.steps += 1
        env.reward = 10 * (env.steps == 7 and env.cell == 0)
        env.cut = env.steps == 9

    table = tabulate(corridor(**COUNTS | {"after": after}))
    assert table.evaluate("optimal").mean == table.starts @ table.optimal_q().max(axis=1) == 10
    with pytest.raises(UsageError, match="several rows"):
        table.index(0)
    with pytest.raises(UsageError, match=r"state= leaves out.*steps"):
        tabulate(corridor(**COUNTS | {"after": after}), state=lambda env: env.cell)


def test_any_other_truncation_ends_the_episode():
    table = tabulate(corridor(after=setting(cut=lambda env: env.cell == 2)))
    assert table.evaluate("optimal").mean == pytest.approx(-2.5)
    assert table.terminal[table.index(2)]


@pytest.mark.parametrize("state", [None, lambda env: env.cell])
def test_a_truncation_by_chance_is_no_step_limit(state):
    env = corridor(after=setting(cut=lambda env: env.np_random.random() < 0.5), slips=lambda env: False)
    assert tabulate(env, state=state).evaluate(lambda cell: 0).mean == pytest.approx(-2)


def test_a_wrappers_state_is_added_and_may_be_hidden():
    def make():
        return TimeLimit(StickyAction(gym.make("CliffWalking-v1"), 0.25), 4)

    def best(belief, steps):
        """`belief` weighs pairs of a cell and the last action, and its cells are all one."""
        options = []
        for action in range(4 * (steps > 0)):
            parts, total = {}, 0
            for (cell, last), weight in belief.items():
                for done, chance in [(action, 1)] if last is None else [(action, 0.75), (last, 0.25)]:
                    [(_, after, reward, _)] = rules[cell][done]
                    parts.setdefault(after, Counter())[after, done] += weight * chance
                    total += weight * chance * reward
            options.append(total + sum(best(part, steps - 1) for part in parts.values()))
        return max(options, default=0)

    rules, table = make().unwrapped.P, tabulate(make, state=lambda env: env.s)
    assert table.hidden
    assert table.evaluate("optimal").mean == pytest.approx(best({(36, None): 1}, 4))
    right = np.tile([0, 1, 0, 0], (48, 1))
    assert table.evaluate(right).mean == -400


def test_a_large_attribute_that_seldom_changes_is_part_of_the_state():
    class Switch(Corridor):
        def __init__(self):
            super().__init__(30)
            self.world = np.zeros(1000)

        def begin(self):
            self.world[:] = 0

        def after(self, action):
            self.world[0] += self.cell == 29 and not self.world[0]
            self.reward = -1 + 1000 * (self.cell == 0) * self.world[0]
            self.cell += 30 * (self.reward > 0)

        def slips(self):
            return False

    assert par(Switch) == 1000 - 58


def test_a_state_that_leaves_out_a_far_key_is_refused():
    def after(env, action):
        env.has_key |= env.cell == 39
        env.reward += 0.5 * (env.has_key and env.cell == 1)

    env = corridor(begin=setting(has_key=lambda env: False), after=after, slips=lambda env: False)
    with pytest.raises(UsageError, match="differ in has_key"):
        tabulate(env, env_kwargs={"length": 40}, state=lambda env: env.cell)
    assert par(env, env_kwargs={"length": 40}, state=lambda env: (env.cell, env.has_key)) == -40


class Shortcut(Corridor):
    """Action 0 is masked but in cell 2."""

    def info(self):
        return {"action_mask": np.array([self.cell == 2, 1], np.int8)}

    def step(self, action):
        return super().step(action) if action or self.cell == 2 else self.masked()

    def masked(self):
        return 4, -1, True, False, {}


def test_par_takes_no_masked_action_though_it_would_gain():
    table = tabulate(Shortcut)
    assert table.evaluate("optimal").mean == pytest.approx(-5)
    assert table.optimal_q()[0] == pytest.approx([-1, -5])
    cheat = table.evaluate(lambda cell: 0)
    assert cheat.gap == cheat.mistakes[0].loss == pytest.approx(-4)


def runs_off(env):
    env.cell -= 1
    return env.cell, -1, False, False, env.info()


@pytest.mark.parametrize("masked", [lambda env: 1 / 0, runs_off])
def test_a_masked_action_may_fail_or_have_no_end(masked):
    table = tabulate(type("Strict", (Shortcut,), {"masked": masked}))
    assert (len(table), table.evaluate("random").gap > 0) == (5, True)
    assert table.evaluate(lambda cell, info: 1).gap == pytest.approx(0)
    with pytest.raises(UsageError, match="masked action"):
        table.evaluate(lambda cell: 0)


def test_actions_need_not_start_at_0():
    class Shifted(gym.ActionWrapper):
        action_space = spaces.Discrete(2, start=5)

        def action(self, action):
            return action - 5

    [worst, *_] = tabulate(limited(lambda: Shifted(Corridor()), 30)).evaluate(lambda cell: 5).mistakes
    assert (worst.observation, worst.action, worst.best_action) == (0, 5, 6)


def test_something_hidden_refuses_what_could_be_wrong():
    table = tabulate(limited(Tiger, 3))
    assert table.hidden
    assert table.evaluate(np.tile([0, 0, 1], (3, 1))).gap == pytest.approx(5.72)
    for call, cause in [
        (table.optimal_q, "cut at its step limit"),
        (lambda: table.policy_q("random"), "cut at its step limit"),
        (lambda: table.index(0), "several rows"),
        (lambda: tabulate(limited(Tiger, 3), seeds=range(20)), "hides"),
    ]:
        with pytest.raises(UsageError, match=cause):
            call()


def test_seeds_give_the_starts_where_reset_cannot_be_listed():
    env = corridor(begin=setting(cell=lambda env: int(3 * env.np_random.beta(2, 2))))
    with pytest.raises(UsageError, match=r"test_plain_tables.py, line \d+.*seeds="):
        tabulate(env)
    cells = [env().reset(seed=seed)[0] for seed in range(7)]
    assert par(env, seeds=range(7)) == pytest.approx((np.mean(cells) - 4) / 0.8)


def test_seeds_are_refused_though_each_start_looks_different():
    class Coin(Corridor):
        """It shows a random number, and hides the coin that action 1 bets on."""

        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            self.heads = self.np_random.integers(2)
            return self.np_random.normal(), {}

        def step(self, action):
            return 0.0, self.heads == action, True, False, {}

    with pytest.raises(UsageError, match="hides"):
        tabulate(Coin, seeds=range(3))


def test_seeds_may_decide_what_is_not_shown_if_it_does_not_matter():
    table = tabulate(corridor(begin=setting(colour=lambda env: env.np_random.random())), seeds=[4])
    assert (len(table), table.evaluate("optimal").mean) == (5, pytest.approx(-5))
