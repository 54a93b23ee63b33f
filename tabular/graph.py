"""A process as plain lists, the form in which it can grow node by node, and have its nodes merged."""

import itertools
import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pargym.tabular.mdp import Mdp, Outcomes
from pargym.types import Array

MAX_STATES = 250_000

Transition = tuple[tuple[int, float, float], ...]  # each outcome's node, probability and reward


class Label(NamedTuple):
    """All that a player is shown at a node.

    Attributes:
        observation: Its number.
        mask: A byte for each action, or None where all are legal.
        final: Whether the episode is over.
        truncated: Whether the env reports that end as a truncation.
    """

    observation: int
    mask: bytes | None
    final: bool
    truncated: bool = False

    def allows(self, column: int) -> bool:
        return self.mask is None or self.mask[column] > 0


class NoisyReward(float):
    """The mean of a reward with continuous noise. `noise` is a row of `Outcomes.noise`."""

    noise: tuple[float, float]

    @classmethod
    def around(cls, mean: float, noise: tuple[float, float]) -> "NoisyReward":
        reward = cls(mean)
        reward.noise = noise
        return reward

    def __eq__(self, other: object) -> bool:
        # As text, since the noise may be NaN.
        return type(other) is NoisyReward and (float(self), str(self.noise)) == (
            float(other),
            str(other.noise),
        )

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = float.__hash__


@dataclass
class Graph:
    """Nodes with a transition for each action. A final node has none, and one that is not known is None."""

    starts: Transition
    labels: list[Label]
    transitions: list[list[Transition | None]]

    @classmethod
    def of(cls, mdp: Mdp, outcomes: Outcomes | None, shown: Array) -> "Graph":
        """Without `outcomes`, each outcome pays its move's mean."""
        if outcomes is None:
            bounds, following, chances = mdp.moves.indptr, mdp.moves.indices, mdp.moves.data
            rewards = mdp.rewards.ravel().repeat(np.diff(bounds))
        else:
            bounds, following, chances, rewards = outcomes[:4]
        entries = list(zip(following.tolist(), chances.tolist(), rewards.tolist(), strict=True))
        listed = [tuple(entries[first:last]) or None for first, last in itertools.pairwise(bounds.tolist())]

        starts = tuple((node, mdp.starts.item(node), 0.0) for node in np.flatnonzero(mdp.starts).tolist())
        graph, width, all_legal = cls(starts, [], []), mdp.legal.shape[1], np.all(mdp.legal, axis=1)
        for node, (number, final) in enumerate(zip(shown.tolist(), mdp.terminal.tolist(), strict=True)):
            mask = None if final or all_legal[node] else mdp.legal[node].tobytes()
            graph.labels.append(Label(number, mask, final))
            graph.transitions.append([] if final else listed[node * width : (node + 1) * width])
        return graph

    def as_arrays(self, width: int) -> tuple[Mdp, Outcomes, Array]:
        """The process, its outcomes, and the number of each node's observation."""
        moves = [move for own in self.transitions for move in own or [()] * width]
        bounds = np.cumsum([0, *(len(move or ()) for move in moves)])
        entries = [entry for move in moves for entry in move or ()]
        numbers = np.fromiter(itertools.chain.from_iterable(entries), np.float64, 3 * len(entries))
        following, chances, rewards = numbers.reshape(-1, 3).T.copy()
        noise = None
        if any(type(reward) is NoisyReward for _, _, reward in entries):
            noise = np.array([getattr(reward, "noise", (0.0, 0.0)) for _, _, reward in entries])
        shown, masks, terminal, truncated = zip(*self.labels, strict=True)
        outcomes = Outcomes(bounds, following.astype(np.int32), chances, rewards, noise, np.array(truncated))

        everything = bytes([1] * width)
        legal = np.frombuffer(bytearray().join(mask or everything for mask in masks), np.bool_)
        nodes, weights, _ = zip(*self.starts, strict=True)
        starts = np.bincount(nodes, weights, len(shown))
        return (
            outcomes.as_mdp(starts, np.array(terminal), legal.reshape(-1, width)),
            outcomes,
            np.array(shown),
        )

    def following(self, node: int) -> Iterator[int]:
        return (outcome[0] for move in self.transitions[node] for outcome in move or ())

    def hides_something(self) -> bool:
        """Whether a reset or a move can lead to two nodes that look the same."""
        for move in itertools.chain([self.starts], *self.transitions):
            nodes = {node for node, _, _ in move or ()}
            if len({self.labels[node] for node in nodes}) < len(nodes):
                return True
        return False

    def quotient(self, groups: Sequence[Hashable]) -> "Graph":
        """A node for each group that play can reach, with the transitions of its first member."""
        representatives: dict[Hashable, int] = {}
        for node, group in enumerate(groups):
            representatives.setdefault(group, node)
        numbers: dict[Hashable, int] = {}
        reached: list[int] = []

        def renumbered(move: Transition) -> Transition:
            chances: dict[tuple[int, float], float] = defaultdict(float)
            for node, chance, reward in move:
                if groups[node] not in numbers:
                    numbers[groups[node]] = len(reached)
                    reached.append(representatives[groups[node]])
                chances[numbers[groups[node]], reward] += chance
            return tuple([(number, chance, reward) for (number, reward), chance in chances.items()])

        graph = Graph(renumbered(self.starts), [], [])
        for node in reached:  # The list grows as the loop goes.
            graph.labels.append(self.labels[node])
            graph.transitions.append([move and renumbered(move) for move in self.transitions[node]])
        return graph


def rounded(number: float) -> int:
    """Equal for two sums that differ only by rounding. The scale is irrational, so no fraction is a tie."""
    return round(number * math.pi * 1e11)
