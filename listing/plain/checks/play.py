"""The last net: ordinary play must give only what was listed, and about as often."""

import itertools
import math
import reprlib
from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import Any

import numpy as np
from scipy.special import rel_entr

from pargym.listing.plain.search import StateSearch
from pargym.listing.plain.stepper import Stepper
from pargym.tabular.graph import Label, NoisyReward, Transition

_STEPS, _LONGEST_EPISODE = 2000, 1000
_SURPRISE = 30  # By Chernoff's bound, a true table is this far off with a probability below e ** -30.

Belief = dict[int, float]


class Disagreement(Exception):
    """The env did something that the table does not have. The message says what."""


class PlayCheck:
    """The state may be hidden, so it follows the probability of each that would explain all so far."""

    def __init__(self, stepper: Stepper, search: StateSearch) -> None:
        self._stepper, self._graph, self._limit = stepper, search.graph, search.max_steps
        # For each event: its trials, how often it happened, and how often the table expects it.
        self._tallies: dict[tuple[Any, Any, Any], list[Any]] = defaultdict(lambda: [0, 0, 0.0])
        self._starts = self._by_label([(self._graph.starts, 1.0)])
        self._first_labels: Counter[Label] = Counter()

    def run(self, env: Any) -> None:
        seeds, rng, actions = self._stepper.settings.seeds, np.random.default_rng(0), self._stepper.actions
        tried: Counter[tuple[int, int]] = Counter()
        played = 0
        for episode, seed in enumerate(itertools.cycle(seeds) if seeds else itertools.count()):
            observation, info = env.reset(seed=seed)
            if (label := self._label(observation, info)) not in self._starts:
                raise Disagreement(
                    f"reset(seed={seed}) began at {reprlib.repr(observation)}, which was not listed"
                )
            self._first_labels[label] += 1
            belief = {node: chance for (node, _), chance in self._starts[label].items()}
            for step in range(1, _LONGEST_EPISODE + 1):
                # Every other episode takes the least tried moves, which leads further than chance does.
                node, legal = min(belief), filter(label.allows, rng.permutation(actions.count).tolist())
                column = min(legal, key=lambda each: tried[node, each] if episode % 2 else 0)
                tried[node, column] += 1
                result = env.step(actions[column])
                played, (label, belief) = played + 1, self._after(belief, column, result, step, seeds is None)
                if not belief:
                    raise Disagreement(
                        f"at step {step} from seed {seed}, action {actions.names[column]} gave "
                        f"{reprlib.repr(result[0])} with reward {result[1]}, terminated={bool(result[2])} "
                        f"and truncated={bool(result[3])}, which was not listed"
                    )
                if result[2] or result[3]:
                    break
            # Seeds that come round again would repeat their luck.
            if played >= _STEPS or (seeds and episode + 1 >= max(len(seeds), 50)):
                break
        if seeds is None:
            self._require_frequencies()

    def _label(self, observation: Any, info: Any) -> Label:
        return Label(self._stepper.observations.find(observation), self._stepper.mask(info), False)

    def _by_label(self, moves: list[tuple[Transition, float]]) -> dict[Label, dict[tuple[int, float], float]]:
        parts: dict[Label, dict[tuple[int, float], float]] = defaultdict(lambda: defaultdict(float))
        for move, weight in moves:
            for node, chance, reward in move:
                parts[self._graph.labels[node]][node, reward] += weight * chance
        return dict(parts)

    def _after(
        self, belief: Belief, column: int, result: Any, step: int, counts: bool
    ) -> tuple[Label, Belief]:
        observation, reward, terminated, truncated, info = result
        total = sum(belief.values())
        moves = [
            (self._graph.transitions[node][column] or (), weight / total) for node, weight in belief.items()
        ]
        parts, number = self._by_label(moves), self._stepper.observations.find(observation)
        if step == self._limit:  # Whatever the table says, the episode must end here.
            labels = [each for each in parts if each.observation == number and (terminated or truncated)]
        elif terminated or truncated:
            labels = [Label(number, None, True, not terminated)]
        else:
            labels = [self._label(observation, info)]

        after: Belief = defaultdict(float)
        events: dict[Hashable, float] = defaultdict(float)
        happened = None
        for label, part in parts.items():
            is_noisy = any(type(paid) is NoisyReward for _, paid in part)
            for (node, paid), chance in part.items():
                events[event := (label, None if is_noisy else round(paid, 9))] += chance
                if label in labels and (is_noisy or math.isclose(paid, reward, rel_tol=1e-6, abs_tol=1e-9)):
                    after[node], happened = after[node] + chance, event
        if counts and step != self._limit and len(events) > 1:
            self._tally(min(belief), column, events, happened)
        return labels[0] if labels else Label(number, None, True), after

    def _tally(self, node: int, column: int, events: dict[Hashable, float], happened: Hashable) -> None:
        """For this state alone, and for all states together by the order of their outcomes."""
        for rank, (event, chance) in enumerate(sorted(events.items(), key=lambda item: -item[1])):
            for key in ((node, column, event), (None, column, rank), (None, None, rank)):
                tally = self._tallies[key]
                tally[:] = tally[0] + 1, tally[1] + (event == happened), tally[2] + chance

    def _require_frequencies(self) -> None:
        episodes = self._first_labels.total()
        for label, count in self._first_labels.items():
            self._tallies["reset", None, label] = [
                episodes,
                count,
                episodes * sum(self._starts[label].values()),
            ]
        for (where, column, _), (trials, count, expected) in self._tallies.items():
            if rel_entr(count, expected) + rel_entr(trials - count, max(trials - expected, 1e-6)) > _SURPRISE:
                call = (
                    "reset"
                    if where == "reset"
                    else "a step"
                    if column is None
                    else f"action {self._stepper.actions.names[column]}"
                )
                raise Disagreement(
                    f"an outcome of {call} came {count} times in {trials}, where the table expects "
                    f"{expected:.1f}"
                )
