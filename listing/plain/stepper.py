"""All that can follow a reset of an env, or one step from a saved state."""

import math
import random
import reprlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from types import FrameType
from typing import Any

import numpy as np

from pargym.errors import invalid
from pargym.listing.plain.chance.continuous import ContinuousDraw, refuse_continuous
from pargym.listing.plain.chance.core import Chance, Sampler, Unrepeatable
from pargym.listing.plain.chance.generators import Desk, EpisodeSeed
from pargym.listing.plain.chance.missed import MissedGenerators
from pargym.listing.plain.markers.counters import ComparisonMarker
from pargym.listing.plain.markers.marker import Marker, questions
from pargym.listing.plain.markers.slots import Origin, Role, promote
from pargym.listing.plain.settings import Settings
from pargym.listing.plain.signals import Refusal, raised, refuse
from pargym.listing.plain.state.memory import Memory, Snapshot
from pargym.listing.plain.state.values import restore
from pargym.tabular.actions import Actions
from pargym.tabular.graph import Label, rounded
from pargym.tabular.observations import Observations

# It is told what is shown and the state's key, while the env is in that state, and gives the state's node.
Arrive = Callable[[Label, Any], Any]
Leaves = list[tuple[tuple[Any, float, Label], float]]  # each replay's node, reward and label, and probability
Limits = tuple[int | None, int | None]  # the steps at which the env truncates and terminates every episode

_MOST_ANSWERS = 16  # for one move
_REPEATED_AT_FIRST, _REPEATED_LATER = 200, 32  # Each of the first moves is listed twice, then one in so many.


class _SeedOfReset(Origin):
    is_entropy = is_true = True
    was_read = False

    def on_read(self) -> None:
        self.was_read = True


