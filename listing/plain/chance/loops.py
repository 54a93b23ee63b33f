"""Noticing when code that has drawn comes back to the head of a loop.

At a loop's head, Python's own stack holds only what it held when the loop began, and a `for` loop's
iterator. So two replays of one run of a loop go on alike if their variables are equal, and in a `for` loop
their counts of passes too. Nowhere else in the code is that certain, so the frames in a loop are traced.
"""

import dis
import inspect
import itertools
import sys
from collections import Counter
from collections.abc import Callable, Hashable
from functools import cache
from types import CodeType, FrameType
from typing import Any, NamedTuple

from pargym.listing.plain.signals import REPLAY, Abandon, Restart, callers, is_ours, send

_PATIENCE = 3000  # passes, after which a loop that has joined no replays is not worth tracing
_GATHERING = {"LIST_APPEND", "SET_ADD", "MAP_ADD"}
_RETURNS = [  # as each version of Python compiles them
    ["RETURN_VALUE"],
    ["POP_TOP", "RETURN_CONST"],
    ["POP_TOP", "LOAD_CONST", "RETURN_VALUE"],
    ["POP_TOP", "LOAD_COMMON_CONSTANT", "RETURN_VALUE"],
]


class Loop(NamedTuple):
    """Offsets in the bytecode.

    Attributes:
        body: Where a `for` loop has fetched its item. In others it is 0.
        code: The id of the code.
        gathers: Whether it is a comprehension, which keeps its results on the stack.
    """

    head: int
    body: int
    last: int
    code: int
    gathers: bool = False

    def holds(self, offset: int) -> bool:
        return self.head <= offset <= self.last


_CALL = Loop(-2, 0, sys.maxsize, 0)  # one call of a function, which no replay comes back to
_RECURSION = Loop(-1, 0, sys.maxsize, 0)  # A function that ends by calling itself is a loop too.

Runs = dict[Loop, tuple[Hashable, int]]  # a key for each loop's run, and its passes so far
OpenLoops = tuple[tuple[int, Runs], ...]  # by the frame's place among the callers

_has_loops: dict[int, tuple[bool, CodeType]] = {}  # with the code, so that its id stays its own


