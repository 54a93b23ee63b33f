"""Hanoi's picture: numbered disks on lettered pegs."""

from pargym.envs.drawing import Canvas, GameView, Motion, Point, Rect, around
from pargym.envs.drawing.colours import GOOD, INK, MUTED, legible_on, ramp
from pargym.envs.game import Snapshot
from pargym.envs.hanoi.game import PEG_NAMES, Hanoi

_WOOD = (190, 164, 130)
_BASE = (122, 96, 70)
_DISKS = ((250, 204, 80), (240, 134, 62), (218, 68, 92), (140, 74, 164), (52, 104, 190), (30, 150, 150))


class HanoiView(GameView[Hanoi]):
    overlay = "pargym.viewer.games.hanoi:overlay"
    controls = "pargym.viewer.games.hanoi:HanoiControls"
    seconds_a_move = 0.6

    def __init__(self, game: Hanoi) -> None:
        super().__init__(game)
        self.zoom = 1.5 if game.disks > 12 else 1
        self.pitch = self.board.w / game.pegs
        self.floor = self.board.bottom - 60
        self._thickness = min(self.pitch / 4.2, 228 / game.disks)
        self.peg_top = self.floor - max(190, game.disks * self._thickness + 14)

    @property
    def aim(self) -> str:
        return f"Move every disk to peg {PEG_NAMES[self.game.pegs - 1]}, never onto a smaller one"

    def standing(self, snapshot: Snapshot) -> str:
        return f"{(snapshot.cells == self.game.pegs - 1).sum()} of {self.game.disks} on the goal"

    def peg_x(self, peg: int) -> float:
        return self.board.left + (peg + 0.5) * self.pitch

    def top_disk(self, snapshot: Snapshot, peg: int) -> Rect | None:
        """Where the peg's top disk is drawn, if it has one."""
        stack = self.game.stacks(snapshot.cells)[peg]
        return self._outline(stack[-1], self._places(snapshot)[stack[-1]]) if stack else None

    def draw_board(self, canvas: Canvas, snapshot: Snapshot, motion: Motion | None) -> None:
        for peg in range(self.game.pegs):
            x, is_goal = self.peg_x(peg), peg == self.game.pegs - 1
            canvas.box(Rect(x - 4, self.peg_top, 8, self.floor - self.peg_top + 6), _WOOD, 4)
            canvas.text(PEG_NAMES[peg], (x, self.floor + 30), 20, GOOD if is_goal else INK, bold=True)
            if is_goal:
                canvas.text("goal", (x, self.floor + 50), 13, MUTED)
        canvas.box(Rect(self.board.left, self.floor, self.board.w, 14), _BASE, 5)

        places = self._places(snapshot)
        if motion:
            for disk, end in self._places(motion.after).items():
                if end != places[disk]:
                    places[disk] = self._in_flight(places[disk], end, motion)
        for disk, place in places.items():
            colour = ramp(_DISKS, disk / max(self.game.disks - 1, 5))
            canvas.box(self._outline(disk, place), colour, 0.4 * self._thickness)
            canvas.text(str(disk + 1), place, min(16, 0.8 * self._thickness), legible_on(colour), bold=True)

    def _places(self, snapshot: Snapshot) -> dict[int, Point]:
        return {
            disk: Point(self.peg_x(peg), self.floor - (level + 0.5) * self._thickness)
            for peg, stack in enumerate(self.game.stacks(snapshot.cells))
            for level, disk in enumerate(stack)
        }

    def _outline(self, disk: int, place: Point) -> Rect:
        widest = self.pitch - 8
        narrowest = max(24, widest / 3) if self.game.disks < 10 else 22
        share = (disk + 1) / self.game.disks if self.game.disks < 3 else disk / (self.game.disks - 1)
        return around(place, narrowest + (widest - narrowest) * share, self._thickness - 1)

    def _in_flight(self, start: Point, end: Point, motion: Motion) -> Point:
        """Up clear of the pegs, across, and down."""
        clear = self.peg_top - self._thickness / 2 - 4
        y = start.y + (clear - start.y) * motion.eased(0, 0.33) + (end.y - clear) * motion.eased(0.67, 1)
        return Point(start.x + (end.x - start.x) * motion.eased(0.28, 0.72), y)
