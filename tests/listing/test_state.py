"""What an env remembers: what does not matter is left out, and what does is never missed."""

import itertools
import logging
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import gymnasium as gym
import numpy as np
import pygame
import pytest
from gymnasium import spaces
from plain_envs import Corridor, bet, corridor, limited, setting
from scipy import stats

import pargym
from pargym import UsageError, tabulate
from pargym.listing.plain import estimates
from pargym.tabular import graph

MODULES_LOG = []


def doing(begin, after, **methods):
    """A corridor from two pieces of code. In the second, `e` is the env and `a` the action."""
    names = {"np": np, "pygame": pygame, "itertools": itertools, "Diary": Diary, "MODULES_LOG": MODULES_LOG}
    names |= {"Counter": Counter, "defaultdict": defaultdict, "log": logging.getLogger("quiet")}
    indented = [code.replace("\n", "\n    ") for code in (begin, after)]
    exec("def begin(e):\n    {}\ndef after(e, a):\n    {}".format(*indented), names)
    return corridor(begin=names["begin"], after=names["after"], **methods)


@dataclass
class Diary:
    entries: list = field(default_factory=list)
    steps: int = 0


def best_by_search(make, steps):
    """Over every sequence of actions, in a new env each time. The env has no chance."""

    def played(actions):
        (env := make()).reset(seed=0)
        total = 0
        for action in actions:
            _, reward, terminated, truncated, _ = env.step(action)
            total += reward
            if terminated or truncated:
                break
        return total

    return max(map(played, itertools.product(range(2), repeat=steps)))


@pytest.mark.parametrize(
    ("begin", "after"),
    [
        ("e.past = []", "e.past.append((e.cell, a))"),
        ("e.total = 0.0", "e.total += e.reward; e.mean = float(e.total) / 2"),
        ("e.steps = 0", "e.steps += 1\nif e.steps % 100 == 0: log.debug('at %s', e.steps)"),
        ("e.seen = set()", "if e.cell not in e.seen: e.seen.add(e.cell)\ne.count = len(e.seen)"),
        ("e.steps = 0", "e.steps += 1\nif e.steps == 3: log.debug('third')"),
        ("e.counts = {}", "e.counts[a] = e.counts.get(a, 0) + 1"),
        ("e.t, e.mean = 0, 0.0", "e.t += 1; e.mean += (e.np_random.normal() - e.mean) / e.t"),
        ("e.last = None", "e.last = a"),
        ("e.visits = np.zeros(5)", "e.visits[e.cell] += 1"),
        ("e.counts = defaultdict(Counter)", "e.counts[e.cell][a] += 1"),
        ("e.total = e.best = 0", "e.total += a; e.best = max(e.best, e.total)"),
        ("e.diary = Diary()", "e.diary.entries.append(a); e.diary.steps += 1"),
        ("e.path = [(where := np.zeros(1))]; e.where = where", "e.path.append(e.where + e.cell)"),
        ("e.episodes = getattr(e, 'episodes', 0) + 1", "MODULES_LOG.append(a)"),
    ],
)
def test_what_play_never_depends_on_is_left_out(begin, after):
    table = tabulate(doing(begin, after), max_replays=5000)
    assert (len(table), table.evaluate("optimal").mean) == (5, pytest.approx(-5))
    assert MODULES_LOG == []