class LoopWatch:
    """It calls `at_head` with a key for the run and the pass, and the frames whose variables matter.

    That says whether the replay has joined another, and so need go no further.
    """

    def __init__(self, at_head: Callable[[Hashable, list[FrameType]], bool]) -> None:
        self._at_head, self._numbers = at_head, itertools.count()
        self._runs: dict[FrameType, Runs] = {}
        self._passes: Counter[Loop] = Counter()  # of each loop in which no replay has joined another
        self._joining: set[Loop] = set()
        self.drawing: set[Loop] = set()  # the loops in which a pick has been seen
        self._before: Any = None
        self._has_picked = False
        self.is_watching = False

    def around_pick(self) -> OpenLoops:
        """Watch the loops that the code is in now. `resume` takes what this returns."""
        if not _may_be_in_a_loop():
            return ()
        found, count = [], len(self.drawing)
        for place, frame in enumerate(callers()):
            loops = [loop for loop in _loops_of(frame.f_code) if self._is_worth_watching(loop)]
            around = [loop for loop in loops if loop.holds(frame.f_lasti)]
            self.drawing.update(around)
            if _is_tail_call(frame):
                around.append(_RECURSION)
            if around or any(loop in self.drawing and not loop.body for loop in loops):
                runs = self._watch(frame)
                for loop in (_CALL, *around):
                    # An iterator that draws has a state of its own, so its passes cannot be compared.
                    if loop not in runs or frame.f_lasti < loop.body:
                        runs[loop] = self._run_of(loop, frame, runs), 0
                found.append((place, dict(runs)))
        if len(self.drawing) > count:  # Earlier picks were not watched for this loop.
            send(Restart())
        return tuple(found)

    def resume(self, loops: OpenLoops) -> None:
        frames = callers()
        for place, runs in loops:
            if place < len(frames):
                self._watch(frames[place]).update(runs)

    def stop(self) -> None:
        sys.settrace(self._before)
        self._runs.clear()
        self.is_watching = False

    def _is_worth_watching(self, loop: Loop) -> bool:
        return not loop.gathers and (self._passes[loop] < _PATIENCE or loop in self._joining)

    def _run_of(self, loop: Loop, frame: FrameType, runs: Runs) -> Hashable:
        """A `while` loop adds nothing to the stack, so it is one run however a pass or a call came to it."""
        if loop.body or loop.head < 0:
            return next(self._numbers)
        outer = [each for each in _loops_of(frame.f_code) if each.body and each.holds(loop.head)]
        context = runs.get(outer[-1] if outer else _CALL)
        return next(self._numbers) if context is None else (context, loop)

    def _watch(self, frame: FrameType) -> Runs:
        if not self.is_watching:
            self._before, self.is_watching = sys.gettrace(), True
            sys.settrace(self._on_call)
        self._has_picked, frame.f_trace = True, self._on_line
        return self._runs.setdefault(frame, {})

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        runs = self._runs.get(frame.f_back)  # type: ignore[arg-type]
        if runs and _RECURSION in runs and _is_tail_call(frame):
            self._runs[frame] = {_RECURSION: runs[_RECURSION]}
            self._arrive(_RECURSION, runs[_RECURSION])

    def _on_line(self, frame: FrameType, event: str, argument: Any) -> Any:
        runs, offset = self._runs.get(frame, {}), frame.f_lasti
        for loop in list(runs) if event == "line" else ():
            if not loop.holds(offset):
                del runs[loop]
            elif offset == loop.head:
                run, passes = runs[loop]
                runs[loop] = run, passes + 1 if loop.body else 0
                self._arrive(loop, runs[loop])
        return self._on_line

    def _arrive(self, loop: Loop, run: Hashable) -> None:
        if self._has_picked:  # Otherwise no other replay can have come here since the last head.
            self._has_picked, frames = False, callers()
            finished = {frame.f_back for frame in frames if _is_tail_call(frame)}
            self._passes[loop] += 1
            if self._at_head(run, [frame for frame in frames if frame not in finished]):
                self._joining.add(loop)
                send(Abandon())


def _may_be_in_a_loop() -> bool:
    """Most draws are in none, so this is quick. Hashing a code object is not, so each goes by its id."""
    frame: Any = sys._getframe(3)
    inner = None
    while (code := frame.f_code).co_name != REPLAY:
        if (known := _has_loops.get(id(code))) is None:
            known = _has_loops[id(code)] = not is_ours(frame) and bool(_loops_of(code)), code
        if known[0] or code is inner:
            return True
        frame, inner = frame.f_back, code
    return False


@cache
def _loops_of(code: CodeType) -> tuple[Loop, ...]:
    """Outer ones come first."""
    if code.co_flags & inspect.CO_GENERATOR:  # What it has yielded is gathered out of sight.
        return ()
    instructions, ends = list(dis.get_instructions(code)), {}
    for each in instructions:
        if each.opcode in dis.hasjrel and each.argval <= each.offset:
            ends[each.argval] = each.offset
    for head in sorted(ends, reverse=True):  # An inner loop may lie past the outer one's last jump back.
        ends[head] = max(last for inner, last in ends.items() if head <= inner <= ends[head])
    loops = []
    for head, last in ends.items():
        inside = [
            each for each in instructions if head <= each.offset <= last and each.opname != "EXTENDED_ARG"
        ]
        body = inside[1].offset if inside[0].opname == "FOR_ITER" else 0
        loops.append(Loop(head, body, last, id(code), any(each.opname in _GATHERING for each in inside)))
    return tuple(sorted(loops))


def _is_tail_call(frame: FrameType) -> bool:
    """Whether its function was called by itself, with nothing left to do afterwards."""
    caller = frame.f_back
    return (
        caller is not None and caller.f_code is frame.f_code and _only_returns(caller.f_code, caller.f_lasti)
    )


@cache
def _only_returns(code: CodeType, offset: int) -> bool:
    following = [each.opname for each in dis.get_instructions(code) if each.offset > offset]
    return any(following[: len(ending)] == ending for ending in _RETURNS)
