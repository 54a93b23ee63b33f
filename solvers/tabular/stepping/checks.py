"""Checking a list of states against the env itself. Both checks raise `Disagreement`."""

import heapq
import itertools
import math
import reprlib
from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import Any

import numpy as np

from pargym.solvers.tabular.stepping.graph import Sight
from pargym.solvers.tabular.stepping.search import Disagreement, StateSearch
from pargym.solvers.tabular.stepping.snapshots import Attribute
from pargym.solvers.tabular.stepping.stepper import Stepper, mask_of, without_watchers

_PLAYED_STEPS, _LONGEST_EPISODE = 2000, 1000
_MOST_REPLAYS = 15_000


def check_play(env: Any, stepper: Stepper, search: StateSearch, seeds: list[int] | None) -> None:
    """Play a new env in the ordinary way. Some path through the states must explain all that it does."""
    env, graph, rng = without_watchers(env)[0], search.graph, np.random.default_rng(0)
    starts, played = defaultdict(set), 0
    tried: Counter[tuple[int, int]] = Counter()
    for node, _, _ in graph.starts:
        starts[graph.sights[node]].add(node)

    def sight_of(observation: Any, info: Any, final: bool) -> Sight:
        return Sight(
            stepper.observations.find(observation), None if final else mask_of(info, stepper.width), final
        )

    for episode, seed in enumerate(itertools.cycle(seeds) if seeds else itertools.count()):
        observation, info = env.reset(seed=seed)
        if not (possible := starts[sight := sight_of(observation, info, False)]):
            raise Disagreement(
                f"reset(seed={seed}) began at {reprlib.repr(observation)}, which was not listed"
            )
        for step in range(1, _LONGEST_EPISODE + 1):
            # Every other episode takes the least tried moves, which leads further than chance does.
            node, legal = min(possible), filter(sight.allows, rng.permutation(stepper.width).tolist())
            action = min(legal, key=lambda each: tried[node, each] * (episode % 2))
            tried[node, action] += 1
            observation, reward, terminated, truncated, info = env.step(action + stepper.first_action)
            played, ends = played + 1, bool(terminated or truncated)
            sight = sight_of(observation, info, ends)
            sights = (
                {sight, sight_of(observation, info, bool(terminated))} if step == search.limit else {sight}
            )
            possible = {
                after
                for node in possible
                for after, _, paid in graph.moves[node][action] or ()
                if graph.sights[after] in sights and math.isclose(paid, reward, rel_tol=1e-9, abs_tol=1e-12)
            }
            if not possible or (step == search.limit and not ends):
                raise Disagreement(
                    f"at step {step} from seed {seed}, action {action + stepper.first_action} gave "
                    f"{reprlib.repr(observation)} with reward {reward}, terminated={bool(terminated)} and "
                    f"truncated={bool(truncated)}, which was not listed"
                )
            if ends:
                break
        if played >= _PLAYED_STEPS:
            return


def check_keys(stepper: Stepper, search: StateSearch) -> None:
    """States with one key must have the same outcomes, whatever the attributes that the key leaves out.

    Chance seldom takes a key to its door. So this looks for states in which an attribute has a value that it
    has not had there before, and tries first those where that attribute has few values, as a flag does.
    """
    snapshots, graph = stepper.snapshots, search.graph
    most = stepper.replays + min(3 * stepper.replays + 500, _MOST_REPLAYS)
    values: dict[Attribute, set[Hashable]] = defaultdict(set)
    met: dict[int, set[tuple[Attribute, Hashable]]] = defaultdict(set)
    order = itertools.count()
    waiting: list[Any] = []

    def meet(node: int, steps: int) -> None:
        held = {(each, snapshots.key_of(value)) for each, value in snapshots.attributes().items()}
        is_first, new = not met[node], held - met[node]
        met[node] |= new
        for attribute, value in new:
            values[attribute].add(value)
        if new:
            suspects = sorted((each for each, _ in new), key=lambda each: (len(values[each]), each))
            rank = 0 if is_first else len(values[suspects[0]])
            heapq.heappush(
                waiting, (rank, next(order), node, steps, snapshots.save(), suspects * (not is_first))
            )

    for node, snapshot in search.first_states[:_MOST_REPLAYS]:
        snapshots.restore(snapshot)
        meet(node, 0)
    while waiting and stepper.replays < most:
        _, _, node, steps, snapshot, suspects = heapq.heappop(waiting)
        is_last = steps + 1 == search.limit  # when all that counts of an outcome is its reward
        for action, move in enumerate(graph.moves[node]):
            if move is None or not graph.sights[node].allows(action):
                continue
            errors: dict[tuple[int, float], float] = defaultdict(float)
            for after, chance, reward in move:
                errors[0 if is_last else search.place_of[after], round(reward, 9)] += chance
            for (key, clock, reward, truncated), chance in stepper.outcomes(snapshot, action):
                place = search.places.get(key, len(search.places))
                errors[0 if is_last else ~place if truncated else place, round(reward, 9)] -= chance
                if not (is_last or key[0].final) and (place, clock, 0) in search.nodes and not truncated:
                    meet(search.nodes[place, clock, 0], steps + 1)
            if max(map(abs, errors.values())) > 1e-7:
                shown = reprlib.repr(stepper.observations.values[graph.sights[node].observation])
                names = ", ".join(map(snapshots.name, suspects[:3]))
                raise Disagreement(
                    f"action {action + stepper.first_action} at {shown} has different outcomes in two states "
                    f"that count as one{f', and that differ in {names}' * bool(names)}"
                )
