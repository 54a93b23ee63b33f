"""Only the steps that count against the budget may teach a policy."""

import functools
import itertools
import random
import threading
from collections import Counter, OrderedDict, defaultdict, deque

import gymnasium as gym
import numpy as np
import pytest
import torch

import pargym
from pargym import TaskSpec, UsageError, benchmark


class Doors(gym.Env):
    """Twice, one of two doors is opened. Door 1 pays, and the observation tells which was opened."""

    observation_space, action_space = gym.spaces.Discrete(3), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.opened = 0
        return 0, {}

    def step(self, action):
        self.opened += 1
        return 1 + int(action), float(action), self.opened == 2, False, {}


DOORS = TaskSpec("doors", Doors, steps=100, par=lambda seen: 1, episodes=40)
DOOR = 0


def run_of(method):
    return benchmark({"m": method}, tasks=[DOORS], seeds=1).methods["m"].runs[0]


def learner(read, write):
    """It opens door 0 until it has seen that pay nothing. So it earns 1 in its first episode, and then 2."""

    def act(seen):
        if seen == 1:
            write()
        return int(read())

    return act


def in_closure():
    door = 0

    def write():
        nonlocal door
        door = 1

    return learner(lambda: door, write)


def in_global():
    def write():
        global DOOR
        DOOR = 1

    return learner(lambda: DOOR, write)


def in_class(*, is_new):
    class Agent:
        if not is_new:
            door = 0

        @classmethod
        def learn(cls):
            cls.door = 1

    return learner(lambda: getattr(Agent, "door", 0), Agent.learn)


def in_object(*slots):
    class Agent:
        if slots:
            __slots__ = slots

        def __init__(self):
            self.lock = threading.Lock()  # so that it cannot be copied

        def __call__(self, seen):
            if seen == 1:
                self.door = 1
            return getattr(self, "door", 0)

    return Agent()


def in_entry(table, key):
    return learner(lambda: table[key], lambda: table.__setitem__(key, 1))


def in_length(container, add):
    length = len(container)
    return learner(lambda: len(container) > length, lambda: add(container))


def in_row(rows):
    return learner(lambda: rows[500][0], lambda: rows[500].__setitem__(0, 1))


def in_network():
    network = torch.nn.Linear(1, 2, bias=False)
    torch.nn.init.zeros_(network.weight)
    optimizer = torch.optim.Adam(network.parameters())

    def write():
        network(torch.ones(1))[0].backward()
        optimizer.step()

    return learner(lambda: network(torch.ones(1)).argmax(), write)


def late(rows):
    """Its first episode changes nothing, which must not be taken for a sign that none will."""
    act, tosses = in_row(rows), random.Random(0)

    def policy(seen):
        return act(seen) if seen == 0 or tosses.random() < 0.5 else rows[500][0]

    return policy


class Model:
    def __init__(self):
        self.door = 0

    def predict(self, seen, **_):
        self.door |= int((seen == 1).any())
        return np.full(len(seen), self.door), None


LEARNERS = {
    "closure": in_closure,
    "global": in_global,
    "class": lambda: in_class(is_new=False),
    "new in class": lambda: in_class(is_new=True),
    "object": in_object,
    "slots": lambda: in_object("lock", "door"),
    "defaultdict": lambda: in_entry(defaultdict(int), "door"),
    "counter": lambda: in_entry(Counter(other=3), "door"),
    "ordered": lambda: in_entry(OrderedDict(door=0), "door"),
    "large dict": lambda: in_entry(dict.fromkeys(range(1000), 0), 500),
    "new entry": lambda: in_entry(defaultdict(int, dict.fromkeys(range(1000), 0)), "door"),
    "array": lambda: in_entry(np.zeros(3), 1),
    "large array": lambda: in_entry(np.zeros((300, 300)).T, (7, 9)),
    "tensor": lambda: in_entry(torch.zeros(3, dtype=torch.bfloat16), 1),
    "list": lambda: in_length([], lambda items: items.append(0)),
    "deque": lambda: in_length(deque(), lambda items: items.appendleft(0)),
    "large set": lambda: in_length(set(range(1000)), lambda items: items.add(-1)),
    "rows": lambda: in_row({key: np.zeros(2) for key in range(1000)}),
    "network": in_network,
    "model": Model,
    "partial": lambda: functools.partial(in_closure()),
    "greedy": lambda: pargym.greedy(lambda seen, model=Model(): np.eye(2)[model.predict(seen)[0]]),  # noqa: B008
    "settings": lambda: pargym.Policy(in_closure(), masks=False),
}


@pytest.mark.parametrize("make", LEARNERS.values(), ids=LEARNERS)
def test_each_scored_episode_starts_from_the_policy_as_it_was_given(make):
    def method(task, seed):
        policy = make()
        assert [task.record(policy).mean for _ in range(2)] == [1, 1]
        return policy

    run = run_of(method)
    assert (run.error, run.mean, DOOR) == (None, 1, 0)


