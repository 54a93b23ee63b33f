"""Checking a user's `state=`: states that count as one must have the same outcomes."""

import heapq
import itertools
import reprlib
from collections import defaultdict
from collections.abc import Hashable
from typing import Any

from pargym.listing.plain.search import StateSearch, as_transition
from pargym.listing.plain.signals import refuse
from pargym.listing.plain.stepper import Stepper
from pargym.tabular.graph import Label

_LEAST_REPLAYS = 15_000

Value = tuple[str, Hashable]  # an attribute's name, and the key of its value


class StateCheck:
    """Chance seldom takes a key to its door. So this looks for states in which an attribute has a value that
    it has not had there before, and tries first those where that attribute has few values, as a flag does.
    """

    def __init__(self, stepper: Stepper, search: StateSearch) -> None:
        self._stepper, self._search, self._order = stepper, search, itertools.count()
        self._values: dict[str, set[Hashable]] = defaultdict(set)
        self._met: dict[int, set[Value]] = {}
        self._waiting: list[Any] = []
        self._steps = 0

    def run(self) -> None:
        stepper, graph = self._stepper, self._search.graph
        for before in [stepper.memory.first_episode, *itertools.islice(stepper.leftovers.values(), 2)]:
            stepper.starts(before, self._arrive, stepper.settings.seeds)
        most = stepper.chance.replays + max(_LEAST_REPLAYS, stepper.chance.replays // 10)
        while self._waiting and stepper.chance.replays < most:
            _, _, node, steps, snapshot, suspects = heapq.heappop(self._waiting)
            self._steps = steps + 1
            for column, listed in enumerate(graph.transitions[node]):
                if listed is None or not graph.labels[node].allows(column):
                    continue
                errors: dict[Hashable, float] = defaultdict(float)
                found = as_transition(stepper.outcomes(snapshot, column, self._arrive))
                for sign, move in ((1, listed), (-1, found)):
                    for after, chance, reward in move:
                        # At the last step, all that counts of an outcome is its reward.
                        errors[self._steps == self._search.max_steps or (after,), round(reward, 9)] += (
                            sign * chance
                        )
                if max(map(abs, errors.values())) > 1e-7:
                    shown = reprlib.repr(stepper.observations[graph.labels[node].observation])
                    refuse(
                        f"state= leaves out something that matters: action {stepper.actions.names[column]} "
                        f"at {shown} has different outcomes in two states that count as one, and that "
                        f"differ in {', '.join(suspects[:3])}; add that, or leave state= out"
                    )

    def _arrive(self, label: Label, key: Any) -> int | None:
        node = self._search.node_of(label, key)
        if node is None or label.final or self._steps == self._search.max_steps:
            return node
        *parts, rest = key[1]
        names = (place.slot.label for place in self._stepper.memory.state_places)
        held = {*zip(names, parts, strict=True), *((slot.label, part) for slot, part in rest)}
        is_first, new = node not in self._met, held - self._met.setdefault(node, set())
        self._met[node] |= new
        for name, value in new:
            self._values[name].add(value)
        if new or is_first:
            suspects = sorted((name for name, _ in new), key=lambda name: (len(self._values[name]), name))
            rank = 0 if is_first else len(self._values[suspects[0]])
            heapq.heappush(
                self._waiting, (rank, next(self._order), node, self._steps, self._stepper.save(), suspects)
            )
        return node
