"""The picture of a sea in which every shark is an agent."""

from pargym.envs.drawing import Canvas, Motion
from pargym.envs.game import Snapshot
from pargym.envs.wator.view import WaTorView


class ParallelWaTorView(WaTorView):
    aim = "Every shark is an agent. Each must eat, or starve"

    def standing(self, snapshot: Snapshot) -> str:
        return ""

    def draw_board(self, canvas: Canvas, snapshot: Snapshot, motion: Motion | None) -> None:
        self.sea.draw(canvas, self.game.kinds(snapshot.cells))
        self.draw_census(canvas, snapshot, {})
