"""Hanoi: the stack of recursive calls, and moving a disk by naming two pegs."""

from collections.abc import Sequence
from typing import Any

from pargym.envs.drawing import Canvas, Drag, Rect
from pargym.envs.drawing.colours import ACCENT, INK, MUTED, NOTICE, PAPER, WHITE, Colour, mix
from pargym.envs.game import Snapshot
from pargym.envs.hanoi.game import PEG_NAMES
from pargym.envs.hanoi.view import HanoiView
from pargym.solvers.base import ExactSolver
from pargym.solvers.hanoi.recursive import Call, Recursive
from pargym.viewer.controls import Controls
from pargym.viewer.overlay import Overlay
from pargym.viewer.replay import Turn

_ROW = 28
_FOOT = 46


def overlay(view: HanoiView, policy: Any, turns: Sequence[Turn]) -> Overlay | None:
    """On three pegs the shortest way is unique, so the recursion explains any exact solver."""
    if turns[-1].is_last or not isinstance(policy, ExactSolver) or Recursive.why_unsupported(view.game):
        return None
    return _CallStack(view, Recursive(view.game).calls(turns[-1].snapshot.state))


class _CallStack(Overlay):
    title = "The recursive calls"
    beats = 1
    seconds_a_beat = 0.7

    def __init__(self, view: HanoiView, calls: list[Call]) -> None:
        self._view, self._calls = view, calls

    def draw_board(self, canvas: Canvas, beat: int) -> None:
        if beat < self.beats:
            _draw_move(canvas, self._view, self._calls[-1].source, self._calls[-1].target, ACCENT)

    def draw_panel(self, canvas: Canvas, room: Rect, beat: int) -> None:
        labels = [_wording(call) for call in self._calls]
        fitting = int((room.h - _FOOT) // _ROW)
        if (hidden := len(labels) - fitting + 1) > 1:
            labels[1 : 1 + hidden] = [f"… {hidden} more calls …"]
        for depth, label in enumerate(labels):
            innermost = depth == len(labels) - 1
            row = Rect(room.left + 10 * depth, room.top + depth * _ROW, room.w - 10 * depth, _ROW - 4)
            canvas.box(row, ACCENT if innermost else mix(ACCENT, PAPER, 0.86), 5)
            colour = WHITE if innermost else INK
            canvas.text(label, row.move(8, 0).midleft, 14, colour, anchor="midleft", width=row.w - 14)
        method = "Each call parks the smaller disks, moves its largest, and brings them back on top."
        canvas.text(
            method, room.move(0, -8).bottomleft, 12, MUTED, anchor="bottomleft", width=room.w, wrap=True
        )


def _wording(call: Call) -> str:
    disks = "disk 1" if call.disks == 1 else f"disks 1-{call.disks}"
    return f"move {disks}: {PEG_NAMES[call.source]} → {PEG_NAMES[call.target]}"


def _draw_move(canvas: Canvas, view: HanoiView, source: int, target: int, colour: Colour) -> None:
    start, end, y = view.peg_x(source), view.peg_x(target), view.peg_top
    canvas.arrow([(start, y - 8), (start, y - 30), (end, y - 30), (end, y - 5)], colour, 4)


class HanoiControls(Controls[HanoiView]):
    """A peg is named by its letter, its number or a click. A drag names two."""

    _source: int | None = None

    @property
    def keys(self) -> dict[str, str]:
        return {f"A-{PEG_NAMES[self.view.game.pegs - 1]}": "from, to", "click": "from, to"}

    def on_key(self, key: str, snapshot: Snapshot) -> int | None:
        for peg in range(self.view.game.pegs):
            if key in (PEG_NAMES[peg].lower(), str(peg + 1)):
                return self._name(peg, snapshot)
        return None

    def on_drag(self, drag: Drag, snapshot: Snapshot) -> int | None:
        board = self.view.board
        if not all(map(board.collidepoint, drag)):
            return None
        start, end = (int((point.x - board.left) // self.view.pitch) for point in drag)
        if start != end:
            self._source = start
        return self._name(end, snapshot)

    def draw(self, canvas: Canvas, snapshot: Snapshot, hint: int | None) -> None:
        if self._source is not None and (disk := self.view.top_disk(snapshot, self._source)):
            canvas.box(disk.inflate(6, 6), INK, 0.4 * disk.h + 3, 3)
        if hint is not None:
            source, target = map(PEG_NAMES.index, self.names[hint])
            _draw_move(canvas, self.view, source, target, NOTICE)

    def _name(self, peg: int, snapshot: Snapshot) -> int | None:
        """The first peg takes its top disk, the same peg puts it back, and another makes the move."""
        source, self._source = self._source, None
        if source is None:
            self._source = peg if peg in snapshot.cells else None
        elif source != peg:
            return self.names.index(PEG_NAMES[source] + PEG_NAMES[peg])
        return None
