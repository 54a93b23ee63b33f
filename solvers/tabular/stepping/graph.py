"""From an env's states to what a player can know, with all that does not differ merged."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pargym.errors import UsageError
from pargym.progress import progress

MAX_STATES = 250_000

# Numbers that round alike on this scale are equal. It is irrational, so that no plain fraction is a tie.
_SCALE = math.pi * 1e11

Move = tuple[tuple[int, float, float], ...]  # each outcome's node, probability and reward


class Sight(NamedTuple):
    """All that a player is shown. `mask` has a byte for each action, and is None where all are legal."""

    observation: int
    mask: bytes | None
    final: bool

    def allows(self, action: int) -> bool:
        return self.mask is None or self.mask[action] > 0


@dataclass
class Graph:
    """Nodes with a move for each action. A final node has no moves, and a move that is not known is None."""

    starts: Move
    sights: list[Sight]
    moves: list[list[Move | None]]

    def following(self, node: int) -> Iterator[int]:
        return (outcome[0] for move in self.moves[node] for outcome in move or ())

    def has_doubt(self) -> bool:
        """Whether a reset or a move can lead to two nodes that look the same."""
        moves = (self.starts, *(move for own in self.moves for move in own if move))
        return any(len({o[0] for o in move}) > len({self.sights[o[0]] for o in move}) for move in moves)

    def end_at(self, node: int) -> None:
        self.sights[node], self.moves[node] = Sight(self.sights[node].observation, None, True), []

    def grouped(self, groups: Sequence[Hashable]) -> "Graph":
        """A node for each group that play can reach. Each move is that of the first member that has it."""
        members = defaultdict(list)
        for node, group in enumerate(groups):
            members[group].append(node)
        numbers: dict[Hashable, int] = {}
        found: list[list[int]] = []

        def renumbered(move: Move) -> Move:
            chances: dict[tuple[int, float], float] = defaultdict(float)
            for node, chance, reward in move:
                if (number := numbers.setdefault(groups[node], len(found))) == len(found):
                    found.append(members[groups[node]])
                chances[number, reward] += chance
            return tuple([(number, chance, reward) for (number, reward), chance in chances.items()])

        graph = Graph(renumbered(self.starts), [], [])
        for nodes in found:  # which grows
            known = (
                next(filter(None, each), None) for each in zip(*(self.moves[n] for n in nodes), strict=True)
            )
            graph.sights.append(self.sights[nodes[0]])
            graph.moves.append([move and renumbered(move) for move in known])
        return graph


def signature(move: Move | None, groups: Sequence[Hashable], unit: float = 1) -> Hashable:
    """The same for two moves that pay the same on average, and lead to each group equally often."""
    if move is None:
        return None
    chances: dict[Hashable, float] = defaultdict(float)
    for node, chance, _ in move:
        chances[groups[node]] += chance
    mean = math.fsum(chance * reward for _, chance, reward in move) / unit
    return round(mean * _SCALE), frozenset([(group, round(p * _SCALE)) for group, p in chances.items()])


def merged(graph: Graph) -> Graph:
    """Merge the nodes that no play can tell apart: split those that look alike until each group agrees."""
    numbers: dict[Sight, int] = {}
    groups = [numbers.setdefault(sight, len(numbers)) for sight in graph.sights]
    sizes, before = [0] * len(numbers), defaultdict(list)
    for group in groups:
        sizes[group] += 1
    doubtful = {node for node, group in enumerate(groups) if sizes[group] > 1}
    for node in doubtful:
        for after in graph.following(node):
            before[after].append(node)
    paid = (abs(each[2]) for moves in graph.moves for move in moves for each in move or ())
    unit = min(1, max(paid, default=1) or 1)
    while doubtful:
        parts: dict[int, dict[Hashable, list[int]]] = defaultdict(lambda: defaultdict(list))
        for node in doubtful:
            parts[groups[node]][tuple([signature(move, groups, unit) for move in graph.moves[node]])].append(
                node
            )
        moved = []
        for group, by_signature in parts.items():
            leaving = sorted(by_signature.values(), key=len)
            if sum(map(len, leaving)) == sizes[group]:  # else those that were not in doubt stay
                leaving.pop()
            for nodes in leaving:
                for node in nodes:
                    groups[node] = len(sizes)
                sizes[group] -= len(nodes)
                sizes.append(len(nodes))
                moved += nodes
        doubtful = {node for after in moved for node in before[after] if sizes[groups[node]] > 1}
    return graph.grouped(groups)


def beliefs(states: Graph, limit: int | None) -> tuple[Graph, bool]:
    """A node for each distribution over `states` that a player can come to, and whether any is in doubt."""
    if not states.has_doubt():
        return states, False
    numbers: dict[Hashable, int] = {}
    found: list[tuple[dict[int, float], int]] = []  # each with the fewest steps that lead to it

    def seen(weighted: list[tuple[Move | None, float]], steps: int) -> Move | None:
        """Split the outcomes by what they show. Each part has the whole move's mean reward."""
        parts: dict[Sight, dict[int, float]] = defaultdict(lambda: defaultdict(float))
        mean, outcomes = 0.0, []
        for move, weight in weighted:
            if move is None:
                return None
            for node, chance, reward in move:
                parts[states.sights[node]][node] += max(weight * chance, 1e-300)
                mean += weight * chance * reward
        for part in parts.values():
            total = sum(part.values())
            key = frozenset([(node, round(chance / total * _SCALE)) for node, chance in part.items()])
            if numbers.setdefault(key, len(found)) == len(found):
                found.append(({node: chance / total for node, chance in part.items()}, steps))
            outcomes.append((numbers[key], total, mean))
        return tuple(outcomes)

    graph, hidden, entries = Graph(seen([(states.starts, 1)], 0) or (), [], []), False, 0
    with progress("Listing what a player can know", None) as bar:
        for belief, steps in found:  # which grows
            first = next(iter(belief))
            moves: list[Move | None] = [None] * len(states.moves[first])
            if len(belief) == 1 or limit is None or steps < limit:
                hidden, entries = hidden or len(belief) > 1, entries + len(belief) * len(moves)
                for action in range(len(moves)):
                    moves[action] = seen([(states.moves[n][action], p) for n, p in belief.items()], steps + 1)
            graph.sights.append(states.sights[first])
            graph.moves.append(moves)
            if len(found) > MAX_STATES or entries > 40 * MAX_STATES:
                raise UsageError(
                    f"it hides part of its state, and what a player can believe about that passes the limit "
                    f"of {MAX_STATES:,} rows after {steps:,} steps; give it a step limit below that, with "
                    "max_episode_steps, or show more in the observation"
                )
            if len(graph.moves) % 1024 == 0:
                bar.update(note=f"{len(found):,} rows")
    return merged(graph), hidden
