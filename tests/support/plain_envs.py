"""Envs as people write them, which know nothing of pargym."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Pig(gym.Env):
    """Action 0 rolls the die, and 1 banks the turn's points. Each turn costs 1."""

    action_names = ("roll", "hold")

    def __init__(self, goal=20):
        self.goal = goal
        self.observation_space = spaces.MultiDiscrete([goal + 6, goal + 6])
        self.action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.bank = self.turn = 0
        return np.array([0, 0]), {}

    def step(self, action):
        reward = -1
        if action == 1:
            self.bank, self.turn = self.bank + self.turn, 0
        elif (die := self.np_random.integers(1, 7)) == 1:
            self.turn = 0
        else:
            self.turn += die
            reward = -float(self.bank + self.turn >= self.goal)
        return np.array([self.bank, self.turn]), reward, self.bank + self.turn >= self.goal, False, {}


class Tiger(gym.Env):
    """Actions 0 and 1 open a door, and 2 listens. The observation is the side of a growl, or 2 for none."""

    observation_space, action_space = spaces.Discrete(3), spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.tiger = self.np_random.integers(2)
        return 2, {}

    def step(self, action):
        if action == 2:
            return self.tiger if self.np_random.random() < 0.85 else 1 - self.tiger, -1, False, False, {}
        reward, self.tiger = -100 if action == self.tiger else 10, self.np_random.integers(2)
        return 2, reward, False, False, {}


class GridWorld(gym.Env):
    """After Gymnasium's tutorial on custom envs, with a cost of 1 a step."""

    def __init__(self, size=5):
        self.size, cell = size, spaces.Box(0, size - 1, (2,), int)
        self.observation_space = spaces.Dict({"agent": cell, "target": cell})
        self.action_space = spaces.Discrete(4)
        self.directions = dict(enumerate(np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.target = self.agent = self.np_random.integers(0, self.size, size=2, dtype=int)
        while np.array_equal(self.target, self.agent):
            self.target = self.np_random.integers(0, self.size, size=2, dtype=int)
        return {"agent": self.agent, "target": self.target}, {}

    def step(self, action):
        self.agent = np.clip(self.agent + self.directions[action], 0, self.size - 1)
        seen = {"agent": self.agent, "target": self.target}
        return seen, -1, np.array_equal(self.agent, self.target), False, {}


class Corridor(gym.Env):
    """Action 1 goes right unless it slips, and 0 goes left. At 1 a step, the best return is -4 / 0.8."""

    def __init__(self, length=4):
        self.length = length
        self.observation_space, self.action_space = spaces.Discrete(length + 1), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = 0
        self.begin()
        return self.cell, self.info()

    def step(self, action):
        self.cell = self.cell + (not self.slips()) if action else max(self.cell - 1, 0)
        self.reward, self.cut = -1, False
        self.after(action)
        return self.cell, self.reward, self.cell == self.length, self.cut, self.info()

    def slips(self):
        return self.np_random.random() < 0.2

    def begin(self):
        pass

    def after(self, action):
        pass

    def info(self):
        return {}


def corridor(**methods):
    """A corridor with some of its methods replaced."""
    return type("Corridor", (Corridor,), methods)


def limited(make, steps):
    return lambda: gym.wrappers.TimeLimit(make(), steps)


def setting(**values):
    """A method that sets each attribute to a function of the env."""

    def method(env, *_):
        for name, value in [(name, value(env)) for name, value in values.items()]:
            setattr(env, name, value)

    return method


def bet(pays, actions=1):
    """An env of one step, whose reward is a function of the env."""

    class Bet(gym.Env):
        observation_space, action_space = spaces.Discrete(1), spaces.Discrete(actions)

        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            return 0, {}

        def step(self, action):
            return 0, pays(self), True, False, {}

    return Bet
