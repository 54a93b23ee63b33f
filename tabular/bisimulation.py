"""Bisimulation: finding the nodes that no play can tell apart, by what they show or pay on average."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence

from pargym.tabular.graph import Graph, Label, Transition, rounded


def minimized(graph: Graph) -> Graph:
    return graph.quotient(bisimilar_groups(graph))


def bisimilar_groups(graph: Graph, steps: float = math.inf) -> list[int]:
    """Each node's group. Nodes that look alike begin as one group, which is split until its members agree.

    Each round of splitting looks one step further, so they need agree only for `steps` steps.
    """
    numbers: dict[Label, int] = {}
    groups = [numbers.setdefault(label, len(numbers)) for label in graph.labels]
    sizes = [0] * len(numbers)
    for group in groups:
        sizes[group] += 1
    unsettled = {node for node, group in enumerate(groups) if sizes[group] > 1}
    predecessors = defaultdict(list)
    for node in unsettled:
        for after in graph.following(node):
            predecessors[after].append(node)
    paid = (abs(reward) for own in graph.transitions for move in own for _, _, reward in move or ())
    unit = min(1, max(paid, default=1) or 1)

    while unsettled and (steps := steps - 1) >= 0:
        parts: dict[int, dict[Hashable, list[int]]] = defaultdict(lambda: defaultdict(list))
        for node in unsettled:
            signatures = tuple([signature(move, groups, unit) for move in graph.transitions[node]])
            parts[groups[node]][signatures].append(node)
        moved = []
        for group, by_signature in parts.items():
            leaving = sorted(by_signature.values(), key=len)
            if sum(map(len, leaving)) == sizes[group]:  # Otherwise the settled members keep the group.
                leaving.pop()
            for nodes in leaving:
                for node in nodes:
                    groups[node] = len(sizes)
                sizes[group] -= len(nodes)
                sizes.append(len(nodes))
                moved += nodes
        unsettled = {node for after in moved for node in predecessors[after] if sizes[groups[node]] > 1}
    return groups


def signature(move: Transition | None, groups: Sequence[Hashable], unit: float = 1) -> Hashable:
    """The same for two moves that pay the same on average, and lead to each group equally often."""
    if move is None:
        return None
    chances: dict[Hashable, float] = defaultdict(float)
    for node, chance, _ in move:
        chances[groups[node]] += chance
    mean = math.fsum(chance * reward for _, chance, reward in move) / unit
    return rounded(mean), frozenset([(group, rounded(chance)) for group, chance in chances.items()])