class Stepper:
    """Takes an env over, with no `TimeLimit` around it. Call `begin` before each listing.

    Attributes:
        limits: The env's own, once a move has shown them.
        leftovers: A snapshot for each different thing that an episode can leave for the next `reset`.
    """

    def __init__(self, env: Any, actions: Actions, settings: Settings, memory: Memory, desk: Desk) -> None:
        self._env, self.actions, self.settings, self.memory, self._desk = env, actions, settings, memory, desk
        self.chance = Chance(settings.max_replays, self._position)
        self.chance.on_abandon = self._after_call
        self.missed, self.seed = MissedGenerators(desk), _SeedOfReset()
        self.trusts_state = False  # whether `state=` is known to hold, even in the middle of a step
        self._first = None if actions.is_compound else actions.first_number
        self._asked: list[list[Any]] = []  # the questions of each replay that had any

    def begin(self) -> None:
        raised.signal, questions.answers, questions.is_open = None, (), True
        questions.asked.clear()
        self.memory.begin()
        self.observations, self._moves = Observations(), 0
        self.has_noise = False
        self.chance.sampler = None
        self.limits: Limits | None = None
        self.leftovers: dict[tuple[Any, ...], Snapshot] = {}

    def starts(self, before: Snapshot, arrive: Arrive, seeds: list[int] | None) -> Leaves:
        """`before` is `first_episode`, or one of `leftovers`."""
        if seeds is None:
            return self._listed(partial(self._reset, before, arrive, None))
        each = (self._listed(partial(self._reset, before, arrive, seed)) for seed in seeds)
        return [(leaf, chance / len(seeds)) for leaves in each for leaf, chance in leaves]

    def outcomes(self, snapshot: Snapshot, column: int, arrive: Arrive) -> Leaves:
        """As they are before the env's own step limit, if it has one."""
        step = partial(self._step, snapshot, column, arrive, 0)
        self._ends: set[Limits] = set()
        questions.compared.clear()
        leaves = self._listed(step)
        self._moves += 1
        is_due = self._moves < _REPEATED_AT_FIRST or not self._moves % _REPEATED_LATER
        if is_due and len(leaves) < _REPEATED_AT_FIRST and self._listed(step) != leaves:
            raise Unrepeatable
        if questions.compared or len(self._ends) > 1:
            self._agree_on_limits(self._limits_of(leaves, snapshot, column))
        elif self._ends and self.limits not in self._ends:
            self._agree_on_limits(self._ends.pop())
        return leaves

    def count_replays(self, snapshot: Snapshot, column: int, most: float) -> None:
        """Raise `TooManyReplays` if the move takes more than `most`."""
        self.chance.outcomes(partial(self._step, snapshot, column, lambda *_: None, 0), most)

    def save(self) -> Snapshot:
        """Call it when a new state in play has arrived."""
        self._keep_leftovers()
        return self.memory.save(questions.step is None)

    def sample(self, rng: random.Random) -> None:
        """Replay the next call just once."""
        self.chance.sampler = Sampler(rng)

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Let the block list other moves between two replays of this one."""
        own, asking = dict(vars(self)), (questions.answers, questions.compared)
        questions.answers, questions.compared, self._asked = (), [], []
        try:
            with self.chance.aside():
                yield
        finally:
            vars(self).update(own, limits=self.limits)
            questions.answers, questions.compared = asking

    def _listed(self, call: Callable[[], Any]) -> Leaves:
        """The outcomes, which must be the same however the questions about markers are answered."""
        asked = self._asked
        asked.clear()
        if self.missed.suspects:
            call = self.missed.watching(call, self.chance)
        try:
            leaves = self.chance.outcomes(call)
        except Exception as error:
            self._explain(error)
            raise
        if not asked:
            return leaves
        waiting, tried = _other_answers((), asked), 0
        try:
            while waiting:
                questions.answers, tried, known = waiting.pop(), tried + 1, len(asked)
                if tried > _MOST_ANSWERS or self.chance.outcomes(call) != leaves:
                    raise Refusal
                waiting += _other_answers(questions.answers, asked[known:])
        except (Exception, Refusal):
            raised.signal = None
            self.memory.require_constants()
            promote(origin for each in (*asked, questions.asked) for origins in each for origin in origins)
        finally:
            questions.answers = ()
        return leaves

    def _explain(self, error: Exception) -> None:
        """Begin again if the error may be our doing."""
        self.memory.require_constants()
        asked, text = list(questions.asked), str(error)
        questions.asked.clear()
        if "read-only" in text:
            self.memory.on_locked_array()
        if asked:
            promote(origin for origins in asked for origin in origins)
        if ContinuousDraw.__name__ in text or "dtype('O')" in text:  # an array of such draws
            refuse_continuous(self.chance, self.chance.line)
        if Marker.__name__ in text:
            trace, names = error.__traceback__, set[str]()
            while trace:
                names, trace = names | {*trace.tb_frame.f_code.co_names}, trace.tb_next
            marked = [
                slot for slot in self.memory.slots if slot.role is not Role.STATE or questions.step is None
            ]
            marked = [slot for slot in marked if not slot.is_carried]
            if questions.step is None and not self.seed.was_read:
                promote([self.seed])
            if marked:
                promote([slot for slot in marked if slot.label.rpartition(".")[2] in names] or marked)

    def _reset(self, before: Snapshot, arrive: Arrive, seed: Any) -> Any:
        restore(before)
        questions.step, self._desk.is_step, self._desk.has_real_seed = None, False, seed is not None
        if seed is None and not self.seed.was_read:
            seed = Marker((self.seed,))
        elif seed is None and self.settings.seeds:
            seed = EpisodeSeed(self.settings.seeds[0])
        result = self._env.reset(seed=seed)
        if type(result) is not tuple or len(result) != 2 or not isinstance(result[1], dict):
            refuse("its reset is written as for the old gym; let it return observation, info")
        self._after_call()
        label, key = _label(self.observations.add(result[0]), self.mask(result[1])), self._key(is_start=True)
        if questions.asked:
            self._note_questions()
        return arrive(label, key), 0.0, label

    def _step(self, snapshot: Snapshot, column: int, arrive: Arrive, steps_before: int) -> Any:
        for put, target, content in snapshot:
            put(target, content)
        questions.step, self._desk.is_step = steps_before, True
        result = self._env.step(self.actions[column] if self._first is None else self._first + column)
        try:
            observation, reward, terminated, truncated, info = result
        except (TypeError, ValueError):
            fault = "returns nothing" if result is None else "is written as for the old gym"
            refuse(f"its step {fault}; let it return observation, reward, terminated, truncated, info")
        if type(reward) is not float:
            reward = float(reward) if type(reward) is int else self._as_reward(reward)
        if not math.isfinite(reward):
            refuse(
                f"it gives the reward {reward} with the observation {reprlib.repr(observation)}; make it "
                "finite"
            )
        number = self.observations.add(observation)
        ends: Limits = None, None
        if type(terminated) is not bool or type(truncated) is not bool:
            terminated, truncated, ends = _flags(terminated, truncated, steps_before)

        if terminated or truncated:
            self._after_call()
            self._keep_leftovers()
            label = Label(number, None, True, not terminated)
            return arrive(label, None), reward, label
        label = _label(number, self.mask(info) if info else None)
        if raised.signal:
            raise raised.signal
        if not self.memory.constants_hold():
            self.memory.learn_what_changed()
        key = self.memory.key(False) if self.settings.state is None else self._key(is_start=False)
        if questions.asked:
            self._note_questions()
        self._ends.add(ends)
        return arrive(label, key), reward, label

    def _as_reward(self, reward: Any) -> float:
        if type(reward) is np.ndarray and reward.size == 1:
            reward = reward.item()
        if type(reward) is ContinuousDraw:
            self.has_noise = True
            return reward.as_reward()
        try:
            return float(reward)
        except (TypeError, ValueError):
            refuse(
                f"its reward must be one number, got {reprlib.repr(reward)}; a wrapper can weigh several "
                "into one"
            )

    def _after_call(self) -> None:
        if raised.signal:
            raise raised.signal
        if not self.memory.constants_hold():
            self.memory.learn_what_changed()
        if questions.asked:
            self._note_questions()

    def _note_questions(self) -> None:
        self._asked.append(list(questions.asked))
        questions.asked.clear()

    def mask(self, info: Any) -> bytes | None:
        """A mask that allows nothing is none, since a player must do something."""
        if (given := info.get("action_mask")) is None:
            return None
        if (legal := self.actions.legal(given)) is None:
            raise invalid(
                'info["action_mask"]', given, f"a 0 or 1 for each of the {self.actions.count} actions"
            )
        return legal.tobytes() if 0 < np.count_nonzero(legal) < len(legal) else None

    def _key(self, *, is_start: bool) -> Any:
        """With `state=`, a pair: the key by that, and the key of all that is read."""
        if self.trusts_state:
            return self._users_key(), None
        key = self.memory.key(is_start)
        if self.settings.state is None:
            return key
        places = self.memory.state_places
        of_wrappers = [part for part, place in zip(key, places, strict=False) if place.slot.is_in_wrapper]
        unread = [part for part in key[-1] if part[0].is_in_wrapper]
        return (self._users_key(), *of_wrappers, *unread), key

    def _users_key(self) -> Hashable:
        assert self.settings.state is not None
        try:
            hash(key := self.settings.state(self._env.unwrapped))
        except (TypeError, AttributeError, LookupError) as error:
            if Marker.__name__ in str(error):
                raise
            refuse(
                "state must take the unwrapped env and return a hashable value, such as a tuple of numbers "
                f"or an array's tobytes(), but: {error}"
            )
        return key

    def _position(self, frames: list[FrameType]) -> Hashable | None:
        if self.trusts_state and questions.step is not None:
            return self._users_key()
        position = self.memory.position([frame.f_locals for frame in frames])
        return position and (position, len(questions.asked))

    def _keep_leftovers(self) -> None:
        if (key := self.memory.leftovers()) not in self.leftovers:
            self.leftovers[key] = self.memory.save_leftovers()

    def _limits_of(self, leaves: Leaves, snapshot: Snapshot, column: int) -> Limits | None:
        """List the move again at each step at which a counter's comparison turns. Only its end may differ."""
        last_step = final_step = None
        step = 0
        while final_step is None and (step := self._next_turn(step, again=last_step is None)):
            try:
                later = self._listed(partial(self._step, snapshot, column, lambda *_: None, step - 1))
            except Exception:
                later = []
            endings = {label.truncated if label.final else None for (_, _, label), _ in later}
            if None in endings and last_step is None and self._is_as_at_first(snapshot, column, step):
                continue
            if _shares(later) != _shares(leaves) or (last_step is None and None in endings):
                if last_step is None:
                    self._blame_counters()
                break  # No episode comes this far, so the env may do anything.
            if _shares(later, by_ending=True) == _shares(leaves, by_ending=True):
                last_step = last_step or step
            elif endings == {False}:
                final_step = step
            else:
                self._blame_counters()
        ends_anyway = all(label.final for (_, _, label), _ in leaves)
        return None if ends_anyway and final_step is None else (last_step, final_step)

    def _next_turn(self, after: int, *, again: bool) -> int:
        """The next step at which a comparison turns, or 0. With `again`, an equality's second turn counts."""
        steps = [step for ends in self._ends for step in ends if step]
        compared = {id(each): each for each in questions.compared}.values()
        steps += [step for each in compared for step in each.turns()[: 2 if again else 1]]
        return min((step for step in steps if step > after), default=0)

    def _is_as_at_first(self, snapshot: Snapshot, column: int, step: int) -> bool:
        first, later = (
            self._listed(partial(self._step, snapshot, column, lambda _, key: key, k)) for k in (0, step - 1)
        )
        return first == later

    def _agree_on_limits(self, limits: Limits | None) -> None:
        """`limits` are None for a move that ends the episode at any step."""
        if limits is not None and limits != self.limits:
            if self.limits is not None:
                self._blame_counters()
            self.limits = limits

    def _blame_counters(self) -> None:
        """A count matters in some other way than as a step limit."""
        promote(slot for slot in self.memory.slots if slot.role is Role.COUNTER and slot.was_compared)


