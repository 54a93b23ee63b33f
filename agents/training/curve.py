"""The learning curve: its points, and its three files."""

import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pargym.agents.storage.runs import CURVE, EVENTS, PLOT
from pargym.agents.training.curve_plot import plot_curve
from pargym.agents.training.points import Point, write_points
from pargym.errors import UsageError
from pargym.files import atomic

# The first three are Stable-Baselines3's, so that its runs and ours share a chart.
_TAGS = {
    "training_return": "rollout/ep_rew_mean",
    "mean": "eval/mean_reward",
    "success": "eval/success_rate",
    "score": "eval/score",
    "regret": "eval/regret",
}


class Curve:
    """Points, kept in a folder as CSV, as a picture and for TensorBoard.

    These files are only a log. One that cannot be written is named in a warning, and the work goes on.
    """

    def __init__(self, folder: Path, title: str, *, points: Sequence[Point] = (), step: int = 0) -> None:
        """`points` are those of earlier calls, which came as far as `step`."""
        self.folder, self.title, self.points = folder, title, list(points)
        self._failed: set[str] = set()
        self._events: Events | None = None
        with self._writing(EVENTS):
            self._events = Events(folder, step)

    def add(self, point: Point, metrics: Mapping[str, float] = {}) -> None:
        """Append a point, and give it to TensorBoard with the algorithm's own `metrics`."""
        self.points.append(point)
        if self._events and EVENTS not in self._failed:  # nothing can be read past half a record
            with self._writing(EVENTS):
                scalars = {tag: getattr(point, field) for field, tag in _TAGS.items()}
                self._events.log(point.step, {**metrics, **scalars})

    def write(self) -> None:
        """Write the CSV file."""
        with self._writing(CURVE), atomic(self.folder / CURVE) as partial:
            write_points(partial, self.points)

    def plot(self, baselines: Mapping[str, float], notes: Mapping[str, str] = {}) -> None:
        """Draw the picture. `notes` add to the legend, for "validation", "training" or a baseline."""
        figure = plot_curve(self.title, self.points, baselines, notes)
        with self._writing(PLOT), atomic(self.folder / PLOT) as partial:
            figure.savefig(partial, dpi=110)

    @contextmanager
    def _writing(self, name: str) -> Iterator[None]:
        try:
            yield
        except (OSError, UsageError) as error:
            if name not in self._failed:
                self._failed.add(name)
                cause = getattr(error, "strerror", None) or error
                advice = "close any program that has it open, or free some space"
                warnings.warn(
                    f"cannot update {self.folder / name} ({cause}), and going on without; {advice}",
                    stacklevel=1,
                )


class Events:
    """TensorBoard's log, where TensorBoard is installed.

    Its own writers need torch, or write from a thread, where a full disk would go unheard.
    """

    def __init__(self, folder: Path, steps: int) -> None:
        self._path = None
        if find_spec("tensorboard"):
            self._path = folder / EVENTS / f"events.out.tfevents.{time.time_ns()}.pargym"
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._append(file_version="brain.Event:2")
            self._append(step=steps + 1, session_log={"status": "START"})  # hides what a crash undid

    def log(self, steps: int, scalars: Mapping[str, float | None]) -> None:
        values = [{"tag": tag, "simple_value": value} for tag, value in scalars.items() if value is not None]
        self._append(step=steps, summary={"value": values})

    def _append(self, **fields: Any) -> None:
        if self._path is None:
            return
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter

        with self._path.open("ab") as file:
            RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())
