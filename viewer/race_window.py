"""A race in a window."""

from contextlib import closing

from pargym.envs.drawing import Window
from pargym.viewer.playhead import Playhead
from pargym.viewer.race import Race
from pargym.viewer.stage import Stage
from pargym.viewer.widgets import (
    FAREWELL,
    FPS,
    IDLE_FPS,
    QUIT_KEYS,
    ZOOM,
    end_label,
    pace_label,
    speed_after,
)

_KEYS = {
    "space": "pause",
    "→": "step",
    "←": "step back",
    "E": "explain",
    "M": "next mistake",
    "↑": "faster",
    "↓": "slower",
    "N": "next episode",
    "Q": "quit",
}
_REST = 0.7  # seconds on an episode's first position
_INTERVAL = 2  # and on its last
_NOTICEABLE = 0.3


def show(race: Race, episodes: int, step: int, explain: bool) -> None:
    keys = {key: job for key, job in _KEYS.items() if key != "M" or race.is_judged}
    with closing(Playhead(race, step, explain)) as playhead, closing(Window(race.game.id, ZOOM)) as window:
        _RaceWindow(playhead, episodes, keys).run(window)


def review(race: Race, window: Window) -> None:
    """Borrow a window to go through one episode's mistakes, from the first."""
    keys = {key: job for key, job in _KEYS.items() if key != "N"} | {"Q": "back"}
    with closing(Playhead(race, 0, True)) as playhead:
        playhead.seek_mistake(0)
        _RaceWindow(playhead, 1, keys, touched=True).run(window)


class _RaceWindow:
    """The keys, and the way from one episode to the next."""

    def __init__(
        self, playhead: Playhead, episodes: int, keys: dict[str, str], touched: bool = False
    ) -> None:
        self._playhead, self._episodes_left, self._keys = playhead, episodes - 1, keys
        self.is_over, self._touched = False, touched
        self._rest, self._still = _REST, 0.0

    def run(self, window: Window) -> None:
        playhead = self._playhead
        while not (window.dismissed or self.is_over):
            stage = Stage(playhead.scene, playhead.explain, self._keys)
            stage.draw(window.canvas(stage.size), playhead.scene, playhead.seconds, self.status)
            self.advance(window.present(IDLE_FPS if self.is_still else FPS))
            for key in window.inputs():
                self.press(key)

    @property
    def is_still(self) -> bool:
        return self._still > _NOTICEABLE

    @property
    def status(self) -> str:
        playhead = self._playhead
        if playhead.is_waiting and self.is_still:
            return "thinking…"
        if playhead.is_at_end and not self._episodes_left:
            return end_label(self._touched, self._still)
        return pace_label(playhead.paused, playhead.speed)

    def advance(self, elapsed: float) -> None:
        playhead = self._playhead
        was = playhead.scene, playhead.seconds
        self._rest -= 0 if playhead.is_waiting else elapsed
        playhead.advance(elapsed if self._rest < 0 else 0)
        moved = was[0] is not playhead.scene or was[1] != playhead.seconds
        self._still = 0 if moved else self._still + elapsed
        if playhead.is_at_end and not playhead.paused:
            if self._episodes_left and self._still > _INTERVAL / playhead.speed:
                self._next_episode()
            self.is_over = not self._episodes_left and not self._touched and self._still > FAREWELL

    def press(self, key: object) -> None:
        playhead, self._touched, self._rest = self._playhead, True, 0
        if key in QUIT_KEYS:
            self.is_over = True
        elif key == "space":
            playhead.pause(not playhead.paused)
        elif key == "right":
            playhead.step_forward()
        elif key == "left":
            playhead.step_back()
        elif key in ("up", "down"):
            playhead.set_speed(speed_after(key, playhead.speed))
        elif key == "e":
            playhead.set_explain(not playhead.explain)
        elif key == "m" and "M" in self._keys:
            playhead.seek_mistake()
        elif key == "n" and "N" in self._keys:
            self._next_episode()

    def _next_episode(self) -> None:
        self._episodes_left, self._rest, self._still = max(0, self._episodes_left - 1), _REST, 0
        self._playhead.begin(self._playhead.race.following())
