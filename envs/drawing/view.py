"""What every game's view shares: a card with the aim above the board, and the state of play below."""

import textwrap
from abc import ABC, abstractmethod
from functools import lru_cache
from typing import Any, Generic, NamedTuple, TypeVar

from pargym.envs.drawing.backend import Point, Rect
from pargym.envs.drawing.canvas import Canvas
from pargym.envs.drawing.colours import BAD, GOOD, INK, MUTED, PAPER, Colour
from pargym.envs.game import Game, Snapshot
from pargym.registry import loaded, registration
from pargym.types import Array

G = TypeVar("G", bound=Game)

WIDTH = 480
MARGIN = 20
BOARD_WIDTH = WIDTH - 2 * MARGIN
MIN_BOARD_HEIGHT = 340
_BAND = 42
_TEXT_COLUMNS = 32


class Motion(NamedTuple):
    """A legal or illegal action under way. `progress` goes from 0 to 1."""

    action: int
    after: Snapshot
    progress: float

    def eased(self, start: float = 0, end: float = 1) -> float:
        """How far a movement has come that gathers speed at `start` and comes to rest at `end`."""
        share = min(1, max(0, (self.progress - start) / (end - start)))
        return share * share * (3 - 2 * share)


class GameView(ABC, Generic[G]):
    """A game's picture. A subclass must give `draw_board`.

    Attributes:
        board: The rectangle to draw in, in units of layout. It is 440 wide.
        zoom: Pixels to a unit in a frame. A crowded board asks for more.
        seconds_a_move: How long the animation of a move takes.
        overlay: For `watch --explain`, `"module:name"` of a function `(view, policy, turns)` that gives the
            `Overlay` for the last of those turns, or None.
        controls: For `pargym play`, `"module:name"` of a subclass of `Controls`.
    """

    zoom = 1.0
    seconds_a_move = 0.4
    overlay: str | None = None
    controls: str | None = None

    def __init__(self, game: G, board_height: float = MIN_BOARD_HEIGHT) -> None:
        self.game = game
        self.board = Rect(MARGIN, _BAND, BOARD_WIDTH, max(board_height, MIN_BOARD_HEIGHT))
        self.size = Point(WIDTH, self.board.bottom + _BAND)

    @property
    def aim(self) -> str:
        """The line above the board."""
        return self.game.summary

    @abstractmethod
    def draw_board(self, canvas: Canvas, snapshot: Snapshot, motion: Motion | None) -> None:
        """Draw the position within `self.board`, or with a motion, the way from it to the next."""

    def standing(self, snapshot: Snapshot) -> str:
        """The game's own figures, for the foot of the card."""
        return ""

    def outcome(self, snapshot: Snapshot) -> str:
        """How an episode ended, in a word or two."""
        if snapshot.info["is_success"]:
            return "Solved"
        return "Game over" if snapshot.terminated else "Out of steps"

    def draw(self, canvas: Canvas, snapshot: Snapshot, motion: Motion | None = None) -> None:
        canvas.box(Rect((0, 0), self.size), PAPER, 10)
        canvas.text(self.aim, (WIDTH / 2, _BAND / 2), 14, MUTED, width=BOARD_WIDTH)
        self.draw_board(canvas, snapshot, motion)
        y = self.size.y - _BAND / 2
        remark, colour = self._remark(snapshot, motion)
        taken = canvas.text(remark, (self.board.right, y), 15, colour, anchor="midright", bold=True)
        figures = " · ".join(filter(None, (f"step {snapshot.steps:,}", self.standing(snapshot))))
        canvas.text(figures, (MARGIN, y), 15, INK, anchor="midleft", width=taken.left - MARGIN - 10)

    def _remark(self, snapshot: Snapshot, motion: Motion | None) -> tuple[str, Colour]:
        if snapshot.terminated or snapshot.truncated:
            return self.outcome(snapshot), GOOD if snapshot.info["is_success"] else BAD
        if motion and motion.after.info["illegal"]:
            return f"Illegal: {self.game.action_names[motion.action]}", BAD
        return "", INK


class TextView(GameView[Game]):
    """The picture of a game that has no view: its text, a letter to a column."""

    def draw_board(self, canvas: Canvas, snapshot: Snapshot, motion: Motion | None) -> None:
        text = self.game.text(snapshot)
        lines = text.splitlines() if "\n" in text else textwrap.wrap(text, _TEXT_COLUMNS)
        columns = max(map(len, lines), default=1) or 1
        size = min(40, self.board.w / (0.7 * columns), self.board.h / (1.3 * max(len(lines), 1)))
        for row, line in enumerate(lines):
            for column, letter in enumerate(line):
                offset = Point(0.7 * (column - (columns - 1) / 2), 1.3 * (row - (len(lines) - 1) / 2))
                canvas.text(letter, self.board.center + offset * size, size)


def view_of(game: Game, view: str | None = None) -> GameView[Any]:
    """The game's registered view, unless `view` names another."""
    return _made(loaded(view) or registration(game.id).part("view") or TextView, game)


@lru_cache(maxsize=16)
def _made(view: type[GameView[Any]], game: Game) -> GameView[Any]:
    return view(game)


def frame(snapshot: Snapshot, view_name: str | None = None) -> Array:
    """The position as (height, width, 3) bytes, of a size that the game's options fix."""
    view = view_of(snapshot.game, view_name)
    canvas = Canvas.blank(view.size, view.zoom)
    view.draw(canvas, snapshot)
    return canvas.pixels()
