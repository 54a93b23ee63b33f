"""Watching a listing's size, so that an env which is plainly too large is refused early, with the cause."""

import itertools
import sys
import time
from collections import Counter
from collections.abc import Hashable
from typing import Any, NamedTuple, NoReturn

import psutil

from pargym.listing.plain.chance.core import TooManyReplays
from pargym.listing.plain.chance.generators import Random
from pargym.listing.plain.search import StateSearch
from pargym.listing.plain.signals import refuse
from pargym.listing.plain.state.memory import Snapshot
from pargym.listing.plain.stepper import Stepper
from pargym.progress import Bar
from pargym.tabular import graph as graphs
from pargym.tabular.graph import Label

_MAX_BYTES = 3 * 2**30
_FIRST_ESTIMATE, _SAMPLING = 2.0, 12.0  # seconds of processor time
_BETWEEN_NOTES = 0.2  # seconds
_PROBED_MOVES, _LONGEST_PROBE = 5, 30_000
_SAMPLED_STATES, _SAMPLED_STEPS, _TIMED_STEPS = 4000, 20, 30


class Position(NamedTuple):
    label: Label
    key: Any
    snapshot: Snapshot


def random_play(stepper: Stepper, rng: Any, steps: int, start: Position | None = None) -> Position:
    """The last position in play of an episode, or of some steps from `start`. Each move is replayed once."""
    reached: list[Position | None] = [start]

    def arrive(label: Label, key: Any) -> None:
        reached.append(None if label.final else Position(label, key, stepper.save()))

    if start is None:
        seeds = stepper.settings.seeds
        stepper.sample(rng)
        stepper.starts(stepper.memory.first_episode, arrive, seeds and [rng.choice(seeds)])
    latest = reached[-1]
    for _ in range(steps):
        assert latest is not None
        stepper.sample(rng)
        stepper.outcomes(
            latest.snapshot,
            rng.choice(list(filter(latest.label.allows, range(stepper.actions.count)))),
            arrive,
        )
        if reached[-1] is None:
            break
        latest = reached[-1]
    assert latest is not None
    return latest


