"""All that can follow a reset of an env, or one step from a saved state."""

import copy
import itertools
import math
import reprlib
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from pargym.envs.sources.wrappers import is_watcher, layers
from pargym.errors import UsageError, invalid, is_integer
from pargym.solvers.tabular.observations import Observations
from pargym.solvers.tabular.stepping.draws import ListingGenerator, UnlistableError
from pargym.solvers.tabular.stepping.graph import Sight
from pargym.solvers.tabular.stepping.snapshots import Attribute, Snapshot, Snapshots

StateFunction = Callable[[Any], Hashable]
# What is shown with the key of the state, the values of the step counters, the reward, and `truncated`.
Result = tuple[tuple[Sight, Hashable], tuple[Any, ...], float, bool]

_TRIALS = 15  # episodes, and steps in each
_LOOKALIKES, _LOOKALIKE_TRIES = 30, 500


def without_watchers(env: Any) -> list[Any]:
    """Take off the wrappers that only watch, and keep any window shut. Returns the layers that are left."""
    kept = [layer for layer in layers(env) if not is_watcher(layer)]
    for outer, inner in itertools.pairwise(kept):
        outer.env = inner
    if kept[-1].render_mode == "human":
        kept[-1].render_mode = None
    return kept


def mask_of(info: Any, width: int) -> bytes | None:
    """A mask that allows nothing is none, since a player must do something."""
    if (given := info.get("action_mask")) is None:
        return None
    if (mask := np.asarray(given, np.bool_)).shape != (width,):
        raise invalid('info["action_mask"]', given, f"a 0 or 1 for each of the {width} actions")
    return mask.tobytes() if 0 < np.count_nonzero(mask) < width else None


class _Redrawing:
    """Draws as a seed's generator does, but for one draw, which `other` makes."""

    def __init__(self, seed: int, changed: int, other: np.random.Generator) -> None:
        self._own, self._changed, self._other, self.draws = np.random.default_rng(seed), changed, other, 0

    def __getattr__(self, name: str) -> Any:
        if not callable(method := getattr(self._own, name)):
            return method

        def draw(*args: Any, **options: Any) -> Any:
            self.draws += 1
            if self.draws - 1 != self._changed:
                return method(*args, **options)
            method(*map(copy.copy, args), **options)  # so that the later draws stay as they were
            return getattr(self._other, name)(*args, **options)

        return draw


