"""Listing an env's states, breadth first, and finding its step limit."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator

from pargym.errors import UsageError
from pargym.progress import Bar
from pargym.solvers.tabular.stepping.graph import MAX_STATES, Graph, Move, Sight, signature
from pargym.solvers.tabular.stepping.snapshots import ConstantChanged, Snapshot
from pargym.solvers.tabular.stepping.stepper import Result, Stepper

_MAX_BYTES = 2**30
_LONGEST_OWN_LIMIT = 10_000
_SPARE_STATES = 2_000

Queue = dict[int, list[tuple[int, Snapshot]]]  # states by the number of steps that led to them


class Disagreement(Exception):
    """The env did something that the table does not have. The message says what."""


class StateSearch:
    """The states that legal moves reach within the step limit, and the others too where they are few.

    Attributes:
        graph: The states. A truncation at the step limit is no part of it, and any other is an end.
        limit: The step limit.
        places: A number for each key of a state, with what is shown there. Step counters play no part.
        place_of: Each node's place, with its bits flipped where a truncation ends the episode there.
        nodes: The node of each place, values of the counters, and step at which it was truncated, or 0.
    """

    def __init__(self, stepper: Stepper, seeds: list[int] | None, bar: Bar) -> None:
        self._stepper, self._bar = stepper, bar
        self._order = stepper.try_out(seeds)  # in which too large an env shows soonest
        self.places: dict[tuple[Sight, Hashable], int] = {}
        self.nodes: dict[tuple[int, Hashable, int], int] = {}
        self.place_of: list[int] = []
        self.graph = Graph((), [], [])
        self._queue: Queue = defaultdict(list)
        self._masked: Queue = defaultdict(list)
        self._truncated: dict[int, int] = {}  # the step of each such node
        self._samples: list[Snapshot] = []
        self._bytes, self._next_check, self._most = 0, 0, MAX_STATES

        self.graph.starts = self._move(stepper.starts(seeds), 0)
        self.first_states = self._queue[0]
        self._explore(stepper.limit or math.inf, masked=False)
        self._truncates_itself = own_limit = self._own_limit()
        self.limit = own_limit or min(filter(None, [stepper.limit, stepper.inner_limit]), default=None)
        beyond = self._queue
        has_masked = self._try(self._masked, self.limit or math.inf, len(self.nodes) + _SPARE_STATES, True)
        if not stepper.counters and not own_limit:
            rest = [each for queue in (beyond, self._queue) for layer in queue.values() for each in layer]
            self._try({self.limit or 0: rest}, math.inf, _SPARE_STATES, has_masked)
        stepper.snapshots.require_steady()
        for node, step in self._truncated.items():
            if step != self.limit:
                self.graph.end_at(node)
                self.place_of[node] = ~self.place_of[node]

    def _timeless(self) -> Graph:
        """The graph without the step counters, if nothing but the step limit depends on them."""
        earliest: dict[tuple[int, int], Move] = {}
        for node, moves in enumerate(self.graph.moves if self._stepper.counters else ()):
            for action, move in enumerate(moves):
                if not move:
                    continue
                first = earliest.setdefault((self.place_of[node], action), move)
                is_last = any(self._truncated.get(after, 0) == self.limit for after, _, _ in move)
                groups = self.graph.sights if is_last else self.place_of  # the env may note that time is up
                if signature(move, groups) != signature(first, groups):
                    return self.graph.grouped(range(len(self.nodes)))
        return self.graph.grouped(self.place_of)

    def states(self) -> Graph:
        """Where the env ends its own episodes and each state tells the step, that end is final."""
        graph = self._timeless()
        if self._truncates_itself:
            steps = {node: 0 for node, _, _ in graph.starts}
            for node in range(len(graph.moves)):  # which are in breadth-first order
                playing = (after for after in graph.following(node) if not graph.sights[after].final)
                if any(steps.setdefault(after, steps[node] + 1) != steps[node] + 1 for after in playing):
                    return graph
            for node in (node for node, step in steps.items() if step == self.limit):
                graph.end_at(node)
        return graph

    def _explore(self, deepest: float, *, masked: bool) -> None:
        """Make the unknown moves of the states in the queue, and of those that they lead to."""
        sights, moves = self.graph.sights, self.graph.moves
        while self._queue and (steps := min(self._queue)) < deepest:
            layer = self._queue.pop(steps)
            for action in self._order:
                for node, snapshot in layer:
                    if moves[node][action] is None and (masked or sights[node].allows(action)):
                        moves[node][action] = self._move(self._stepper.outcomes(snapshot, action), steps + 1)
            if not masked:
                self._masked[steps] += [each for each in layer if sights[each[0]].mask]
            self._bytes -= sum(len(snapshot[1]) for _, snapshot in layer)

    def _try(self, queue: Queue, deepest: float, spare: int, masked: bool) -> bool:
        """Explore where par never goes. If the env fails there or has no end, none of it is kept."""
        moves, known = self.graph.moves, len(self.nodes)
        before = {node: list(moves[node]) for layer in queue.values() for node, _ in layer}
        self._queue, self._most = defaultdict(list, queue), known + spare
        try:
            self._explore(deepest, masked=masked)
        except ConstantChanged:
            raise
        except Exception:
            for node in (*before, *range(known, len(moves))):
                moves[node] = before.get(node) or [None] * len(moves[node])
            self._queue = {}
            return False
        return True

    def _move(self, results: Iterator[tuple[Result, float]], step: int) -> Move:
        chances: dict[tuple[int, float], float] = defaultdict(float)
        for (place, clock, reward, truncated), chance in results:
            key = self.places.setdefault(place, len(self.places)), clock, step * truncated
            if (node := self.nodes.get(key)) is None:
                node = self._add(key, place[0], step)
            chances[node, reward] += chance
        if self._stepper.replays >= self._next_check:  # seldom enough to cost little
            self._stepper.snapshots.require_steady()
            self._next_check = self._stepper.replays + 200 + self._stepper.snapshots.constant_bytes // 256
            self._bar.update(note=f"{len(self.nodes):,} found in {step:,} steps")
        total = math.fsum(chances.values())
        return tuple([(node, chance / total, reward) for (node, reward), chance in chances.items()])

    def _add(self, key: tuple[int, Hashable, int], sight: Sight, step: int) -> int:
        node = self.nodes[key] = len(self.nodes)
        self.place_of.append(key[0])
        self.graph.sights.append(sight)
        self.graph.moves.append([] if sight.final else [None] * self._stepper.width)
        if key[2]:
            self._truncated[node] = step
        elif not sight.final:
            self._queue[step].append((node, snapshot := self._stepper.snapshots.save()))
            self._bytes += len(snapshot[1])
            if node % 101 == 0:
                self._samples.append(snapshot)
        if node >= self._most or self._bytes + self._stepper.observations.bytes > _MAX_BYTES:
            size = f"more than {MAX_STATES:,} states" if node >= self._most else "states that pass 1 GB"
            raise UsageError(
                f"it has {size}, and most values are taken by {self._busiest()}; if that does not all matter "
                "to play, give state=lambda env: (...) with only what does, or else choose a smaller size"
            )
        return node

    def _busiest(self) -> str:
        snapshots, values = self._stepper.snapshots, set()
        for snapshot in self._samples:
            snapshots.restore(snapshot)
            values |= {(each, snapshots.key_of(value)) for each, value in snapshots.attributes().items()}
        counts = Counter(attribute for attribute, _ in values).most_common(3)
        return ", ".join(snapshots.name(each) for each, count in counts if count > 1) or "the observation"

    def _own_limit(self) -> int | None:
        """Play the longest episode, and see whether it is truncated. The checks find out if others differ."""
        if not self._truncated and self._stepper.sees_all:
            return None
        lives = self._lives()
        node, snapshot = max(self.first_states, key=lambda each: lives[each[0]])
        for step in range(1, (self._stepper.limit or _LONGEST_OWN_LIMIT) + 1):
            options = [
                (lives[after], action, after, reward)
                for action, move in enumerate(self.graph.moves[node])
                for after, _, reward in move or ()
            ]
            if not options or step > _LONGEST_OWN_LIMIT:
                break
            _, action, node, expected = max(options)
            is_cut = False
            for (place, _, reward, truncated), _ in self._stepper.outcomes(snapshot, action):
                if place[0] == self.graph.sights[node] and math.isclose(reward, expected):
                    is_cut |= truncated
                    goes_on = not truncated and node not in self._truncated
                    if goes_on and self.places.get(place) == self.place_of[node]:
                        break
            else:
                if is_cut:
                    return step
                raise Disagreement(
                    f"at step {step}, action {action} has other outcomes than in the same state before"
                )
            if self.graph.moves[node]:
                snapshot = self._stepper.snapshots.save()
        return None

    def _lives(self) -> list[float]:
        """The most steps that play can last from each node. To be truncated counts as half a step."""
        count, before = len(self.nodes), defaultdict(list)
        waiting, lives = [0] * count, [math.inf] * count
        for node in range(count):
            for after in self.graph.following(node):
                before[after].append(node)
                waiting[node] += 1
        ready = [node for node in range(count) if not waiting[node]]
        for node in ready:  # which grows
            last = 0.5 * (node in self._truncated)
            lives[node] = max((lives[after] + 1 for after in self.graph.following(node)), default=last)
            for earlier in before[node]:
                waiting[earlier] -= 1
                if not waiting[earlier]:
                    ready.append(earlier)
        return lives