def test_a_lesson_of_a_later_episode_is_undone_too():
    assert 0.2 < run_of(lambda task, seed: late([[0] for _ in range(1000)])).mean < 0.8


def test_what_is_stored_in_record_does_not_reach_the_method():
    def method(task, seed):
        buffer = []
        task.record(lambda seen: buffer.append(seen) or 0)
        return lambda seen: int(bool(buffer))

    assert run_of(method).mean == 0


def hidden_learner():
    lessons = itertools.count()
    return lambda seen: int(next(lessons) > 0)


def test_a_run_has_no_score_if_what_was_learnt_cannot_be_undone(monkeypatch):
    def swallows(task, seed):
        with pytest.raises(UsageError):
            task.record(hidden_learner())
        return lambda seen: 1

    for method in (swallows, lambda task, seed: hidden_learner()):
        assert "cannot be put back (count)" in run_of(method).error
    monkeypatch.setattr("pargym.evaluation.benchmarking.isolation.state._MAX_COPIED_BYTES", 0)
    assert "too large" in run_of(lambda task, seed: in_entry(np.zeros(3), 1)).error


GENERATORS = {
    "numpy": lambda: functools.partial(np.random.default_rng(0).integers, 2),
    "legacy": lambda: functools.partial(np.random.RandomState(0).randint, 2),
    "python": lambda: functools.partial(random.Random(0).randrange, 2),
    "torch": lambda: functools.partial(torch.randint, 2, (), generator=torch.Generator().manual_seed(0)),
    "space": lambda: gym.spaces.Discrete(2).sample,
    "global": lambda: functools.partial(random.randrange, 2),
    "hidden": lambda: (rng.randrange(2) for rng in itertools.repeat(random.Random())).__next__,
    "late": lambda: lambda held={}: held.setdefault("rng", random.Random(0)).randrange(2),
}


@pytest.mark.parametrize("make", GENERATORS.values(), ids=GENERATORS)
def test_a_policys_generator_goes_on_and_its_cache_is_no_lesson(make):
    actions = []

    def method(task, seed):
        draw, as_action = make(), functools.cache(int)
        return lambda seen: actions.append(action := as_action(int(draw()))) or action

    assert run_of(method).error is None
    assert len(set(zip(actions[::2], actions[1::2], strict=True))) > 2


def test_a_stock_model_still_plays_its_episodes_side_by_side(monkeypatch):
    from sb3_contrib import MaskablePPO

    class Wrapped:
        def __init__(self, model):
            self.model = model

        def predict(self, seen, **_):
            sizes.append(len(seen))
            return self.model.predict(seen)

    sizes = []
    run_of(lambda task, seed: Wrapped(MaskablePPO("MlpPolicy", task.make_vec_env(2), seed=seed)))
    assert sizes.count(1) <= 6 and sum(sizes) <= 2 * 41  # noqa: PT018


def test_the_seed_that_a_policy_is_told_does_not_deal_its_episode():
    model, told = gym.make("BricRobo-v0", blocks=2, split="test", observation="compact"), []

    def method(task, seed):
        task.make(observation="compact")

        def act(seen, info):
            if info["step"] == 0:
                told.append((info["seed"], np.array_equal(model.reset(seed=info["seed"])[0], seen)))
            return 0

        return act

    task = TaskSpec("t", "BricRobo-v0", steps=1, env_kwargs={"blocks": 2, "split": "test"}, episodes=50)
    benchmark(method, tasks=[task], seeds=1)
    seeds, foreseen = zip(*told, strict=True)
    assert (len(set(seeds)), max(seeds) < 2**31, sum(foreseen) < 5) == (50, True, True)


def test_the_report_shows_how_much_of_its_budget_a_method_used():
    def method(task, seed, steps):
        env = task.make()
        for _ in range(steps):
            env.reset(), env.step(0)
        return lambda seen: 1

    methods = {name: functools.partial(method, steps=steps) for name, steps in (("idle", 9), ("busy", 10))}
    text = " ".join(str(benchmark(methods, tasks=[DOORS], seeds=1)).split())
    assert "100% 9% busy" in text
    assert "idle used under a tenth of its budget on doors" in text
    assert "busy used" not in text


@pytest.mark.parametrize("task", [DOORS, "explore-3"], ids=["plain", "game"])
def test_a_tasks_envs_are_not_tabulated_or_copied(task):
    def method(task, seed):
        envs = [task.make(), task.make().unwrapped, task.make, lambda: task.make(), task.make_vec(2)]
        for env, call in itertools.product(envs, (pargym.tabulate, pargym.compare, pargym.Tracker)):
            with pytest.raises(UsageError, match="counted"):
                call(env)
        return "random"

    assert not benchmark(method, tasks=[task], seeds=1).failures
