"""A point of a learning curve, and the CSV file of them."""

import csv
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pargym.agents.storage.runs import CURVE, Run
from pargym.rollouts.scale import Scale

UNREAD_CURVE = "curve-unread.csv"

# The CSV file's column for each field. A run of format 1 has the first five.
_COLUMNS = {
    "step": "steps",
    "seconds": "seconds",
    "training_return": "training_return",
    "mean": "validation_return",
    "success": "validation_success",
    "score": "validation_score",
    "regret": "validation_regret",
}


class Point(NamedTuple):
    """How a policy did on the validation seeds, at one moment of its training. What is unknown is None.

    Attributes:
        step: The env steps trained so far.
        mean: The mean return.
        score: That mean on the scale where `random` is 0 and par is 1.
        success: The share of the episodes that ended in success.
        regret: The mean over the episodes of what their moves lost, where the game has an exact solver.
        seconds: The time spent learning so far.
        training_return: The mean return of recent training episodes, in which the policy explores.
    """

    step: int
    mean: float | None = None
    score: float | None = None
    success: float | None = None
    regret: float | None = None
    seconds: float = 0.0
    training_return: float | None = None


def with_score(point: Point, baselines: Mapping[str, float]) -> Point:
    """The point, with the score that the means of `random` and par give it."""
    scale = Scale.of(baselines)
    return point._replace(score=scale.score(point.mean) if scale and point.mean is not None else None)


def write_points(path: Path, points: Sequence[Point]) -> None:
    """Write a CSV file with a row for each point."""
    rows = ([getattr(point, field) for field in _COLUMNS] for point in points)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([_COLUMNS.values(), *rows])


def read_curve(folder: Path, run: Run) -> list[Point]:
    """A run's points up to its last checkpoint, from that checkpoint's own copy.

    A run of format 1 has only the file that users open. If that cannot be read it is set aside.
    """
    if run.last and CURVE in run.last.files:
        return _read_points(folder / run.last.path / CURVE)
    if not run.last or not (folder / CURVE).is_file():
        return []
    try:
        return [
            point for point in _read_points(folder / CURVE) if point.step <= run.steps
        ]  # a crash leaves more
    except (ValueError, csv.Error) as error:
        (folder / UNREAD_CURVE).write_bytes((folder / CURVE).read_bytes())
        warnings.warn(
            f"cannot read {folder / CURVE} ({error}), so the curve starts again at step {run.steps:,}; "
            f"the file is kept as {UNREAD_CURVE}",
            stacklevel=1,
        )
        return []


def _read_points(path: Path) -> list[Point]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        rows = list(reader := csv.DictReader(file))
        if "steps" not in (reader.fieldnames or ()):
            raise ValueError("it has no column named steps")
    cells: list[Any] = [
        {key: float(row[name]) for key, name in _COLUMNS.items() if row.get(name)} for row in rows
    ]
    points = [Point(**each | {"step": int(each["step"])}) for each in cells if "step" in each]
    return sorted(points, key=lambda point: point.step)