@pytest.mark.parametrize(
    ("begin", "after"),
    [
        ("e.seen = {0}", "e.reward = 3 * (e.cell not in e.seen) - 1; e.seen.add(e.cell)"),
        ("e.past = []", "e.past.append(a); e.reward += 9 * (e.past[-3:] == [1, 0, 1])"),
        ("e.past = []", "e.past.append(a); e.reward += len(e.past) == 5"),
        ("e.last = None", "e.reward += 2 * (e.last is None) + (a != e.last); e.last = a"),
        ("e.total = 0", "e.total += e.cell\nif (e.total > 8) is True: e.reward = 4"),
        ("e.total = 0", "e.total += 1 - a\nif isinstance(e.total, int) and e.total == 3: e.reward = 4"),
        ("e.coins = [2]", "try:\n    e.coins.remove(e.cell); e.reward = 5\nexcept ValueError: pass"),
        ("e.n = 0", "e.n += 1 - a\ntry: e.reward = [0, 0, 3, -9][e.n]\nexcept: pass"),
        ("e.tolls = [0] * 5; e.same = e.tolls", "e.same[e.cell] = -5; e.reward = 2 + e.tolls[0]"),
        ("e.grid = np.zeros((2, 2)); e.row = e.grid[0]", "e.row += a; e.reward = e.grid.sum() % 3"),
        ("e.a = [0]; e.both = [e.a, [0]]", "e.both[a][0] += 1; e.reward = e.a[0] % 3"),
        ("e.box = pygame.Rect(0, 0, 1, 1)", "e.box.x += 1 - a; e.reward = e.box.x % 3"),
        ("e.wind = iter([0, 5, 0, 7] * 9)", "e.reward = next(e.wind) * (1 - a) - 1"),
        ("k = [0]; e.count = lambda: k.append(0) or len(k)", "e.reward = e.count() % 3 * (1 - a)"),
        ("MODULES_LOG.clear()", "MODULES_LOG.append(a); e.reward = sum(MODULES_LOG[-2:]) % 2"),
        ("e.diary = Diary()", "e.diary.steps += 1; e.reward = 5 * (e.diary.steps == 4 and not a) - 1"),
        ("e.steps = 0", "e.steps += 1; e.cut = e.steps >= 4; e.reward -= 3 * e.cut"),
        ("e.steps = 0", "e.steps += 1 + a; e.cut = e.steps >= 5"),
        ("e.steps = 0", "e.steps += 1; e.cut = a == 1 and e.steps >= 3"),
        ("e.steps = 0", "e.steps += 1; e.cut = e.steps >= 2 + e.cell"),
        ("e.found = {}", "e.reward = 3 * (e.found.get(e.cell) is None) - 1; e.found[e.cell] = 1"),
        ("e.owner = [None] * 5", "e.reward = 3 * (e.owner[e.cell] is None) - 1; e.owner[e.cell] = a"),
        ("e.gems = {2: 1}", "e.reward = 5 * (e.gems.pop(e.cell, None) is not None) - 1"),
        ("e.steps = 0", "e.steps += 1\nif e.steps >= 3 and e.steps != 3: e.reward = a"),
        ("e.n = 0", "e.n += 1 - a; e.reward = {'2': 5}.get(f'{e.n}', -1)"),
    ],
)
def test_what_play_depends_on_is_never_missed(begin, after):
    make = limited(doing(begin, after, slips=lambda env: False), 6)
    assert tabulate(make).evaluate("optimal").mean == pytest.approx(best_by_search(make, 6))
    MODULES_LOG.clear()


@pytest.mark.parametrize("world", [lambda: np.zeros(5000), lambda: [[0] * 9 for _ in range(200)]])
def test_a_switch_in_a_large_map_is_noticed_though_it_is_switched_back(world):
    class Switch(Corridor):
        def __init__(self):
            super().__init__(40)
            self.world = world()

        def begin(self):
            self.row()[0] = 0

        def row(self):
            return self.world if isinstance(self.world, np.ndarray) else self.world[0]

        def step(self, action):
            if self.cell == 39:
                self.row()[0] = 1 - self.row()[0]
            self.cell = min(max(self.cell + 2 * action - 1, 0), 39)
            is_paid = bool(self.cell == 0 and self.row()[0])
            return self.cell, 100 * is_paid - 1, is_paid, False, {}

    assert tabulate(Switch).evaluate("optimal").mean == 100 - 78