class SizeWatch:
    """Its `tick` reports the progress, and refuses an env that has passed a limit or plainly will."""

    def __init__(self, stepper: Stepper, search: StateSearch, bar: Bar) -> None:
        self._stepper, self._search, self._bar, self._rng = stepper, search, bar, Random(0)
        self._began, self._estimate_due, self._note_due = time.thread_time(), _FIRST_ESTIMATE, 0.0
        self._memory, self._has_sampled = psutil.Process().memory_info().rss, False

    def tick(self) -> None:
        chance, search = self._stepper.chance, self._search
        if chance.replays > chance.max_replays:
            self._refuse_replays(f"more than {chance.replays - 1:,}", "")
        if time.monotonic() < self._note_due:
            return
        self._note_due, spent = time.monotonic() + _BETWEEN_NOTES, time.thread_time() - self._began
        self._bar.update(
            note=f"{len(search.nodes):,} found in {search.steps:,} steps, by {chance.replays:,} replays"
        )
        if psutil.Process().memory_info().rss - self._memory > _MAX_BYTES:
            self.refuse_states(f"{len(search.nodes):,} states so far, which pass {_MAX_BYTES // 2**30} GB")
        if spent >= self._estimate_due:
            self._estimate_due *= 2
            chance.require_few_left()
            with self._stepper.aside():
                self._estimate_replays()
                if spent >= 2 * _FIRST_ESTIMATE and not self._has_sampled:
                    self._estimate_states(max(_SAMPLING, spent))

    def refuse_states(self, size: str) -> NoReturn:
        refuse(
            f"it has {size}, and a table holds {graphs.MAX_STATES:,}; the most values are taken by "
            f"{self._what_grows()}. Choose a smaller size or a shorter max_steps=, or if that does not "
            "all matter to play, give state=lambda env: (...) with only what does"
        )

    def _estimate_replays(self) -> None:
        """Try some of the moves that wait, and refuse if even the cheapest is too dear for them all."""
        chance, width, search = self._stepper.chance, self._stepper.actions.count, self._search
        limit = search.max_steps
        waiting = [
            each for steps, layer in search.queue.items() if not limit or steps < limit for each in layer
        ]
        if not waiting or (allowed := chance.max_replays / (len(waiting) * width)) > _LONGEST_PROBE:
            return
        counts, chance.notes_lines = [], True
        try:
            for node, snapshot in self._rng.choices(waiting, k=_PROBED_MOVES):
                column = self._rng.choice(list(filter(search.graph.labels[node].allows, range(width))))
                try:
                    self._stepper.count_replays(snapshot, column, allowed)
                except TooManyReplays as error:
                    counts.append(error.args[0])
                else:
                    return
        finally:
            chance.notes_lines = False
        detail = f": {len(waiting):,} states with {width} actions, and {min(counts):,.0f} outcomes of each"
        detail += f", through the draws {chance.line}"
        self._refuse_replays(f"at least {len(waiting) * width * min(counts):.2g}", detail)

    def _estimate_states(self, seconds: float) -> None:
        """Where two random walks seldom meet in the same state, there are many: the birthday problem.

        In a slow env the walks must be short, so it is tried again later, with more seconds.
        """
        met, meetings, began = Counter[Any](), 0, time.thread_time()
        for _ in range(_TIMED_STEPS):
            self._walk(1)
        affordable = seconds * _TIMED_STEPS / (max(time.thread_time() - began, 1e-6) * _SAMPLED_STATES / 2)
        left = (self._search.max_steps or sys.maxsize) - self._search.steps + 1
        steps = max(1, min(int(affordable), _SAMPLED_STEPS, left))
        self._has_sampled = steps == min(_SAMPLED_STEPS, left)
        for count in range(1, _SAMPLED_STATES):
            state = self._walk(steps)
            meetings += met[state]
            met[state] += 1
            if (
                meetings > _SAMPLED_STATES**2 / (4 * graphs.MAX_STATES)
                or time.thread_time() > began + 1.5 * seconds
            ):
                return
            # Some meetings are added, so that a lucky lack of them refuses no env that would fit.
            if (estimate := count * (count - 1) / 2 / (meetings + 4)) > 1.5 * graphs.MAX_STATES:
                self.refuse_states(f"at least {estimate:.1g} states, by an estimate")

    def _walk(self, steps: int) -> Hashable:
        """The state that some random steps reach from the edge of the search."""
        search = self._search
        if frontier := search.queue.get(search.steps - 1):
            node, snapshot = self._rng.choice(frontier)
            start = Position(search.graph.labels[node], (node,), snapshot)
            label, key, _ = random_play(self._stepper, self._rng, steps, start)
        else:  # It is still listing the starts.
            label, key, _ = random_play(self._stepper, self._rng, 0)
        return label, key if self._stepper.settings.state is None else key[0]

    def _refuse_replays(self, count: str, detail: str) -> NoReturn:
        refuse(
            f"listing it takes {count} replays, and max_replays is "
            f"{self._stepper.chance.max_replays:,}{detail}; the most values are taken by "
            f"{self._what_grows()}. Choose a smaller size, raise max_replays, or give its transitions "
            "to Table.from_arrays"
        )

    def _what_grows(self) -> str:
        if self._stepper.settings.state is not None:
            return "what state= returns"
        keys: list[Any] = [
            key
            for _, key in itertools.islice(self._search.nodes, 0, None, len(self._search.nodes) // 20_000 + 1)
            if key
        ]
        labels = [place.slot.label for place in self._stepper.memory.state_places]
        counts = Counter({label: len({key[k] for key in keys}) for k, label in enumerate(labels)})
        for slot, count in Counter(slot for slot, _ in {part for key in keys for part in key[-1]}).items():
            counts[slot.label] = count
        return ", ".join(label for label, count in counts.most_common(3) if count > 1) or "the observation"
