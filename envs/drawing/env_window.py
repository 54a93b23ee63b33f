"""The window of the `human` render mode."""

from collections.abc import Sequence

from pargym.envs.drawing.layout import Grid
from pargym.envs.drawing.view import view_of
from pargym.envs.drawing.window import Window
from pargym.envs.game import Snapshot


class EnvWindow:
    """Shows envs side by side. It leaves key presses in pygame's queue, for the user's own loop."""

    def __init__(self, title: str, fps: float, view: str | None) -> None:
        self._window, self._fps, self._view = Window(title), fps, view

    def show(self, snapshots: Sequence[Snapshot]) -> None:
        if self._window.dismissed:  # the program goes on unseen, and at full speed
            self.close()
            return
        view = view_of(snapshots[0].game, self._view)
        grid = Grid(len(snapshots), view.size)
        canvas = self._window.canvas(grid.size)
        for index, snapshot in enumerate(snapshots):
            view.draw(canvas.at(grid.corner(index)), snapshot)
        self._window.present(self._fps)

    def close(self) -> None:
        self._window.close()
