"""Beliefs: where part of the state is hidden, the distributions over states that a player can come to."""

from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from pargym.errors import UsageError
from pargym.progress import progress
from pargym.tabular import graph as graphs
from pargym.tabular.bisimulation import minimized
from pargym.tabular.graph import Graph, Label, Transition, rounded

Belief = dict[int, float]  # the weight of each state
Weighted = list[tuple[Transition | None, float]]  # one action's transition in each state, with its weight

_MEAN_SUPPORT = 40  # states and actions in a belief, on average, that the limit on memory allows
_TINY = 1e-300  # A state that is possible must not round to impossible.


class Knowledge(NamedTuple):
    """`graph` has a node for each belief. The rest is as in `Rows`."""

    graph: Graph
    hidden: bool
    rewards_tell: bool


def beliefs(states: Graph, max_steps: int | None) -> Knowledge:
    """The beliefs can be endless, so a doubtful one is followed only within the step limit."""
    if not states.hides_something():
        return Knowledge(states, False, False)
    return _BeliefSearch(states).run(max_steps)


class _BeliefSearch:
    def __init__(self, states: Graph) -> None:
        self._states = states
        self._numbers: dict[Hashable, int] = {}
        self._found: list[tuple[Belief, int]] = []  # each with the fewest steps that lead to it
        self._rewards_tell = False

    def run(self, max_steps: int | None) -> Knowledge:
        states, hidden, entries = self._states, False, 0
        graph = Graph(self._observed([(states.starts, 1)], 0) or (), [], [])
        with progress("Listing what a player can know", None, logged=True) as bar:
            for belief, steps in self._found:  # The list grows as the loop goes.
                first = next(iter(belief))
                moves: list[Transition | None] = [None] * len(states.transitions[first])
                if len(belief) == 1 or max_steps is None or steps < max_steps:
                    hidden = hidden or len(belief) > 1
                    entries += len(belief) * len(moves)
                    for column in range(len(moves)):
                        weighted = [(states.transitions[node][column], p) for node, p in belief.items()]
                        moves[column] = self._observed(weighted, steps + 1)
                graph.labels.append(states.labels[first])
                graph.transitions.append(moves)
                if len(self._found) > graphs.MAX_STATES or entries > _MEAN_SUPPORT * graphs.MAX_STATES:
                    raise UsageError(
                        "it hides part of its state, and what a player can believe about that passes the "
                        f"limit of {graphs.MAX_STATES:,} rows after {steps:,} steps; give it a step limit "
                        "below that, with max_steps=, or show more in the observation"
                    )
                if len(graph.labels) % 1024 == 0:
                    bar.update(note=f"{len(self._found):,} rows")
        return Knowledge(minimized(graph), hidden, self._rewards_tell)

    def _observed(self, weighted: Weighted, steps: int) -> Transition | None:
        """Split the outcomes by what they show. Each part pays the whole move's mean reward."""
        parts: dict[Label, Belief] = defaultdict(lambda: defaultdict(float))
        mean, rewards = 0.0, set()
        for move, weight in weighted:
            if move is None:
                return None
            for node, chance, reward in move:
                parts[self._states.labels[node]][node] += max(weight * chance, _TINY)
                mean += weight * chance * reward
                rewards.add(reward)
        if len(rewards) > 1 and not self._rewards_tell:
            self._rewards_tell = self._tells_more(weighted, parts)

        outcomes = []
        for part in parts.values():
            total, key = sum(part.values()), _key(part)
            if key not in self._numbers:
                self._numbers[key] = len(self._found)
                self._found.append(({node: chance / total for node, chance in part.items()}, steps))
            outcomes.append((self._numbers[key], total, mean))
        return tuple(outcomes)

    def _tells_more(self, weighted: Weighted, parts: dict[Label, Belief]) -> bool:
        """Whether seeing the reward too would lead to another belief."""
        finer: dict[tuple[Label, float], Belief] = defaultdict(lambda: defaultdict(float))
        for move, weight in weighted:
            for node, chance, reward in move or ():
                finer[self._states.labels[node], reward][node] += max(weight * chance, _TINY)
        keys = {label: _key(part) for label, part in parts.items()}
        return any(_key(part) != keys[label] for (label, _), part in finer.items())


def _key(belief: Belief) -> Hashable:
    total = sum(belief.values())
    return frozenset([(node, rounded(weight / total)) for node, weight in belief.items()])
