"""The last net: ordinary play must give only what was listed, and about as often."""

import itertools
import math
import reprlib
from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import Any

import numpy as np
from scipy.special import rel_entr

from pargym.listing.plain.chance.generators import Random
from pargym.listing.plain.search import StateSearch
from pargym.listing.plain.stepper import Stepper
from pargym.tabular.graph import Label, NoisyReward

_STEPS, _LONGEST_EPISODE = 2000, 1000
_SURPRISE = 30  # By Chernoff's bound, a true table is this far off with a probability below e ** -30.
_DEVIATIONS = 8

Belief = dict[int, float]


class Disagreement(Exception):
    """The env did something that the table does not have. The message says what."""


class PlayCheck:
    """The state may be hidden, so it follows the probability of each that would explain all so far."""

    def __init__(self, stepper: Stepper, search: StateSearch) -> None:
        self._stepper, self._graph, self._limit = stepper, search.graph, search.max_steps
        # For each event: its trials, how often it happened, and how often the table expects it.
        self._tallies: dict[tuple[Any, Any, Any], list[Any]] = defaultdict(lambda: [0, 0, 0.0])
        self._counts = stepper.settings.seeds is None  # Seeds that come round again repeat their luck.
        self._has_noise, self._errors = stepper.has_noise, list[float]()  # each reward less its mean
        self._starts: dict[Label, Belief] = defaultdict(dict)
        for node, chance, _ in self._graph.starts:
            own = self._starts[self._graph.labels[node]]
            own[node] = own.get(node, 0) + chance
        self._first_labels: Counter[Label] = Counter()

    def run(self, env: Any) -> None:
        seeds, rng, actions = self._stepper.settings.seeds, Random(0), self._stepper.actions
        tried: Counter[tuple[int, int]] = Counter()
        played = 0
        for episode, seed in enumerate(itertools.cycle(seeds) if seeds else itertools.count()):
            observation, info = env.reset(seed=seed)
            label = Label(self._stepper.observations.find(observation), self._stepper.mask(info), False)
            if label not in self._starts:
                raise Disagreement(
                    f"reset(seed={seed}) began at {reprlib.repr(observation)}, which was not listed"
                )
            self._first_labels[label] += 1
            belief = self._starts[label]
            for step in range(1, _LONGEST_EPISODE + 1):
                # Every other episode takes the least tried moves, which leads further than chance does.
                node, legal = min(belief), list(filter(label.allows, range(actions.count)))
                fewest = min(tried[node, each] for each in legal) if episode % 2 else math.inf
                column = rng.choice([each for each in legal if tried[node, each] <= fewest])
                tried[node, column] += 1
                result = env.step(actions[column])
                label, belief = self._after(belief, column, result, step)
                played += 1
                if not belief:
                    raise Disagreement(
                        f"at step {step} from seed {seed}, action {actions.names[column]} gave "
                        f"{reprlib.repr(result[0])} with reward {result[1]}, terminated={bool(result[2])} "
                        f"and truncated={bool(result[3])}, which was not listed"
                    )
                if result[2] or result[3]:
                    break
            if played >= _STEPS or (seeds and episode + 1 >= max(len(seeds), 50)):
                break
        if self._counts:
            self._require_frequencies()

    def _after(self, belief: Belief, column: int, result: Any, step: int) -> tuple[Label, Belief]:
        observation, reward, terminated, truncated, info = result
        number, is_last = self._stepper.observations.find(observation), step == self._limit
        if terminated or truncated:
            seen = Label(number, None, True, not terminated)
        else:
            seen = Label(number, self._stepper.mask(info), False)
        after: Belief = {}
        events: dict[Hashable, float] = {}
        means: set[float] = set()
        happened, total = None, sum(belief.values())
        for before, weight in belief.items():
            for node, chance, paid in self._graph.transitions[before][column] or ():
                label, is_noisy, share = (
                    self._graph.labels[node],
                    type(paid) is NoisyReward,
                    chance * weight / total,
                )
                # At the step limit the episode must end, whatever the table says of the state.
                is_shown = (seen.final and label.observation == number) if is_last else label == seen
                event = label, None if self._has_noise else paid
                events[event] = events.get(event, 0) + share
                if is_shown and (is_noisy or paid == reward or math.isclose(paid, reward, rel_tol=1e-6)):
                    after[node], happened = after.get(node, 0) + share, event
                    means.add(float(paid))
        if self._has_noise and len(means) == 1:
            self._errors.append(float(np.sum(reward)) - means.pop())
        if len(events) > 1 and not is_last and self._counts:
            self._tally(min(belief), column, events, happened)
        return seen, after

    def _tally(self, node: int, column: int, events: dict[Hashable, float], happened: Hashable) -> None:
        """For this state alone, and for all states together by the order of their outcomes."""
        for rank, (event, chance) in enumerate(sorted(events.items(), key=lambda item: -item[1])):
            for key in ((node, column, event), (None, column, rank)):
                tally = self._tallies[key]
                tally[0] += 1
                tally[1] += event == happened
                tally[2] += chance

    def _require_frequencies(self) -> None:
        if abs(sum(self._errors)) > _DEVIATIONS * math.hypot(*self._errors) + 1e-3:
            raise Disagreement(f"its rewards were {np.mean(self._errors):+.3g} off those listed, on average")
        episodes = self._first_labels.total()
        for label, count in self._first_labels.items():
            self._tallies["reset", None, label] = [
                episodes,
                count,
                episodes * sum(self._starts[label].values()),
            ]
        for (where, column, _), (trials, count, expected) in self._tallies.items():
            if (
                trials > 1
                and rel_entr(count, expected) + rel_entr(trials - count, max(trials - expected, 1e-6))
                > _SURPRISE
            ):
                call = "reset" if where == "reset" else f"action {self._stepper.actions.names[column]}"
                raise Disagreement(
                    f"an outcome of {call} came {count} times in {trials}, where the table expects "
                    f"{expected:.1f}"
                )
