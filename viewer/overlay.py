"""What a game may add to a watched lane: a picture of its solver's reasoning."""

from abc import ABC, abstractmethod

from pargym.envs.drawing import Canvas, Rect


class Overlay(ABC):
    """The reasoning behind one move. It unfolds in `beats`; at beat number `beats` the move is under way."""

    title: str
    beats = 0
    seconds_a_beat = 0.5

    @abstractmethod
    def draw_panel(self, canvas: Canvas, room: Rect, beat: int) -> None: ...

    def draw_board(self, canvas: Canvas, beat: int) -> None:  # noqa: B027  (not every overlay does)
        """Draw over the game's view."""