class Stepper:
    """Takes an env over. While a result is being handled, the env is in the state that it describes.

    Attributes:
        limit: That of the `TimeLimit`s around the env, which are taken off.
        inner_limit: That of any inside another wrapper, which stay, since that wrapper sees their work.
        counters: The attributes that seem to count the steps. They are kept apart from a state's key.
        sees_all: Whether the keys and the counters leave nothing out.
    """

    def __init__(self, env: Any, state: StateFunction | None, varying: Collection[Attribute]) -> None:
        kept = without_watchers(env)
        self.limit: int | None = None
        while type(kept[0]) is gym.wrappers.TimeLimit:
            self.limit = min(self.limit or math.inf, kept.pop(0)._max_episode_steps)  # type: ignore[assignment]
        inner = [each._max_episode_steps for each in kept if isinstance(each, gym.wrappers.TimeLimit)]
        self.inner_limit: int | None = min(inner, default=None)
        self._env, self._base, self._state, self._wrappers = kept[0], kept[-1], state, len(kept) - 1
        self.width, self.first_action = int(env.action_space.n), int(env.action_space.start)
        self._generator = ListingGenerator()
        self._base.np_random = self._generator
        self.snapshots, self.observations = Snapshots(kept, varying), Observations()
        self.counters: list[Attribute] = []
        self.replays, self.sees_all = 0, state is None and not inner

    def try_out(self, seeds: list[int] | None) -> list[int]:
        """Play a little, to find the counters. Returns the actions, by how often they ended an episode."""
        fresh, rng, ends = self.snapshots.save(), np.random.default_rng(0), np.zeros(self.width)
        tries = np.zeros(self.width)
        changes: dict[Attribute, set[Any]] = defaultdict(set)
        for seed in itertools.islice(itertools.cycle(seeds or range(_TRIALS)), _TRIALS):
            info = self._env.reset(seed=seed)[1]
            for _ in range(min(self.limit or _TRIALS, _TRIALS)):
                before, shown = self.snapshots.attributes(), Sight(0, mask_of(info, self.width), False)
                action = int(rng.choice(list(filter(shown.allows, range(self.width)))))
                _, _, terminated, truncated, info = self._env.step(action + self.first_action)
                tries[action] += 1
                if terminated or truncated:
                    ends[action] += 1
                    break
                for attribute, value in self.snapshots.attributes().items():
                    pair = value, before.get(attribute)
                    changes[attribute].add(value - pair[1] if all(map(is_integer, pair)) else None)
        self.snapshots.restore(fresh)
        self.snapshots.forgive_draws()
        self.counters = [attribute for attribute, steps in changes.items() if steps in ({1}, {-1})]
        if self._state:
            self.counters = [attribute for attribute in self.counters if attribute[0] < self._wrappers]
        return (ends / tries.clip(1)).argsort(kind="stable").tolist()

    def starts(self, seeds: list[int] | None) -> Iterator[tuple[Result, float]]:
        fresh = self.snapshots.save()
        if seeds is None:
            try:
                yield from self._generator.replays(partial(self._reset, fresh, None))
            except UnlistableError as error:
                raise UsageError(f"in reset, {error}; or take the starts from seeds=range(100)") from None
        else:
            places = set()
            for seed in seeds:
                places.add((result := self._reset(fresh, seed))[0])
                yield result, 1 / len(seeds)
            yield from itertools.islice(self._lookalikes(fresh, seeds, places), _LOOKALIKES)
            self.snapshots.forgive_draws()

    def outcomes(self, snapshot: Snapshot, action: int) -> Iterator[tuple[Result, float]]:
        return self._generator.replays(partial(self._step, snapshot, action + self.first_action))

    def _lookalikes(
        self, fresh: Snapshot, seeds: list[int], places: set[Any]
    ) -> Iterator[tuple[Result, float]]:
        """Other starts that look like a seed's, with the probability 0. Among few seeds, none may be alike.

        Each try is a seed's reset with one of its draws made anew.
        """
        rng, sights, draws = np.random.default_rng(0), {sight for sight, _ in places}, 1
        for seed in itertools.islice(itertools.cycle(seeds), _LOOKALIKE_TRIES):
            generator = _Redrawing(seed, int(rng.integers(draws)), rng)
            try:
                result = self._reset(fresh, None, generator)
            except Exception:  # it needs a seed, or a true Generator
                result = self._reset(fresh, int(rng.integers(2**31)))
            draws = max(generator.draws, 1)
            if result[0][0] in sights and result[0] not in places:
                places.add(result[0])
                yield result, 0

    def _reset(self, snapshot: Snapshot, seed: int | None, generator: Any = None) -> Result:
        self.snapshots.restore(snapshot)
        if is_real := seed is not None or generator is not None:
            self._base._np_random = generator
        observation, info = self._env.reset(seed=seed)
        if is_real:
            self._base.np_random = self._generator
        return self._result(observation, 0, False, False, info)

    def _step(self, snapshot: Snapshot, action: int) -> Result:
        self.snapshots.restore(snapshot)
        return self._result(*self._env.step(action))

    def _result(self, observation: Any, reward: Any, terminated: Any, truncated: Any, info: Any) -> Result:
        self.replays += 1
        if self._base._np_random is not self._generator:
            raise UsageError(
                "it replaces or seeds self.np_random by itself; leave that to super().reset(seed=seed)"
            )
        number, reward = self.observations.add(observation), float(reward)
        if not math.isfinite(reward):
            shown = reprlib.repr(observation)
            raise UsageError(f"it gives the reward {reward} with the observation {shown}; make it finite")
        if terminated:
            return (Sight(number, None, True), None), (), reward, False
        held = self.snapshots.attributes() if self._wrappers or not self._state else {}
        if self._state:
            held = {attribute: value for attribute, value in held.items() if attribute[0] < self._wrappers}
        clock = tuple([held.pop(attribute, None) for attribute in self.counters])
        key = self.snapshots.key(held) if held else None
        if self._state:
            key = key, self._users_key(self._state)
        return (Sight(number, mask_of(info, self.width), False), key), clock, reward, bool(truncated)

    def _users_key(self, state: StateFunction) -> Hashable:
        try:
            hash(key := state(self._base))
        except (TypeError, AttributeError, LookupError) as error:
            raise UsageError(
                "state must take the unwrapped env and return a hashable value, such as a tuple of numbers "
                f"or an array's tobytes(), but: {error}"
            ) from error
        return key
