"""How keys and the mouse become a game's actions."""

from typing import Any, Generic, TypeVar

from pargym.envs.drawing import Canvas, Drag, GameView, Point
from pargym.envs.drawing.colours import NOTICE
from pargym.envs.game import DIRECTIONS, Snapshot
from pargym.registry import loaded

V = TypeVar("V", bound=GameView[Any])

_HEADINGS = dict(zip(DIRECTIONS, (Point(0, -1), Point(1, 0), Point(0, 1), Point(-1, 0)), strict=True))
_LETTERS = dict(zip("wdsa", DIRECTIONS, strict=True))
_SWIPE = 25  # a shorter drag is a click


class Controls(Generic[V]):
    """Arrows for the directions, and space or the digits for other actions.

    The mouse swipes, or clicks to one side of the `anchor`; a click on it is the space bar.
    """

    reach = 120.0  # the length of a hint's arrow

    def __init__(self, view: V) -> None:
        self.view, self.names = view, view.game.action_names
        others = [name for name in self.names if name not in DIRECTIONS]
        caps = ["space"] if len(others) == 1 else list("1234567890")
        self._others = dict(zip(caps, others, strict=False))

    @property
    def keys(self) -> dict[str, str]:
        """What to list at the foot of the window."""
        return ({"arrows": "move"} if DIRECTIONS[0] in self.names else {}) | self._others

    def anchor(self, snapshot: Snapshot) -> Point:
        return Point(self.view.board.center)

    def on_key(self, key: str, snapshot: Snapshot) -> int | None:
        name = self._others.get(key) or _LETTERS.get(key, key)
        return self.names.index(name) if name in self.names else None

    def on_drag(self, drag: Drag, snapshot: Snapshot) -> int | None:
        if not self.view.board.collidepoint(drag.start):
            return None
        way = drag.end - drag.start
        if way.length() < _SWIPE:
            way = drag.end - self.anchor(snapshot)
            if way.length() < 0.4 * self.reach:
                return self.on_key("space", snapshot)
        return self.on_key(max(DIRECTIONS, key=lambda name: way.dot(_HEADINGS[name])), snapshot)

    def draw(self, canvas: Canvas, snapshot: Snapshot, hint: int | None) -> None:
        """Draw the hint, and any half-made move, over the view."""
        if hint is None:
            return
        anchor = self.anchor(snapshot)
        if heading := _HEADINGS.get(self.names[hint]):
            ends = [anchor + heading * share * self.reach for share in (0.5, 1.05)]
            canvas.arrow(ends, NOTICE, max(3.5, self.reach / 11))
        else:
            canvas.disc(anchor, 0.5 * self.reach, NOTICE, 3)


def controls_for(view: GameView[Any]) -> Controls[Any]:
    return (loaded(view.controls) or Controls)(view)