class Timed(Corridor):
    """It ends by itself after 6 steps."""

    def __init__(self, ends):
        super().__init__()
        self.ends = ends

    def begin(self):
        self.steps, self.left = 0, 6

    def step(self, action):
        cell, reward, won, _, info = super().step(action)
        self.steps, self.left = self.steps + 1, self.left - 1
        return cell, reward, *self.ends(self, won), info


def discounted_par(gamma, steps):
    return -(stats.binom.cdf(3, np.arange(steps), 0.8) * gamma ** np.arange(steps)).sum()


@pytest.mark.parametrize(
    ("ends", "is_final"),
    [
        (lambda env, won: (won, env.steps >= 6), False),
        (lambda env, won: (won, bool(env.steps == 6 and not won)), False),
        (lambda env, won: (won, not env.left), False),
        (lambda env, won: (won or 6 - env.steps <= 0, False), True),
        (lambda env, won: (True, True) if env.steps > 5 else (won, False), True),
    ],
)
def test_an_envs_own_step_limit_is_no_part_of_the_state(ends, is_final):
    table = tabulate(Timed, env_kwargs={"ends": ends})
    assert len(table) == 5
    assert table.evaluate("optimal").mean == pytest.approx(discounted_par(1, 6))
    discounted = discounted_par(0.9, 6 if is_final else 500)
    assert table.evaluate("optimal", gamma=0.9).mean == pytest.approx(discounted)
    assert table.optimal_q(0.9)[0].max() == pytest.approx(discounted)
    assert table.policy_q(lambda _: 1, 0.9)[0, 1] == pytest.approx(discounted)


def test_a_limit_that_terminates_holds_under_a_discount_beyond_one_that_truncates():
    table = tabulate(Timed, env_kwargs={"ends": lambda env, won: (won or env.steps == 6, env.steps >= 5)})
    assert table.evaluate("optimal").mean == pytest.approx(discounted_par(1, 5))
    assert table.evaluate("optimal", gamma=0.9).mean == pytest.approx(discounted_par(0.9, 6))


def test_max_steps_takes_the_place_of_a_time_limit():
    for steps in (5, 9):
        table = tabulate(limited(Corridor, 7), max_steps=steps)
        assert table.evaluate("optimal").mean == pytest.approx(discounted_par(1, steps))
        assert pargym.compare(table, {"back": lambda _: 0}, episodes=2)["back"].mean == -steps


@pytest.mark.parametrize(
    ("begin", "after", "name"),
    [
        ("e.n = getattr(e, 'n', 0) + 1", "e.reward = -e.n", "n"),
        ("e.n = getattr(e, 'n', 0) + 1", "e.reward = -1 - (e.n > 1000)", "n"),
        ("e.cell = int(getattr(e, 'won', False))", "e.won = e.cell == 4", "won"),
        (
            "e.coins = getattr(e, 'coins', {2})",
            "e.reward += e.cell in e.coins; e.coins.discard(e.cell)",
            "coins",
        ),
    ],
)
def test_state_that_outlives_reset_and_matters_is_refused(begin, after, name):
    with pytest.raises(UsageError, match=rf"outlives reset \({name}\)"):
        tabulate(doing(begin, after))


@pytest.mark.parametrize(
    ("begin", "after"),
    [
        ("pass", "e.bumped = e.cell == 0"),
        (
            "e.board = getattr(e, 'board', np.zeros(5)); e.board.fill(0)",
            "e.board[e.cell] = 1; e.reward = -e.board.max()",
        ),
        ("if not hasattr(e, 'tolls'): e.tolls = [-1] * 5", "e.reward = e.tolls[e.cell]"),
    ],
)
def test_state_that_outlives_reset_is_fine_if_it_changes_nothing(begin, after):
    assert tabulate(doing(begin, after)).evaluate("optimal").mean == pytest.approx(-5)


