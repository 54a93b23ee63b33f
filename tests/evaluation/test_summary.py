"""A student should see each classic mistake from `table.summary()`. The figures are worked out by hand."""

import gymnasium as gym
import numpy as np
import pytest

from pargym import Table, tabulate


class Hall(gym.Env):
    """Action 0 goes left and 1 right, from cell 1. The last cell is the goal, and cell 0 may be a pit."""

    def __init__(self, size=6, step=-1, goal=10, pit=None, bonus=0, shown=None):
        self.size, self.rewards, self.shown = size, (step, goal, pit, bonus), shown
        self.observation_space, self.action_space = gym.spaces.Discrete(size), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell, self.trail = 1, []
        return self.seen(), {}

    def step(self, action):
        step, goal, pit, bonus = self.rewards
        self.cell = max(0, self.cell + (1 if action else -1))
        self.trail.append(action)
        end = {0: pit, self.size - 1: goal}.get(self.cell)
        return (
            self.seen(),
            step + bonus * (self.cell == 3) if end is None else end,
            end is not None,
            False,
            {},
        )

    def seen(self):
        return self.shown[self.cell] if self.shown else self.cell


@pytest.fixture
def summary(capsys):
    def printed(table, **options):
        capsys.readouterr()
        table.summary(**options)
        text = capsys.readouterr().out
        assert len(text.splitlines()) <= 35
        return " ".join(text.replace("--", "").replace("- ", " ").split())

    return printed


def test_a_sound_env_has_only_its_figures(summary):
    text = summary(tabulate(Hall, max_steps=4))
    assert "6 positions and 2 actions, within 4 steps" in text
    assert "par 7.0000 0.0000 100% 4.0" in text
    assert f"random {-4 + 11 / 16:.4f} {11 - 11 / 16:.4f} 6% 4.0" in text  # Only four moves right end it.
    assert text.endswith(
        "Nothing is hidden: the observation shows all that matters. These attributes do not matter: trail."
    )
    assert "cycle" not in text


def test_what_a_discount_loses(summary):
    text = summary(tabulate("FrozenLake-v1"))
    assert "gamma=0.9 0.7298 0.0144" in text
    assert "gamma=0.99 0.7402 0.0040" in text
    assert "cycle" not in text


@pytest.mark.parametrize(
    ("goal", "max_steps", "gamma", "remark"),
    [
        (10, 30, 1, "Par puts off the end"),
        (-10, 30, 1, "Par never ends an episode, though it could"),
        (1, None, 0.9, "Par never ends an episode, though it could"),
        (10, None, 1, "No line for par: par has no bound"),
    ],
)
def test_a_bonus_that_is_collected_in_a_loop(summary, goal, max_steps, gamma, remark):
    text = summary(tabulate(Hall(goal=goal, bonus=5), max_steps=max_steps), gamma=gamma)
    assert "mean reward 2 1 4 3 0 -1 " in text or "mean reward 4 0 4 3 1 -1 " in text
    assert remark in text


def test_a_par_that_never_ends_plays_every_step(summary):
    assert "par 45.0000 0.0000 0% 30.0" in summary(tabulate(Hall(goal=-10, bonus=5), max_steps=30))


def test_a_pit_that_is_cheaper_than_the_goal(summary):
    text = summary(tabulate(Hall(goal=1, pit=-1)))
    assert "5 1 0% 20% 0 -1 100% 80%" in text  # A gambler's ruin, from 1 of 5.
    assert "Par never ends at 5" in text


def test_a_goal_that_random_play_never_finds(summary):
    text = summary(tabulate(Hall(size=22, step=0), max_steps=20))
    assert "1 in 1,000,000" in text  # 2 ** 20
    assert "about 21,000,000 steps to end at 21" in text


def test_a_goal_beyond_the_step_limit(summary):
    assert "No episode can end" in summary(tabulate(Hall, max_steps=3))


def test_a_position_that_the_observation_leaves_out(summary):
    class Fetch(Hall):
        """The goal is open only to one who has been to cell 0."""

        def reset(self, **options):
            self.has_key = False
            return super().reset(**options)

        def step(self, action):
            self.has_key = self.has_key or self.cell == 0
            return super().step(action if self.has_key or self.cell < 4 else 0)

    text = summary(tabulate(Fetch))
    assert "Something is hidden" in text
    assert "At 1, it plays 0 or 1 by what came before" in text
    assert "has_key" in text


def test_observations_outside_their_space(summary):
    text = summary(tabulate(Hall(shown=[-1, 1, 2, 3, 4, 6])))
    assert "Discrete(6): -1 after 1 action (0); 6 after 4 actions (1, 1, 1, 1)." in text


def test_a_table_with_no_env_and_no_end(summary):
    text = summary(
        Table.from_arrays([np.eye(2), np.eye(2)[::-1]] * 2, [[1, 0, 0, 0], [2, 0, 0, 0]], starts=0), gamma=0.5
    )
    assert "par 2.0000" in text
    assert "No episode can end" in text


def test_a_transition_that_ends_in_no_state(summary):
    moves = {
        0: {0: [(1.0, 0, 3.0, True)], 1: [(1.0, 1, 1.0, False)]},
        1: {a: [(1.0, 1, 0.0, True)] for a in (0, 1)},
    }
    assert "par 3.0000 0.0000 100% 1.0" in summary(Table.from_arrays(moves))
