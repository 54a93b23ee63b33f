"""BricRobo's picture: lettered circles joined by lines, square blocks, and the rover."""

from functools import lru_cache
from itertools import pairwise

from pargym.envs.bricrobo.game import BLOCK_NAMES, LETTERS, BricRobo
from pargym.envs.bricrobo.rules import BLACK, LOAD, NONE, NOWHERE, ROVER
from pargym.envs.drawing import Canvas, GameView, Motion, Point, around
from pargym.envs.drawing.colours import FAINT, GOOD, INK, MUTED, PAPER, WHITE, legible_on, mix
from pargym.envs.drawing.view import BOARD_WIDTH
from pargym.envs.game import Snapshot

_COLOURS = (PAPER, (220, 62, 58), (40, 156, 88), (48, 112, 214), (244, 190, 30), (24, 26, 30))
_CHASSIS = (226, 230, 236)
_CROSS = ((-1, -0.7), (-0.7, -1), (0, -0.3), (0.7, -1), (1, -0.7), (0.3, 0))
_CROSS_SHAPE = (*_CROSS, *((-x, -y) for x, y in _CROSS))


class BricRoboView(GameView[BricRobo]):
    overlay = "pargym.viewer.games.bricrobo:overlay"
    controls = "pargym.viewer.games.bricrobo:BricRoboControls"
    aim = "Carry each block to a circle of its colour, then drive to the goal"

    def __init__(self, game: BricRobo) -> None:
        self.pitch = min(BOARD_WIDTH / (game.cols + 2.1), BOARD_WIDTH / game.rows)
        super().__init__(game, self.pitch * game.rows)
        self.zoom = 1.5 if max(game.rows, game.cols) > 5 else 1
        self._first = self.board.center - Point(game.cols - 0.9, game.rows - 1) * self.pitch / 2
        self._rail_x = self._first.x + (game.cols - 0.4) * self.pitch

    def standing(self, snapshot: Snapshot) -> str:
        load = f" · carrying {BLOCK_NAMES[snapshot.cells[LOAD]]}" if snapshot.cells[LOAD] != NONE else ""
        return f"{self.game.delivered(snapshot.cells)} of {self.game.blocks} delivered{load}"

    def centre(self, node: int) -> Point:
        game = self.game
        if node == game.start:
            return self._first + Point(-1, game.entry_row) * self.pitch
        if node == game.goal:
            return self._first + Point(game.cols + 0.1, (game.rows - 1) / 2) * self.pitch
        return self._first + Point(node % game.cols, node // game.cols) * self.pitch

    def track(self, node: int, neighbour: int) -> list[Point]:
        """The line between two nodes. Those to the goal bend to join one rail."""
        start, end = self.centre(node), self.centre(neighbour)
        if neighbour == self.game.goal:
            return [start, Point(self._rail_x, start.y), Point(self._rail_x, end.y), end]
        return [start, end]

    def draw_board(self, canvas: Canvas, snapshot: Snapshot, motion: Motion | None) -> None:
        goal_is_open = self.game.delivered(snapshot.cells) == self.game.blocks
        canvas.paste(_field(self, canvas.scale, goal_is_open), self.board)
        rover = int(snapshot.cells[ROVER])
        place = self.centre(rover)
        if motion:
            place = _along(self.track(rover, int(motion.after.cells[ROVER])), motion.eased())
        self._draw_rover(canvas, place)
        for circle, block in enumerate(snapshot.cells[: self.game.circles].tolist()):
            if block != NONE:
                lift = motion.eased(0.6) if motion and motion.after.cells[circle] == NONE else 0
                centre = self.centre(circle)
                aside = max(0, 1 - place.distance_to(centre) / (0.6 * self.pitch)) if circle == rover else 0
                self._draw_block(canvas, block, centre, lift, aside)
        if snapshot.cells[LOAD] != NONE:
            lift = 1 - motion.eased() if motion and motion.after.cells[LOAD] == NONE else 1
            self._draw_block(canvas, int(snapshot.cells[LOAD]), place, lift, 1 - lift)

    def draw_field(self, canvas: Canvas, goal_is_open: bool) -> None:
        game, pitch, config = self.game, self.pitch, self.game.config[0]
        for node, neighbours in enumerate(config["links"][: game.goal].tolist()):
            for neighbour in neighbours:
                if neighbour != NOWHERE and neighbour > node:
                    canvas.line(self.track(node, neighbour), FAINT, 0.06 * pitch)
        for circle, kind in enumerate(config["colour"][: game.circles].tolist()):
            centre, colour = self.centre(circle), _COLOURS[kind]
            canvas.disc(centre, 0.34 * pitch, mix(colour, WHITE, 0.8))
            canvas.disc(centre, 0.34 * pitch, colour, 0.04 * pitch)
            canvas.text(LETTERS[kind].lower(), centre, 0.26 * pitch, mix(colour, INK, 0.3))
        for node, name, colour in (
            (game.start, "start", FAINT),
            (game.goal, "goal", GOOD if goal_is_open else FAINT),
        ):
            canvas.box(around(self.centre(node), 0.72 * pitch, 0.5 * pitch), colour, 0.1 * pitch)
            canvas.text(name, self.centre(node), 0.21 * pitch, legible_on(colour), bold=True)

    def _draw_rover(self, canvas: Canvas, place: Point) -> None:
        pitch = self.pitch
        for corner in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
            wheel = place + Point(corner[0] * 0.17, corner[1] * 0.26) * pitch
            canvas.box(around(wheel, 0.22 * pitch, 0.14 * pitch), INK, 0.04 * pitch)
        body = around(place, 0.64 * pitch, 0.5 * pitch)
        canvas.box(body, _CHASSIS, 0.12 * pitch)
        canvas.box(body, INK, 0.12 * pitch, 0.03 * pitch)
        for side in (-1, 1):
            canvas.disc(place + Point(side * 0.11, -0.02) * pitch, 0.055 * pitch, INK)
        canvas.box(around(place + Point(0, 0.12 * pitch), 0.2 * pitch, 0.035 * pitch), MUTED)

    def _draw_block(self, canvas: Canvas, block: int, ground: Point, lift: float, aside: float) -> None:
        """From the circle's middle, `lift` 1 is over the rover's head, and `aside` 1 is down by its wheel."""
        side, colour = (0.44 - 0.1 * lift - 0.12 * aside) * self.pitch, _COLOURS[block]
        centre = ground + (Point(0, -0.3) * lift + Point(0.32, 0.3) * aside) * self.pitch
        canvas.box(around(centre, side), mix(colour, INK, 0.45), 0.16 * side)
        canvas.box(around(centre, 0.86 * side), colour, 0.1 * side)
        if block == BLACK:
            canvas.stamp(_CROSS_SHAPE, [centre], 0.5 * side, WHITE)
        else:
            canvas.text(LETTERS[block], centre, 0.62 * side, legible_on(colour), bold=True)


@lru_cache(maxsize=4)
def _field(view: BricRoboView, scale: float, goal_is_open: bool) -> Canvas:
    """The part of the picture that never moves, and that takes the longest to draw."""
    canvas = Canvas.blank(view.size, scale)
    canvas.box(view.board, PAPER)
    view.draw_field(canvas, goal_is_open)
    return canvas


def _along(points: list[Point], share: float) -> Point:
    """The point that lies `share` of the way along a bent line."""
    legs = [start.distance_to(end) for start, end in pairwise(points)]
    place, left = points[0], share * sum(legs)
    for corner, leg in zip(points[1:], legs, strict=True):
        place, left = place.move_towards(corner, max(0, left)), left - leg
    return place