@lru_cache(maxsize=4096)  # A named tuple is slow to make.
def _label(observation: int, mask: bytes | None) -> Label:
    return Label(observation, mask, False)


def _flags(terminated: Any, truncated: Any, steps_before: int) -> tuple[bool, bool, Limits]:
    """A counter's comparison that is returned as it is tells the step limit with no further replay."""
    flags, steps = [], []
    for flag in (terminated, truncated):
        is_limit = type(flag) is ComparisonMarker and not flag.at(0)
        flags.append(flag.at(steps_before) if is_limit else bool(flag))
        steps.append(next(iter(flag.turns()), None) if is_limit else None)
    final_step, last_step = steps
    return (
        flags[0],
        flags[1],
        (None if final_step and last_step and final_step <= last_step else last_step, final_step),
    )


def _shares(leaves: Leaves, *, by_ending: bool = False) -> dict[Hashable, int]:
    """How likely each observation and reward is, and with `by_ending`, each with or without termination."""
    shares: dict[Hashable, float] = defaultdict(float)
    for (_, reward, label), chance in leaves:
        shares[label.observation, reward, by_ending and label.final and not label.truncated] += chance
    return {outcome: rounded(chance) for outcome, chance in shares.items()}


def _other_answers(answers: tuple[bool, ...], asked: list[list[Any]]) -> list[tuple[bool, ...]]:
    """Those that begin with `answers`, and then have their first True at each later question."""
    most = max(map(len, asked), default=0)
    return [(*answers, *[False] * skipped, True) for skipped in range(most - len(answers))]
