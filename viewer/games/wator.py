"""Wa-Tor: what the player sees, its energy and the two populations; and steering from the player."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import softmax

from pargym.envs.drawing import Canvas, Point, Rect, around
from pargym.envs.drawing.colours import ACCENT, BAD, GOOD, MUTED, NOTICE, WHITE
from pargym.envs.game import Snapshot
from pargym.envs.wator.sea import MOVES
from pargym.envs.wator.view import INKS, SeaPicture, WaTorView
from pargym.solvers.wator.learned import WaTorLearned
from pargym.viewer.controls import Controls
from pargym.viewer.overlay import Overlay
from pargym.viewer.replay import INFOS_KEPT, Turn
from pargym.viewer.widgets import draw_bar, draw_curve

_HUNGRY = 5
_REASONS_SHOWN = 5


def overlay(view: WaTorView, policy: Any, turns: Sequence[Turn]) -> Overlay:
    if isinstance(policy, WaTorLearned) and not turns[-1].is_last:
        return _Reasons(view, turns[-1], policy)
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

        self.draw_details(canvas, window, Rect(room.left, room.top + side + 10, room.w, room.h - side - 6))

    def draw_details(self, canvas: Canvas, window: SeaPicture, below: Rect) -> None:
        history = [*self._turn.info_values, self._turn.snapshot.info]
        draw_populations(canvas, below, history, min(self._game.max_steps or 1, INFOS_KEPT))


class _Reasons(_Senses):
    """How much it likes each direction, and the creatures that do most to decide between the best two."""

    title = "Why it swims this way"

    def __init__(self, view: WaTorView, turn: Turn, solver: WaTorLearned) -> None:
        super().__init__(view, turn)
        self._scores = solver.direction_scores(turn.snapshot.compact[None])[0]
        self._influences = solver.influences(turn.snapshot.compact)

    def draw_details(self, canvas: Canvas, window: SeaPicture, below: Rect) -> None:
        names, scores, influences = self._game.action_names, self._scores, self._influences
        for cell in np.argsort(-abs(influences))[:_REASONS_SHOWN].tolist():
            if influences[cell]:
                row, col = divmod(cell, self._game.view_side)
                frame = around(window.centre(col, row), window.cell.x)
                canvas.box(frame, WHITE if influences[cell] > 0 else NOTICE, 3, 2)

        pitch, chances = min(24, below.h / 7), softmax(np.nan_to_num(scores, neginf=-1e9))
        for direction, chance in enumerate(chances.tolist()):
            y, is_chosen = below.top + (direction + 0.5) * pitch, direction == self._turn.action
            canvas.text(names[direction], (below.left, y), 14, anchor="midleft", bold=is_chosen)
            label = "illegal"
            if np.isfinite(scores[direction]):
                label = f"{chance:.0%}"
                draw_bar(
                    canvas,
                    Rect(below.left + 56, y - 7, below.w - 110, 14),
                    chance,
                    ACCENT if is_chosen else MUTED,
                )
            canvas.text(label, (below.right, y), 14, anchor="midright", bold=is_chosen)
        if influences.any():
            best, second = (names[direction] for direction in np.argsort(-scores, kind="stable")[:2])
            for row, text in enumerate(
                (f"White frames: reasons to go {best}", f"Orange frames: reasons to go {second}")
            ):
                place = below.left, below.top + (5 + row) * pitch
                canvas.text(text, place, 14, MUTED, anchor="midleft", width=below.w)


class WaTorControls(Controls[WaTorView]):
    def __init__(self, view: WaTorView) -> None:
        super().__init__(view)
        self.reach = max(28, 0.8 * min(view.sea.cell))

    def anchor(self, snapshot: Snapshot) -> Point:
        return self.view.player(snapshot)
