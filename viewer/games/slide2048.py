"""2048: root and focused walking each line."""

from collections.abc import Sequence
from typing import Any

from pargym.envs.drawing import Canvas, Rect, around
from pargym.envs.drawing.colours import ACCENT, INK, WHITE
from pargym.envs.slide2048 import rules
from pargym.envs.slide2048.view import Slide2048View
from pargym.envs.slide2048.walk import comparisons
from pargym.solvers.slide2048.greedy import RootFocused
from pargym.viewer.overlay import Overlay
from pargym.viewer.replay import Turn
from pargym.viewer.widgets import draw_choices

_CASES = {
    rules.PASS: ("focused is empty", "focused moves on."),
    rules.SHIFT: ("root is empty", "The tile moves to root, which stays; focused moves on."),
    rules.MERGE: ("the tiles are equal", "They merge in root; both move on."),
    rules.SETTLE: ("the tiles differ", "root moves on; focused too, if root has reached it."),
}


def overlay(view: Slide2048View, policy: Any, turns: Sequence[Turn]) -> Overlay | None:
    return _MergeWalk(view, turns[-1]) if isinstance(policy, RootFocused) and not turns[-1].is_last else None


class _MergeWalk(Overlay):
    seconds_a_beat = 0.55

    def __init__(self, view: Slide2048View, turn: Turn) -> None:
        self._view, self._turn = view, turn
        walk = comparisons(view.game, turn.snapshot.cells, turn.action)
        self._walk = [each for each in walk if each.board[each.line].any()]  # an empty line teaches nothing
        self.beats = len(self._walk)
        self.title = f"Greediest slide: {view.game.action_names[turn.action]}, +{turn.reward:,.0f}"

    def draw_board(self, canvas: Canvas, beat: int) -> None:
        view = self._view
        if beat == self.beats:  # the walk has done the sliding, so only the new tile is left to show
            assert self._turn.after is not None
            view.draw_tiles(canvas, self._turn.after.cells)
            return
        now = self._walk[beat]
        view.draw_tiles(canvas, now.board)
        line = view.square(now.line[0]).union(view.square(now.line[-1]))
        canvas.box(
            line.inflate(0.1 * view.pitch, 0.1 * view.pitch), WHITE, 0.12 * view.pitch, 0.05 * view.pitch
        )
        for name, cell, colour in (("root", now.root, INK), ("focused", now.focused, ACCENT)):
            square = view.square(cell)
            canvas.box(square, colour, 0.07 * view.pitch, 0.04 * view.pitch)
            tag = around(square.center, square.w, 0.21 * square.h).move_to(top=square.top)
            canvas.box(tag, colour, 0.07 * view.pitch)
            canvas.text(name, tag.center, 0.75 * tag.h, WHITE, bold=True)

    def draw_panel(self, canvas: Canvas, room: Rect, beat: int) -> None:
        current = list(_CASES).index(self._walk[beat].case) if beat < self.beats else None
        draw_choices(canvas, room, dict(_CASES.values()), current, ACCENT)
