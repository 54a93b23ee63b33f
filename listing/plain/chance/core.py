"""The one core for chance. It only picks among probabilities, and knows no library's methods.

A replay follows a *script* of outcomes. Where that ends it takes the likeliest outcome of each pick, and
leaves a script for each of the others. So the scripts form a tree, except that replays which stand alike at
the head of a loop are joined. Those *junctions* make a Markov chain, which is solved for their weights.
"""

import bisect
import itertools
import math
import random
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from operator import itemgetter
from types import FrameType
from typing import Any, TypeVar

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

from pargym.listing.plain.chance.loops import LoopWatch, OpenLoops
from pargym.listing.plain.signals import Abandon, raised, refuse, send, users_line

T = TypeVar("T")
Options = Sequence[tuple[Any, float]]  # each outcome of a pick, with its probability, which is above 0
# A script, the junction that it last passed, its probability from there, and the loops around its last pick.
Branch = tuple[tuple[Any, ...], int, float, OpenLoops]

TAIL = 1e-9  # of the probability, at which an endless tail is cut

_FAINT = 1e-12  # A replay that is less likely than this waits, since it may be in an endless tail.
_LONG_LOOP, _LONG_SCRIPT = 8, 24  # picks, from which there may be an endless tail
_PICKS_BEFORE_ESTIMATE = 20_000
_TICK = 64  # replays
_FIRST_CHECK = 8.0  # replays of one call, before it is asked whether the rest are too many or too faint
_LONGEST_SAMPLE = 30_000  # picks
_ENDLESS = "one of its loops draws for ever, since no outcome ends it"
_DENSE = 100  # junctions


