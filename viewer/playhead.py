"""Where in a race a window stands, and how that moves with time and keys."""

import threading
from functools import partial

from pargym.viewer.race import Race, Scene
from pargym.viewer.widgets import FPS
from pargym.viewer.worker import Worker

_CATCH_UP = 4  # how much faster steps go while more are waiting


class Playhead:
    """It never waits: the worker plays ahead, and until it is done the last scene stays."""

    def __init__(self, race: Race, step: int, explain: bool) -> None:
        self.explain, self.speed, self.paused = explain, 1.0, False
        self._worker, self._unwanted = Worker(), threading.Event()
        self.begin(race, step)

    def begin(self, race: Race, step: int = 0) -> None:
        self.race, self.scene, self.seconds = race, race.opening, 0.0
        self._seek(step)

    @property
    def is_waiting(self) -> bool:
        return self._seeking or (self.seconds >= self.scene.seconds and not self.scene.is_last)

    @property
    def is_at_end(self) -> bool:
        return self.scene.is_last and not self._seeking

    def advance(self, elapsed: float) -> None:
        if not (self.is_waiting or self.is_at_end):
            self._play(elapsed)
        if self.is_waiting and self._coming.done():
            self._enter(self._coming.result())

    def pause(self, paused: bool) -> None:
        self.paused, self._steps_owed = paused, 0
        self._look_ahead()

    def set_speed(self, speed: float) -> None:
        self.speed = speed
        self._look_ahead()

    def set_explain(self, explain: bool) -> None:
        self.explain = explain
        self._seek(self._asked if self._seeking else self.scene.step)

    def step_forward(self) -> None:
        """Play on to the next beat of the thinking, or through the move."""
        if not self.paused:
            self.pause(True)
        self._steps_owed += 1

    def step_back(self) -> None:
        self.pause(True)
        if self.seconds > 0 and not self._seeking:
            self.seconds = max(stop for stop in self.scene.stops if stop < self.seconds)
        elif (step := self._asked if self._seeking else self.scene.step) > 0:
            self._seek(step - 1, to_last_beat=True)

    def seek_mistake(self, first: int | None = None) -> None:
        """Pause at the next mistake, or at the first one from step `first` on."""
        if first is None:
            first = self._asked if self._seeking else self.scene.step + 1
        self.explain = self.paused = True
        self._seek(first, to_mistake=True)

    def close(self) -> None:
        self._unwanted.set()
        self._worker.close()

    def _play(self, elapsed: float) -> None:
        if not self.paused:
            self.seconds = min(self.seconds + elapsed * self.speed, self.scene.seconds)
        elif self._steps_owed:
            stop = next((stop for stop in self.scene.stops if stop > self.seconds), self.scene.seconds)
            self.seconds = min(
                self.seconds + elapsed * self.speed * _CATCH_UP ** (self._steps_owed > 1), stop
            )
            self._steps_owed -= self.seconds == stop

    def _seek(self, step: int, to_last_beat: bool = False, to_mistake: bool = False) -> None:
        self._seeking, self._to_last_beat, self._steps_owed = True, to_last_beat, 0
        self._ask(step, to_mistake)

    def _enter(self, scene: Scene) -> None:
        self.scene = scene
        self.seconds = self.scene.stops[-1] if self._to_last_beat else 0.0
        self._seeking = self._to_last_beat = False
        self._look_ahead()

    def _look_ahead(self) -> None:
        """Ask for the next scene: several steps on, if more than one passes in a frame."""
        if not self._seeking:
            stride = 1 if self.paused else max(1, round(self.speed / FPS / self.scene.seconds))
            self._ask(self.scene.step + stride)

    def _ask(self, step: int, to_mistake: bool = False) -> None:
        self._unwanted.set()
        self._asked, self._unwanted = step, threading.Event()
        find = self.race.next_mistake if to_mistake else partial(self.race.scene, explain=self.explain)
        self._coming = self._worker.submit(partial(find, step, stopped=self._unwanted.is_set))
