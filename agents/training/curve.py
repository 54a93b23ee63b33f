"""The learning curve, as CSV, as a picture and for TensorBoard."""

import csv
import importlib.util
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pargym.agents.storage.runs import CURVE, EVENTS, PLOT, Run, reading
from pargym.files import atomic


class Point(NamedTuple):
    steps: int
    seconds: float
    training_return: float | None  # of recent episodes, exploring
    validation_return: float | None
    validation_success: float | None


def read_curve(folder: Path, run: Run) -> list[Point]:
    """The points up to the last checkpoint. A crash may have left later ones."""
    if not (folder / CURVE).exists():
        return []
    with reading(folder, f"has a damaged {CURVE}"):
        _, *rows = csv.reader((folder / CURVE).read_text().splitlines())
        points = [
            Point(int(steps), float(seconds), *(float(cell) if cell else None for cell in returns))
            for steps, seconds, *returns in rows
        ]
    return [point for point in points if point.steps <= run.steps]


def write_curve(folder: Path, points: Sequence[Point]) -> None:
    with atomic(folder / CURVE) as partial, partial.open("w", newline="") as file:
        csv.writer(file).writerows([Point._fields, *points])


def plot_curve(folder: Path, run: Run, points: Sequence[Point]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.add_subplot(title=f"{run.env}, {run.algo}, seed {run.seed}")
    draw_curve(axes, points, "training_return", label="training", alpha=0.35, color="C0")
    draw_curve(axes, points, "validation_return", label="validation", marker="o", markersize=4, color="C0")
    draw_baselines(axes, run.baselines)
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    with atomic(folder / PLOT) as partial:
        figure.savefig(partial, dpi=110)


def draw_curve(axes: Any, points: Sequence[Point], column: str, **style: Any) -> None:
    from matplotlib.ticker import EngFormatter

    known = [point for point in points if getattr(point, column) is not None]
    axes.plot([point.steps for point in known], [getattr(point, column) for point in known], **style)
    axes.set(xlabel="steps", ylabel="mean return")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)


def draw_baselines(axes: Any, baselines: Mapping[str, float]) -> None:
    for name, value in baselines.items():
        color, dashes = ("0.5", ":") if name == "random" else ("0.1", "--")
        axes.axhline(value, label=name, color=color, linestyle=dashes, linewidth=1.2, zorder=1)


class Events:
    """TensorBoard's log, where TensorBoard is installed.

    Its own writers need torch, or write from a thread, where a full disk would go unheard.
    """

    def __init__(self, folder: Path, steps: int) -> None:
        self._path = None
        if importlib.util.find_spec("tensorboard"):
            self._path = folder / EVENTS / f"events.out.tfevents.{time.time_ns()}.pargym"
            self._path.parent.mkdir(exist_ok=True)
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