class Chance:
    """Lists one call at a time.

    Attributes:
        replays: How many there have been in all. It also tells one replay from another.
        position: Gives a key for how the code stands at the head of a loop, or None if it cannot.
        sampler: With one, each call is replayed just once, and this makes its picks.
        notes_lines: Whether each draw notes where it was made, which is too slow to do always.
        on_abandon: It is called after each replay that went no further than a junction, or waits.
        on_tick: It is called now and then, between two replays.
        may_join: Set it to False where a replay has state that `position` cannot see.
    """

    def __init__(self, max_replays: int, position: Callable[[list[FrameType]], Hashable | None]) -> None:
        self.max_replays, self.replays, self.position = max_replays, 0, position
        self.sampler: Sampler | None = None
        self.may_join, self.notes_lines = True, False
        self.on_abandon: Callable[[], None] = lambda: None
        self.on_tick: Callable[[], None] = lambda: None
        self._loops = LoopWatch(self._at_loop_head)
        self._script: tuple[Any, ...] = ()
        self._open: OpenLoops = ()
        self._junction, self._chance = 0, 1.0
        self._begin_anew()
        self.picks, self.line = 0, ""  # of this replay: how many so far, and where the last was made

    @property
    def is_past_script(self) -> bool:
        return self.picks >= len(self._script)

    def outcomes(self, call: Callable[[], T], most: float = math.inf) -> list[tuple[T, float]]:
        """Each result of `call`, with its probability. Several may be alike.

        Raises:
            TooManyReplays: It takes more than `most`.
        """
        if self._waiting or self._junctions:
            self._begin_anew()
        self._new_picks, self._likeliest = 0, 0.0
        leaves, waiting, count, next_check = [], self._waiting, 0, _FIRST_CHECK
        waiting.append(((), 0, 1.0, ()))
        while waiting:
            self._script, self._junction, self._chance, self._open = waiting.popleft()
            try:
                leaves.append((self._replay_once(call), self._junction, self._chance))
            except Abandon:
                raised.signal = None
                self.on_abandon()
            if (reach := self._reach[self._junction] * self._chance) > self._likeliest:
                self._likeliest = reach
            count += 1
            if not self.replays % _TICK:
                self.on_tick()
            if count >= next_check:
                next_check = count * 1.25
                if count + len(waiting) > most:
                    raise TooManyReplays(max(count + len(waiting), self._least_replays()))
                if self._is_only_a_tail_left():
                    break
        if not self._junctions and not waiting:
            return [(result, chance) for result, _, chance in leaves]
        weights = self._weights()
        total = sum(weights[junction] * chance for _, junction, chance in leaves)
        if not total > 0.5:
            refuse(_ENDLESS)
        return [(result, weights[junction] * chance / total) for result, junction, chance in leaves]

    def pick(self, options: Callable[..., Options], *args: Any) -> Any:
        """One of `options(*args)`, which are worked out only where the script ends."""
        at, script = self.picks, self._script
        self.picks = at + 1
        if at < len(script):
            if self._open and at + 1 == len(script):
                self._loops.resume(self._open)
            return script[at]
        possible = options(*args)
        if self.sampler is not None:
            if at > _LONGEST_SAMPLE:
                refuse(_ENDLESS)
            return self.sampler.pick(possible)
        value, chance = possible[0]
        for option in possible:
            if option[1] > chance:
                value, chance = option
        self._script = (*script, value)
        if len(possible) > 1:
            # A loop shows by a second pick, so code that has none is spared the search.
            loops = self._loops.around_pick() if at or self._loops.drawing else ()
            is_faint = self._picks_made > 0 and self._reach[self._junction] * self._chance < _FAINT
            for other, share in possible:
                if is_faint or other is not value:
                    self._waiting.append(((*script, other), self._junction, self._chance * share, loops))
            self._chance *= chance
            self._picks_made += 1
            self._new_picks += 1
            if self._new_picks >= _PICKS_BEFORE_ESTIMATE or len(self._waiting) > self.max_replays:
                self.require_few(max(len(self._waiting), self._least_replays()))
            if self.notes_lines:
                self.line = users_line()
            if is_faint:
                send(Abandon())
        return value

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Let the block list other calls between two replays of this one, with no ticks."""
        before = dict(vars(self))
        self.on_tick = lambda: None
        self._begin_anew()
        try:
            yield
        finally:
            vars(self).update(before, replays=self.replays, notes_lines=self.notes_lines)

    def require_few_left(self) -> None:
        """Between two replays of a call that has taken long: refuse it if it plainly has too many."""
        if self._new_picks > _PICKS_BEFORE_ESTIMATE // 20 and self._least_replays() > self.max_replays:
            self._new_picks = _PICKS_BEFORE_ESTIMATE  # The next pick refuses, and can name its line.

    def require_few(self, count: float) -> None:
        """Refuse a call that takes at least so many replays, if that passes the limit."""
        if count > self.max_replays:
            refuse(
                f"the draws {users_line()} have about {count:.2g} outcomes or more, and max_replays is "
                f"{self.max_replays:,}; draw less at once, such as each card only when it is dealt"
            )

    def _begin_anew(self) -> None:
        self._waiting: deque[Branch] = deque()
        self._junctions: dict[Hashable, int] = {}
        self._reach = [1.0]  # the probability of the first path to each junction
        self._edges: list[tuple[int, int, float]] = []
        self._has_joined = False

    def _replay_once(self, call: Callable[[], T]) -> T:
        self.replays += 1
        if self.sampler is not None:
            self.sampler.rewind()
        self.picks, self._picks_made, self.may_join = 0, 0, True
        try:
            result = call()
        except Exception:
            if raised.signal:  # The user's code made an error of its own out of the signal.
                raise raised.signal from None
            raise
        finally:
            if self._loops.is_watching:
                self._loops.stop()
        if raised.signal:
            raise raised.signal
        if self.picks < len(self._script):
            raise Unrepeatable
        return result

    def _at_loop_head(self, loop: Hashable, frames: list[FrameType]) -> bool:
        if not self.may_join or (position := self.position(frames)) is None:
            return False
        junction = self._junctions.setdefault((loop, position), len(self._reach))
        self._edges.append((self._junction, junction, self._chance))
        if junction < len(self._reach):
            self._has_joined = True
            return True
        self._reach.append(self._reach[self._junction] * self._chance)
        self._junction, self._chance = junction, 1.0
        return False

    def _weights(self) -> list[float]:
        """The expected number of passes through each junction."""
        size = len(self._reach)
        if size == 1:
            return [1.0]
        origins, ends, chances = zip(*self._edges, strict=True)
        first = np.zeros(size)
        first[0] = 1
        # The small leak keeps a loop with no way out from making the system singular.
        if size > _DENSE:
            flows = sparse.csc_array((chances, (ends, origins)), (size, size))
            return linalg.spsolve(sparse.eye_array(size, format="csc") * (1 + 1e-15) - flows, first).tolist()
        system = np.eye(size) * (1 + 1e-15)
        np.subtract.at(system, (ends, origins), chances)
        return np.linalg.solve(system, first).tolist()

    def _is_only_a_tail_left(self) -> bool:
        """Scripts are taken in turn, so those that wait grow longer and less likely."""
        if not self._waiting:
            return False
        longest = max(map(len, map(itemgetter(0), self._waiting)))
        if longest < (_LONG_LOOP if self._junctions else _LONG_SCRIPT):
            return False
        weights = self._weights()
        return sum(weights[junction] * chance for _, junction, chance, _ in self._waiting) < TAIL

    def _least_replays(self) -> float:
        """Where no replay is likelier than p, and none are joined, there are at least 1 / p of them."""
        return 1 / self._likeliest if self._likeliest and not self._has_joined else 0


class TooManyReplays(Exception):
    """Its argument is an estimate of how many."""


class Unrepeatable(Exception):
    """The same call, from the same state and with the same draws, went another way."""


class Sampler:
    """Makes each pick from a number between 0 and 1 on a tape, which grows as it is read.

    Attributes:
        others: For each number that was read, some that would have given other outcomes.
        is_concrete: Whether continuous draws are plain numbers, and draws that cannot be listed are allowed.
    """

    def __init__(self, rng: random.Random, tape: Sequence[float] = (), *, is_concrete: bool = False) -> None:
        self._rng, self.tape, self.is_concrete = rng, list(tape), is_concrete
        self.others: list[list[float]] = []

    def rewind(self) -> None:
        self.others = []

    def fraction(self) -> float:
        if len(self.others) == len(self.tape):
            self.tape.append(self._rng.random())
        number = self.tape[len(self.others)]
        self.others.append([(number + shift) % 1 for shift in (0.25, 0.5, 0.75)])
        return number

    def pick(self, options: Options) -> Any:
        ends = list(itertools.accumulate(chance for _, chance in options))
        taken = min(bisect.bisect(ends, self.fraction() * ends[-1]), len(options) - 1)
        near = {(taken + shift) % len(options) for shift in (-1, 1, len(options) // 2)} - {taken}
        self.others[-1] = [(ends[k] - options[k][1] / 2) / ends[-1] for k in sorted(near)]
        return options[taken][0]