@pytest.mark.parametrize(
    ("space", "best"),
    [
        (spaces.MultiDiscrete([2, 3], start=[0, -1]), [1, 1]),
        (spaces.MultiBinary(2), [1, 1]),
        (spaces.Tuple([spaces.Discrete(2), spaces.Discrete(2, start=3)]), [1, 4]),
    ],
)
def test_compound_actions_have_a_column_each(space, best):
    class Levers(bet(None)):
        action_space = space

        def step(self, action):
            assert action in space
            return 0, 10 * int(action[0]) + int(action[1]), True, False, {}

    table, form = tabulate(Levers), tuple if isinstance(space, spaces.Tuple) else np.array
    assert table.actions.tolist() == sorted(table.actions.tolist())
    assert table.rewards[0].tolist() == [10 * a + b for a, b in table.actions]
    first = form(table.actions[0].tolist())
    [mistake] = table.evaluate(lambda _: first).mistakes
    assert (list(mistake.action), list(mistake.best_action)) == (list(first), best)
    result = pargym.compare(table, {"first": lambda _: first}, episodes=3)
    assert result["first"].regrets.tolist() == [mistake.loss] * 3
    assert result["optimal"].mean == 10 * best[0] + best[1]
    recorded = pargym.record_regret(Levers(), table=table)
    assert recorded.reset(seed=0)[1]["next_best_action"].tolist() == best
    assert recorded.step(first)[4]["regret"] == mistake.loss


def test_observations_are_the_same_only_if_they_are_equal():
    class Faint(bet(None, actions=2)):
        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            self.side = self.np_random.integers(2)
            return np.full(100, 1 + 1e-12 * self.side), {}

        def step(self, action):
            return np.zeros(100), float(action == self.side), True, False, {}

    assert tabulate(Faint).evaluate("optimal").mean == 1


def test_rewards_that_tell_of_what_is_hidden_are_noted():
    class Bandit(bet(None, actions=2)):
        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            self.arm = self.np_random.integers(2)
            return 0, {}

        def step(self, action):
            return 0, float(action == self.arm), False, False, {}

    found = tabulate(Bandit, max_steps=4).evaluate("optimal")
    assert found.mean == 2
    assert "par does not see them" in " ".join(str(found).split())


@pytest.mark.parametrize(
    ("env", "options", "cause"),
    [
        (doing("e.n = 0", "e.n += 1; e.reward = -e.n"), {}, r"more than 1,000 states.*taken by n\b.*state="),
        (doing("e.ice = (k for k in range(99))", "e.reward = next(e.ice)"), {}, "running generator"),
        (doing("pass", "e.reward = np.nan"), {}, "reward nan"),
        (doing("pass", "e.reward = np.ones(2)"), {}, "one number"),
        (corridor(after=lambda env, action: 1 / (3 - env.cell)), {}, "ZeroDivisionError at .*test_state.py"),
        (corridor(info=lambda env: {"action_mask": [1]}), {}, "each of the 2 actions"),
        (corridor(step=lambda env, action: Corridor.step(env, action)[1:]), {}, "old gym"),
        (Corridor, {"env_kwargs": {"length": 900}, "max_replays": 1000}, "max_replays is 1,000.*cell"),
        (Corridor, {"state": lambda env: [env.cell]}, "hashable"),
        (Corridor, {"state": "cell"}, "function"),
        (Corridor, {"seeds": 100}, r"range\(100\)"),
        (Corridor, {"seeds": [-1]}, "at least 0"),
        (Corridor, {"max_steps": 0}, "at least 1"),
        ("CartPole-v1", {}, r"cartpole.py, line \d+"),
        ("CartPole-v1", {"seeds": [0]}, "taken by state"),
        ("Pendulum-v1", {}, "Discrete"),
        ("Hanoi-v0", {"state": id}, "for a plain env"),
        (lambda: gym.wrappers.StickyAction(gym.make("Hanoi-v0"), 0.1), {}, "StickyAction.*compare"),
    ],
)
def test_a_refusal_names_the_cause(env, options, cause, monkeypatch):
    monkeypatch.setattr(graph, "MAX_STATES", 1000)
    with pytest.raises(UsageError, match=cause):
        tabulate(env, **options)


