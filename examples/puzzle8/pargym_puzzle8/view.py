"""The picture: numbered tiles, green where they belong."""

from pargym.authoring import Canvas, GameView, Motion, Point, Rect, Snapshot
from pargym_puzzle8.game import Puzzle8

TRAY, BLUE, GREEN, WHITE = (214, 209, 197), (37, 99, 190), (24, 128, 88), (255, 255, 255)


class View(GameView[Puzzle8]):
    def centre(self, snapshot: Snapshot, tile: int) -> Point:
        row, column = divmod(snapshot.cells.tolist().index(tile), 3)
        return Point(self.board.center) + 106 * Point(column - 1, row - 1)

    def draw_board(self, canvas: Canvas, snapshot: Snapshot, motion: Motion | None) -> None:
        canvas.box(Rect(0, 0, 328, 328).move_to(center=self.board.center), TRAY, radius=14)
        for tile in range(1, 9):
            centre = self.centre(snapshot, tile)
            if motion:
                centre = centre.lerp(self.centre(motion.after, tile), motion.eased())
            colour = GREEN if snapshot.cells[tile - 1] == tile else BLUE
            canvas.box(Rect(0, 0, 98, 98).move_to(center=centre), colour, radius=9)
            canvas.text(str(tile), centre, 44, WHITE, bold=True)
