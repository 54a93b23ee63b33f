"""Listing an env's states, breadth first."""

import math
from collections import defaultdict
from collections.abc import Hashable
from typing import Any

from pargym.listing.plain.signals import Refusal, raised, refuse
from pargym.listing.plain.state.memory import Snapshot
from pargym.listing.plain.state.values import MISSING
from pargym.listing.plain.stepper import Leaves, Stepper
from pargym.tabular import graph as graphs
from pargym.tabular.bisimulation import bisimilar_groups, signature
from pargym.tabular.graph import Graph, Label, Transition

_FEW_LEAVES = 3
_SPARE_STATES = 5_000
_MOST_EPISODES = 6  # one after another, that may each begin otherwise than all before

Queue = dict[int, list[tuple[int, Snapshot]]]  # states by the number of steps that led to them


class TooManyStates(Exception):
    pass


class StateSearch:
    """The states that legal moves reach within the step limit, and the others too where they are few.

    Attributes:
        graph: The states. A truncation at the step limit is no part of it, and any other is an end.
        nodes: The node of each label and key.
        queue: The states whose moves are still to be listed.
        steps: How many lead to the states that are being found.
        reaches_all: Whether the first episode can reach every node.
    """

    def __init__(self, stepper: Stepper, time_limit: int | None) -> None:
        self._stepper, self._time_limit, self._width = stepper, time_limit, stepper.actions.count
        self._has_state = stepper.settings.state is not None
        self.graph = Graph((), [], [])
        self.nodes: dict[tuple[Label, Hashable], int] = {}
        self.queue: Queue = defaultdict(list)
        self._masked: Queue = defaultdict(list)
        self.steps, self._most, self.reaches_all = 0, graphs.MAX_STATES, True

    @property
    def max_steps(self) -> int | None:
        return min(filter(None, [self._time_limit, *(self._stepper.limits or ())]), default=None)

    def run(self) -> None:
        self.graph.starts = self._starts(self._stepper.memory.first_episode)
        self._explore(within_limit=True, masked=False)
        self._require_fresh_starts()
        beyond = self.queue
        has_masked = self._try(self._masked, within_limit=True, masked=True)
        # A discount looks past a limit that only truncates.
        if self.max_steps != (self._stepper.limits or (None, None))[1]:
            rest = [each for queue in (beyond, self.queue) for layer in queue.values() for each in layer]
            self._try({self.max_steps or 0: rest}, within_limit=False, masked=has_masked)
        self._stepper.memory.require_constants()

    def node_of(self, label: Label, key: Any) -> int | None:
        return self.nodes.get((label, key[0] if self._has_state and key else key))

    def _arrive(self, label: Label, key: Any) -> int:
        if self._has_state and key:
            key = key[0]
        node = self.nodes.get((label, key))
        if node is None:
            if (node := len(self.nodes)) >= self._most:
                raise TooManyStates
            if not label.final:
                self.queue[self.steps].append((node, self._stepper.save()))
            self.nodes[label, key] = node
            self.graph.labels.append(label)
            self.graph.transitions.append([] if label.final else [None] * self._width)
        return node

    def _starts(self, before: Snapshot) -> Transition:
        self.steps = 0
        return as_transition(self._stepper.starts(before, self._arrive, self._stepper.settings.seeds))

    def _explore(self, *, within_limit: bool, masked: bool) -> None:
        """List the unknown moves of the states in the queue, and of those that they lead to."""
        labels, transitions, outcomes = self.graph.labels, self.graph.transitions, self._stepper.outcomes
        while self.queue and (steps := min(self.queue)) < ((within_limit and self.max_steps) or math.inf):
            self.steps, layer = steps + 1, self.queue[steps]
            layer.reverse()
            while layer:
                node, snapshot = layer[-1]
                own, label = transitions[node], labels[node]
                for column in range(self._width):
                    if own[column] is None and (masked or label.allows(column)):
                        own[column] = as_transition(outcomes(snapshot, column, self._arrive))
                if label.mask and not masked:
                    self._masked[steps].append((node, snapshot))
                layer.pop()
            del self.queue[steps]

    def _try(self, queue: Queue, *, within_limit: bool, masked: bool) -> bool:
        """Explore where par never goes. If the env fails there or has no end, none of it is kept."""
        transitions, known = self.graph.transitions, len(self.nodes)
        before = {node: list(transitions[node]) for layer in queue.values() for node, _ in layer}
        self.queue, self._most = defaultdict(list, queue), min(2 * known + _SPARE_STATES, graphs.MAX_STATES)
        self._masked = defaultdict(list)
        try:
            self._explore(within_limit=within_limit, masked=masked)
        except (Exception, Refusal):
            raised.signal = None
            for node in (*before, *range(known, len(transitions))):
                transitions[node] = before.get(node) or [None] * len(transitions[node])
            self.queue, self.reaches_all = {}, False
            return False
        return True

    def _require_fresh_starts(self) -> None:
        """Reset the env after all that an episode can leave behind. Play must go on as after the first."""
        tried, graph = 0, self.graph
        for _ in range(_MOST_EPISODES):
            leftovers = list(self._stepper.leftovers.values())[tried:]
            tried, others = tried + len(leftovers), list[Transition]()
            for before in leftovers:
                starts, same_nodes = self._starts(before), range(len(graph.labels))
                if signature(starts, same_nodes) != signature(graph.starts, same_nodes):
                    others.append(starts)
                    self.reaches_all = False
                    if len(others).bit_count() == 1:  # early, before a difference makes too many states
                        self._require_alike(others)
            if not others:
                return
            self._require_alike(others)
        self._refuse_leftovers("is read, and is different again in each episode")

    def _require_alike(self, others: list[Transition]) -> None:
        self._explore(within_limit=True, masked=False)
        while self._bring_forward(others):
            self._explore(within_limit=True, masked=False)
        groups = bisimilar_groups(self.graph, self.max_steps or math.inf)
        if any(signature(each, groups) != signature(self.graph.starts, groups) for each in others):
            self._refuse_leftovers("makes a later episode differ from the first")

    def _bring_forward(self, others: list[Transition]) -> bool:
        """Whether these starts lead within the step limit to a state that had seemed to lie at it."""
        steps = {node: 0 for starts in (self.graph.starts, *others) for node, _, _ in starts}
        for node in (order := list(steps)):
            for after in self.graph.following(node):
                if after not in steps:
                    steps[after] = steps[node] + 1
                    order.append(after)
        before, self.queue = self.queue, defaultdict(list)
        for depth, layer in before.items():
            for node, snapshot in layer:
                self.queue[min(depth, steps.get(node, depth))].append((node, snapshot))
        return min(self.queue, default=math.inf) < (self.max_steps or math.inf)

    def _refuse_leftovers(self, how: str) -> None:
        places = self._stepper.memory.places
        keys = self._stepper.leftovers
        varied = [
            place
            for k, place in enumerate(places)
            if len({key[k] for key in keys if key[k] is not MISSING}) > 1
        ]
        names = [place.slot.label for place in [each for each in places if each.slot.is_carried] or varied]
        refuse(
            f"state outlives reset ({', '.join(names[:3]) or 'outside the env'}), and {how}; "
            "let reset set it anew, or make it an option of the env"
        )


def as_transition(leaves: Leaves) -> Transition:
    if len(leaves) < _FEW_LEAVES:  # Alike outcomes are joined only to save memory.
        return tuple([(node, chance, reward) for (node, reward, _), chance in leaves])
    chances: dict[tuple[int, float], float] = defaultdict(float)
    for (node, reward, _), chance in leaves:
        chances[node, reward] += chance
    return tuple([(node, chance, reward) for (node, reward), chance in chances.items() if chance > 0])
