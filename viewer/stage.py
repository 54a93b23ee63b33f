"""The picture of a race: a status line, the lanes, and in a window the keys."""

from collections.abc import Mapping

from pargym.envs.drawing import Canvas, Grid, Motion, Point, Rect
from pargym.envs.drawing.colours import BAD, WHITE
from pargym.envs.drawing.layout import GAP
from pargym.viewer import panel
from pargym.viewer.other_envs import view_of
from pargym.viewer.race import Scene, Shot
from pargym.viewer.replay import Turn
from pargym.viewer.widgets import LINE, draw_keys, draw_nameplate, draw_status, keys_height


class Stage:
    def __init__(self, scene: Scene, explain: bool, keys: Mapping[str, str]) -> None:
        self._view, self._explain, self._keys = view_of(scene.game), explain, keys
        self._grid = Grid(len(scene.shots), self._view.size + Point(explain * (GAP + panel.WIDTH), LINE))
        self.size = self._grid.size + Point(0, LINE + keys_height(self._grid.size.x, keys))

    def draw(self, canvas: Canvas, scene: Scene, seconds: float, status: str = "") -> None:
        draw_status(canvas, self.size.x, f"{scene.title} · seed {scene.seed}", status)
        for index, shot in enumerate(scene.shots):
            lane = canvas.at(self._grid.corner(index) + Point(0, LINE))
            draw_turn(lane, shot.name, shot.turn, scene.progress(seconds))
            if self._explain:
                self._draw_reasons(lane.at((0, LINE)), shot, seconds)
        if self._keys:
            draw_keys(canvas.at((0, LINE + self._grid.size.y)), self.size.x, self._keys)

    def _draw_reasons(self, canvas: Canvas, shot: Shot, seconds: float) -> None:
        if shot.explanation is None:
            return
        overlay, beat = shot.explanation.overlay, 0
        if overlay:
            beat = sum(k * overlay.seconds_a_beat <= seconds for k in range(1, overlay.beats + 1))
            overlay.draw_board(canvas, beat)
        if shot.explanation.mistake:
            canvas.box(Rect((0, 0), self._view.size), BAD, 10, 3)
        card = Rect(self._view.size.x + GAP, 0, panel.WIDTH, self._view.size.y)
        panel.draw_panel(canvas, card, shot.turn, shot.explanation, beat)


def draw_turn(canvas: Canvas, name: str, turn: Turn, progress: float) -> None:
    """A nameplate and the game's view, with the turn's move `progress` of the way through."""
    if turn.after and progress >= 1:
        turn = turn.following()
    view = view_of(turn.snapshot.game)
    draw_nameplate(canvas, view.size.x, name, turn.earned)
    after = None if progress <= 0 or turn.is_voided else turn.after
    view.draw(canvas.at((0, LINE)), turn.snapshot, Motion(turn.action, after, progress) if after else None)
    if turn.loop:
        step, period = turn.loop
        text = f"In a loop of {period:,} moves" if period > 1 else "Stuck in one position"
        banner = Rect(6, LINE + 6, view.size.x - 12, 28)
        canvas.box(banner, BAD, 6)
        canvas.text(f"{text} since step {step:,}", banner.center, 15, WHITE, bold=True, width=banner.w)
