"""2048's picture: numbered tiles in a tray."""

import math
from collections import Counter

from pargym.envs.drawing import Canvas, GameView, Motion, Point, Rect, around
from pargym.envs.drawing.colours import legible_on
from pargym.envs.game import Snapshot
from pargym.envs.slide2048.game import Slide2048
from pargym.envs.slide2048.walk import destinations
from pargym.types import Array

_TRAY = (176, 166, 152)
_TILES = (  # by exponent; the last serves for all that are higher
    (200, 191, 178),
    (242, 236, 224),
    (240, 222, 184),
    (246, 184, 116),
    (242, 150, 88),
    (228, 104, 76),
    (208, 62, 62),
    (244, 212, 104),
    (232, 188, 52),
    (130, 190, 110),
    (48, 156, 116),
    (30, 136, 170),
    (48, 98, 190),
    (98, 76, 184),
    (144, 62, 160),
    (160, 44, 104),
    (84, 44, 84),
    (33, 43, 54),
)
_ARRIVAL = 0.65  # the share of a move that sliding takes; merged and new tiles swell in the rest


class Slide2048View(GameView[Slide2048]):
    overlay = "pargym.viewer.games.slide2048:overlay"
    aim = "Slide the tiles: two equal ones merge, and score their sum"
    seconds_a_move = 0.25

    def __init__(self, game: Slide2048) -> None:
        self.pitch = min(430 / game.cols, 400 / game.rows, 130)
        tray = Point(game.cols + 0.1, game.rows + 0.1) * self.pitch
        super().__init__(game, tray.y)
        self._tray = around(self.board.center, *tray)

    def standing(self, snapshot: Snapshot) -> str:
        return f"score {snapshot.info['score']:,}"

    def outcome(self, snapshot: Snapshot) -> str:
        return "No move left" if snapshot.terminated else "Out of steps"

    def square(self, cell: int) -> Rect:
        row, col = divmod(cell, self.game.cols)
        return around(self._tray.topleft + Point(col + 0.55, row + 0.55) * self.pitch, 0.9 * self.pitch)

    def draw_board(self, canvas: Canvas, snapshot: Snapshot, motion: Motion | None) -> None:
        if motion is None or motion.after.info["illegal"]:
            self.draw_tiles(canvas, snapshot.cells)
            return
        self._draw_tray(canvas)
        ends = destinations(self.game, snapshot.cells, motion.action)
        if motion.progress < _ARRIVAL:
            for start, end in ends.items():
                place = Point(self.square(start).center).lerp(
                    self.square(end).center, motion.eased(0, _ARRIVAL)
                )
                self._draw_tile(canvas, snapshot.cells[start], place)
            return
        arrivals, growth = Counter(ends.values()), motion.eased(_ARRIVAL)
        new, moved, merged = 0.4 + 0.6 * growth, 1, 1 + 0.12 * math.sin(math.pi * growth)
        for cell in motion.after.cells.nonzero()[0].tolist():
            swell = (new, moved, merged)[arrivals[cell]]
            self._draw_tile(canvas, motion.after.cells[cell], Point(self.square(cell).center), swell)

    def draw_tiles(self, canvas: Canvas, board: Array) -> None:
        self._draw_tray(canvas)
        for cell in board.nonzero()[0].tolist():
            self._draw_tile(canvas, board[cell], Point(self.square(cell).center))

    def _draw_tray(self, canvas: Canvas) -> None:
        canvas.box(self._tray, _TRAY, 0.12 * self.pitch)
        for cell in range(self.game.size):
            canvas.box(self.square(cell), _TILES[0], 0.07 * self.pitch)

    def _draw_tile(self, canvas: Canvas, exponent: int, centre: Point, swell: float = 1) -> None:
        side, colour = 0.9 * self.pitch * swell, _TILES[min(exponent, len(_TILES) - 1)]
        number = str(2 ** int(exponent))
        canvas.box(around(centre, side), colour, 0.08 * side)
        size = side * min(0.46, 1.2 / len(number))
        canvas.text(number, centre, size, legible_on(colour), bold=True, width=0.94 * side)
