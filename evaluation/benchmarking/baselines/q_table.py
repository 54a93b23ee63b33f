"""Q-learning with a table, in one file that needs no torch. Copy it, change it, and grade it:

pargym benchmark q_table:learn --save report.html
"""

import random
from typing import Any

import numpy as np
from gymnasium.spaces import flatten
from gymnasium.vector.utils import batch_space, iterate

NUM_ENVS = 16
FINAL_EPSILON = 0.05
EXPLORING_SHARE = 0.2  # of the steps, over which epsilon falls from 1
CURVE_POINTS = 8


class QTable:
    """A row of values for each observation that has been learnt from, with a column for each action."""

    def __init__(self, observations: Any, actions: Any, initial: float) -> None:
        self.space, self.first_action = observations, actions.start
        self.rows: dict[bytes, list[float]] = {}
        self.unseen = [initial] * actions.n

    def best(self, key: bytes, legal: list[int]) -> int:
        return max(legal, key=self.rows.get(key, self.unseen).__getitem__)

    def predict(self, observation: Any, action_masks: Any = None, **_: Any) -> tuple[Any, None]:
        """pargym calls this with many observations at once."""
        columns = [self.best(*seen) for seen in self.look(observation, action_masks)]
        return self.first_action + np.array(columns), None

    def look(self, observations: Any, masks: Any) -> list[tuple[bytes, list[int]]]:
        """For each env, its observation as a key of the table, and its legal columns."""
        if self.space.shape is None:  # a Tuple or a Dict, say
            rows: Any = [flatten(self.space, each) for each in iterate(batch_space(self.space), observations)]
        else:
            rows = np.asarray(observations, self.space.dtype)
        masks = np.ones((len(rows), len(self.unseen))) if masks is None else masks
        legal = [[action for action, allowed in enumerate(mask) if allowed] for mask in masks.tolist()]
        return [(row.tobytes(), actions or [0]) for row, actions in zip(rows, legal, strict=True)]


def learn(task: Any, seed: int, rate: float = 0.5, gamma: float = 0.97, initial: float = 0.0) -> QTable:
    """Where every move has a cost, an `initial` value of 0 draws the learner to untried moves."""
    chance, envs = random.Random(seed), task.make_vec(NUM_ENVS, observation="compact")
    table = QTable(envs.single_observation_space, envs.single_action_space, initial)
    rounds = task.steps // NUM_ENVS
    observations, info = envs.reset(seed=seed)
    seen, ended = table.look(observations, info.get("action_mask")), np.zeros(NUM_ENVS, bool)

    for turn in range(rounds):
        if turn % max(1, rounds // CURVE_POINTS) == 0:
            task.record(table)
        epsilon = max(FINAL_EPSILON, 1 - turn / (EXPLORING_SHARE * rounds))
        actions = [
            chance.choice(legal) if chance.random() < epsilon else table.best(key, legal)
            for key, legal in seen
        ]
        observations, rewards, terminated, truncated, info = envs.step(table.first_action + np.array(actions))
        following = table.look(observations, info.get("action_mask"))

        # The step after an episode's end only resets its env. A time limit is no true end.
        for i in np.flatnonzero(~ended).tolist():
            key, legal = following[i]
            later = 0.0 if terminated[i] else table.rows.get(key, table.unseen)[table.best(key, legal)]
            row = table.rows.setdefault(seen[i][0], table.unseen.copy())
            row[actions[i]] += rate * (float(rewards[i]) + gamma * later - row[actions[i]])
        seen, ended = following, terminated | truncated

    task.record(table)
    return table
