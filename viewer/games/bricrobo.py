"""BricRobo: the maze method's waves and route, and steering from the rover."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from pargym.envs.bricrobo.game import BLOCK_NAMES
from pargym.envs.bricrobo.rules import LOAD, NONE, ROVER
from pargym.envs.bricrobo.view import BricRoboView
from pargym.envs.drawing import Canvas, Point, Rect
from pargym.envs.drawing.colours import INK, NOTICE, WHITE
from pargym.envs.game import Snapshot
from pargym.solvers.bricrobo.maze import MazeSolver
from pargym.viewer.controls import Controls
from pargym.viewer.overlay import Overlay
from pargym.viewer.replay import Turn
from pargym.viewer.widgets import draw_choices

_NUMBER, _CHOOSE, _TRACE, _DRIVE = range(4)
_BEATS_TO_CHOOSE = 2


def overlay(view: BricRoboView, policy: Any, turns: Sequence[Turn]) -> Overlay | None:
    if turns[-1].is_last or not isinstance(policy, MazeSolver):
        return None
    sets_out = len(turns) == 1 or turns[-2].snapshot.cells[LOAD] != turns[-1].snapshot.cells[LOAD]
    return _Waves(view, policy, turns[-1].snapshot, sets_out)


class _Waves(Overlay):
    """The method runs afresh at every step, but it unfolds slowly only when the rover has a new errand."""

    title = "The maze method"
    seconds_a_beat = 0.3

    def __init__(self, view: BricRoboView, maze: MazeSolver, snapshot: Snapshot, sets_out: bool) -> None:
        self._view, self._snapshot = view, snapshot
        self._numbers: list[int] = maze.distances(snapshot.state).tolist()
        self._route: list[int] = maze.route(snapshot.state)
        self._waves = max(self._numbers) + 1
        self.beats = self._waves + _BEATS_TO_CHOOSE + len(self._route) if sets_out else 0

    def draw_board(self, canvas: Canvas, beat: int) -> None:
        view, pitch, stage = self._view, self._view.pitch, self._stage(beat)
        if stage >= _CHOOSE and self._route:
            canvas.disc(view.centre(self._route[-1]), 0.45 * pitch, NOTICE, 0.05 * pitch)
        legs = list(pairwise([int(self._snapshot.cells[ROVER]), *self._route]))
        traced = {_TRACE: beat - self._waves - _BEATS_TO_CHOOSE + 1, _DRIVE: len(legs) - 1}.get(stage, 0)
        for node, neighbour in legs[::-1][:traced]:
            track = view.track(node, neighbour)
            first = track[0].move_towards(track[1], 0.27 * pitch)
            last = track[-1].move_towards(track[-2], 0.27 * pitch)
            canvas.arrow([first, *track[1:-1], last], NOTICE, 0.075 * pitch)
        for node, number in enumerate(self._numbers):
            if number >= 0 and (stage > _NUMBER or number <= beat):
                place = view.centre(node) + Point(0.33, -0.33) * pitch
                canvas.disc(place, 0.17 * pitch, NOTICE if stage == _NUMBER and number == beat else INK)
                canvas.text(str(number), place, 0.21 * pitch, WHITE, bold=True, width=0.3 * pitch)

    def draw_panel(self, canvas: Canvas, room: Rect, beat: int) -> None:
        stages = {
            "1. Number": "0 at the rover, then 1, 2, … outwards. A block passes no number on.",
            "2. Choose": self._errand(),
            "3. Trace": "Follow the numbers down from the target to the rover.",
            "4. Drive": "Take that route.",
        }
        draw_choices(canvas, room, stages, self._stage(beat), NOTICE)

    def _stage(self, beat: int) -> int:
        if beat >= self.beats:
            return _DRIVE
        return _NUMBER + (beat >= self._waves) + (beat >= self._waves + _BEATS_TO_CHOOSE)

    def _errand(self) -> str:
        game, cells = self._view.game, self._snapshot.cells
        if not self._route:
            arrived = cells[LOAD] != NONE and game.config[0]["colour"][cells[ROVER]] == cells[LOAD]
            return (
                "This circle: set the block down."
                if arrived
                else "No target in reach: take the lowest legal action."
            )
        if self._route[-1] == game.goal:
            return "All are delivered, so the goal."
        if cells[LOAD] != NONE:
            return f"The free {BLOCK_NAMES[cells[LOAD]]} circle with the lowest number."
        return f"The misplaced block with the lowest number: {BLOCK_NAMES[cells[self._route[-1]]]}."


class BricRoboControls(Controls[BricRoboView]):
    def __init__(self, view: BricRoboView) -> None:
        super().__init__(view)
        self.reach = 0.9 * view.pitch

    def anchor(self, snapshot: Snapshot) -> Point:
        return self.view.centre(int(snapshot.cells[ROVER]))
