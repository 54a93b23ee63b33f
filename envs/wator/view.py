"""Wa-Tor's picture: the sea, and in the env the player with the window that it sees."""

import math
from itertools import product

import numpy as np

from pargym.envs.drawing import Canvas, GameView, Motion, Point, Rect, around
from pargym.envs.drawing.colours import INK, WHITE
from pargym.envs.drawing.view import BOARD_WIDTH
from pargym.envs.game import Snapshot
from pargym.envs.wator.game import WaTor
from pargym.envs.wator.sea import FISH, PLAYER, SHARK, WATER
from pargym.types import Array

COLOURS = {WATER: (14, 46, 78), FISH: (104, 216, 204), SHARK: (244, 100, 76), PLAYER: (255, 222, 70)}
INKS = {"fish": (12, 132, 128), "sharks": (204, 66, 44)}  # the same two, for lines on paper

_BACK = ((0.9, 0), (0.6, -0.32), (0.2, -0.45), (-0.15, -0.35), (-0.45, -0.1), (-0.85, -0.45), (-0.75, 0))
_FIN = (
    (-0.95, 0.8),
    (-0.7, 0.1),
    (-0.3, -0.45),
    (0.2, -0.8),
    (0.7, -0.95),
    (0.5, -0.3),
    (0.55, 0.3),
    (0.95, 0.8),
)
_SHAPES = {FISH: (*_BACK, *((x, -y) for x, y in reversed(_BACK))), SHARK: _FIN, PLAYER: _FIN}
_PALETTE = np.array([COLOURS[kind] for kind in (WATER, FISH, SHARK, SHARK)], np.uint8)

_MIN_PIXELS_A_SHAPE = 6
_MIN_SIDE = 24  # a long, thin sea is stretched to this
_LEGEND_HEIGHT = 34


class SeaPicture:
    """A grid of kinds, as large as fits in the middle of `room`."""

    def __init__(self, width: int, height: int, room: Rect) -> None:
        side = min(room.w / width, room.h / height)
        self.rect = around(room.center, max(side * width, _MIN_SIDE), max(side * height, _MIN_SIDE))
        self.cell = Point(self.rect.w / width, self.rect.h / height)

    def centre(self, x: float, y: float) -> Point:
        return self.rect.topleft + Point((x + 0.5) * self.cell.x, (y + 0.5) * self.cell.y)

    def draw(self, canvas: Canvas, kinds: Array) -> None:
        side = min(self.cell)
        if side * canvas.scale < _MIN_PIXELS_A_SHAPE:
            # Two cells to a pixel are enough to average, and far quicker than all of a large sea.
            across, down = (max(1, math.floor(0.5 / (length * canvas.scale))) for length in self.cell)
            canvas.image(_PALETTE.take(kinds[::down, ::across], axis=0), self.rect)
            return
        canvas.box(self.rect, COLOURS[WATER])
        for kind in (FISH, SHARK):
            places = (np.argwhere(kinds == kind)[:, ::-1] + 0.5) * tuple(self.cell) + self.rect.topleft
            canvas.stamp(_SHAPES[kind], places, side if side < 20 else 0.8 * side, COLOURS[kind])

    def draw_player(self, canvas: Canvas, centre: Point) -> None:
        radius = max(7, 0.48 * min(self.cell))
        canvas.disc(centre, radius, COLOURS[PLAYER])
        canvas.stamp(_SHAPES[PLAYER], [centre], 1.2 * radius, INK)


def draw_legend(canvas: Canvas, row: Rect, labels: dict[int, str]) -> None:
    """Each kind's sign and its label, spread along a row."""
    pitch = row.w / len(labels)
    for index, (kind, label) in enumerate(labels.items()):
        sign = SeaPicture(1, 1, around((row.left + index * pitch + 12, row.centery), _MIN_SIDE))
        canvas.box(sign.rect, COLOURS[WATER], 5)
        if kind == PLAYER:
            sign.draw_player(canvas, sign.centre(0, 0))
        else:
            canvas.stamp(_SHAPES[kind], [sign.centre(0, 0)], 17, COLOURS[kind])
        canvas.text(label, sign.rect.move(6, 0).midright, 14, anchor="midleft", width=pitch - 34)


def zoom_for(width: int, height: int) -> float:
    """Enough pixels to a unit for every creature to have its shape, within reason."""
    return 1 if max(width, height) <= 48 else 2


class WaTorView(GameView[WaTor]):
    overlay = "pargym.viewer.games.wator:overlay"
    controls = "pargym.viewer.games.wator:WaTorControls"
    aim = "The yellow shark sees only its square. It must eat, or starve"
    seconds_a_move = 0.2

    def __init__(self, game: WaTor) -> None:
        super().__init__(game, BOARD_WIDTH * min(1, game.height / game.width) + _LEGEND_HEIGHT)
        self.zoom = zoom_for(game.width, game.height)
        room = Rect(self.board.topleft, (self.board.w, self.board.h - _LEGEND_HEIGHT))
        self.sea = SeaPicture(game.width, game.height, room)
        # A window that reaches all the way round has no edges in that direction.
        sides = zip(self.sea.cell, (game.width, game.height), strict=True)
        self._window = [
            game.view_side * cell + 2 if game.view_side < n else 5 * n * cell for cell, n in sides
        ]

    def standing(self, snapshot: Snapshot) -> str:
        return f"energy {snapshot.info['energy']:,}"

    def outcome(self, snapshot: Snapshot) -> str:
        if snapshot.terminated:
            return "Starved"
        return "Survived" if snapshot.info["is_success"] else "Out of steps"

    def player(self, snapshot: Snapshot) -> Point:
        y, x = divmod(snapshot.scalars["player"], self.game.width)
        return self.sea.centre(x, y)

    def draw_board(self, canvas: Canvas, snapshot: Snapshot, motion: Motion | None) -> None:
        self.sea.draw(canvas, self.game.kinds(snapshot.cells))
        place, span = self.player(snapshot), self.sea.rect.size
        if motion:  # the short way round the torus
            way = self.player(motion.after) - place
            place += Point(math.remainder(way.x, span[0]), math.remainder(way.y, span[1])) * motion.eased()
        water = canvas.within(self.sea.rect)
        for across, down in product((-span[0], 0, span[0]), (-span[1], 0, span[1])):
            copy = place + Point(across, down)
            water.box(around(copy, *self._window), WHITE, outline=1.5)
            self.sea.draw_player(water, copy)
        self.draw_census(canvas, snapshot, {PLAYER: "the player"})

    def draw_census(self, canvas: Canvas, snapshot: Snapshot, more: dict[int, str]) -> None:
        labels = {
            FISH: f"fish {snapshot.info['fish']:,}",
            SHARK: f"sharks {snapshot.info['sharks']:,}",
        } | more
        draw_legend(canvas, Rect(self.board.left, self.board.bottom - 24, self.board.w, 24), labels)