def many_draws(env, action):
    env.cell = sum(env.np_random.integers(20, size=2).tolist()) + 5


def scattered(env, action):
    env.dust = [*env.dust, int(env.np_random.integers(9))]
    env.reward = -sum(env.dust)


@pytest.mark.parametrize(
    ("methods", "cause"),
    [
        ({"after": many_draws}, r"at least .* replays.*states with 2 actions.*test_state.py, line \d+"),
        (
            {"begin": setting(dust=lambda env: []), "after": scattered},
            "at least .* states, by an estimate.*dust",
        ),
    ],
)
def test_an_env_that_is_plainly_too_large_is_refused_by_an_estimate(methods, cause, monkeypatch):
    monkeypatch.setattr(estimates, "_FIRST_ESTIMATE", 0)
    monkeypatch.setattr(estimates, "_BETWEEN_NOTES", 0)
    monkeypatch.setattr(graph, "MAX_STATES", 5000)
    with pytest.raises(UsageError, match=cause):
        tabulate(
            corridor(**methods),
            env_kwargs={"length": 100},
            max_replays=20_000 if "begin" not in methods else 10**7,
        )


def test_long_work_reports_where_there_is_no_terminal(monkeypatch, capsys):
    monkeypatch.setattr("pargym.progress._FIRST_LINE", 0)
    tabulate(Corridor, env_kwargs={"length": 200})
    assert "Listing states: " in capsys.readouterr().err


def test_a_copy_of_an_env_has_its_own_closures():
    class Handled(Corridor):
        def __init__(self):
            super().__init__()
            self.prizes = {"goal": (lambda: 10 * (self.cell == 4), lambda env=self: -(env.cell < 9))}

        def after(self, action):
            self.reward = sum(prize() for prize in self.prizes["goal"])

    (env := gym.wrappers.FlattenObservation(Handled())).reset(seed=0)
    table = tabulate(env)
    assert table.evaluate("optimal").mean == pytest.approx(5)
    assert pargym.compare(env, {"on": lambda _: 1}, episodes=20)["on"].returns.max() == 6
    assert env.unwrapped.cell == 0


def shorter(env):
    Corridor.__init__(env)
    env.length = 3


def test_record_regret_knows_its_tables_env():
    table = tabulate(Corridor)
    (played := Corridor()).reset(seed=0)
    played.render_mode = "ansi"
    pargym.record_regret(gym.wrappers.RecordEpisodeStatistics(played), table=table)
    pargym.record_regret(gym.vector.SyncVectorEnv([Corridor] * 2), table=table)
    for env, cause in [
        (Corridor(5), "differ in length"),
        (gym.vector.SyncVectorEnv([Corridor, corridor(__init__=shorter)]), "length"),
        (type("Icy", (Corridor,), {})(), "lists a Corridor, and this is a Icy"),
        (gym.wrappers.TransformReward(Corridor(), abs), "without the env's TransformReward"),
    ]:
        with pytest.raises(UsageError, match=cause):
            pargym.record_regret(env, table=table)
    with pytest.raises(UsageError, match="is with ClipReward"):
        pargym.record_regret(Corridor(), table=tabulate(gym.wrappers.ClipReward(Corridor(), -0.5)))


@pytest.mark.parametrize("max_steps", [2, 8])
def test_a_cache_that_outlives_reset_changes_nothing_under_a_step_limit(max_steps):
    class Cached(Corridor):
        def __init__(self):
            super().__init__()
            self.costs = {}

        def after(self, action):
            self.reward = self.costs.setdefault(self.cell, self.cell - 4)

    class Plain(Corridor):
        def after(self, action):
            self.reward = self.cell - 4

    cached, plain = (tabulate(env, max_steps=max_steps).evaluate("optimal").mean for env in (Cached, Plain))
    assert cached == pytest.approx(plain)
