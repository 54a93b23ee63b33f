"""Wa-Tor: what the player sees, its energy and the two populations; and steering from the player."""

from collections.abc import Mapping, Sequence
from typing import Any

from pargym.envs.drawing import Canvas, Point, Rect
from pargym.envs.drawing.colours import BAD, GOOD, MUTED, WHITE
from pargym.envs.game import Snapshot
from pargym.envs.wator.sea import MOVES
from pargym.envs.wator.view import INKS, SeaPicture, WaTorView
from pargym.viewer.controls import Controls
from pargym.viewer.overlay import Overlay
from pargym.viewer.replay import INFOS_KEPT, Turn
from pargym.viewer.widgets import draw_bar, draw_curve

_HUNGRY = 5


def overlay(view: WaTorView, policy: Any, turns: Sequence[Turn]) -> Overlay:
    return _Senses(view, turns[-1])


def draw_populations(canvas: Canvas, room: Rect, info_values: Sequence[Mapping[str, int]], span: int) -> None:
    for row, (name, colour) in enumerate(INKS.items()):
        rect = Rect(room.left, room.top + row * room.h / 2, room.w, room.h / 2)
        draw_curve(canvas, rect, name, [info[name] for info in info_values], span, colour)


class _Senses(Overlay):
    title = "What the player sees"

    def __init__(self, view: WaTorView, turn: Turn) -> None:
        self._game, self._turn = view.game, turn

    def draw_panel(self, canvas: Canvas, room: Rect, beat: int) -> None:
        game, turn, snapshot = self._game, self._turn, self._turn.snapshot
        side, cells = min(0.5 * room.h, 190), game.view_side
        window = SeaPicture(cells, cells, Rect(room.topleft, (side, side)))
        window.draw(canvas, snapshot.compact[: cells**2].reshape(cells, cells))
        centre = window.centre(game.view_radius, game.view_radius)
        window.draw_player(canvas, centre)
        if turn.after and (heading := Point(MOVES[turn.action])):
            start = max(7, 0.45 * window.cell.x)
            canvas.arrow([centre + heading * start, centre + heading * (start + 14)], WHITE, 3)

        left, energy = room.left + side + 12, snapshot.info["energy"]
        width = room.right - left
        canvas.text("energy", (left, room.top), 13, MUTED, anchor="topleft")
        canvas.text(f"{energy:,}", (left, room.top + 16), 22, anchor="topleft", bold=True, width=width)
        bar = Rect(left, room.top + 46, width, 12)
        draw_bar(canvas, bar, energy / game.player_max_energy, GOOD if energy > _HUNGRY else BAD)
        if turn.after:
            canvas.text("move", (left, room.top + 68), 13, MUTED, anchor="topleft")
            canvas.text(
                game.action_names[turn.action], (left, room.top + 84), 16, anchor="topleft", bold=True
            )

        below = Rect(room.left, room.top + side + 10, room.w, room.h - side - 6)
        draw_populations(
            canvas, below, [*turn.info_values, snapshot.info], min(game.max_steps or 1, INFOS_KEPT)
        )


class WaTorControls(Controls[WaTorView]):
    def __init__(self, view: WaTorView) -> None:
        super().__init__(view)
        self.reach = max(28, 0.8 * min(view.sea.cell))

    def anchor(self, snapshot: Snapshot) -> Point:
        return self.view.player(snapshot)
