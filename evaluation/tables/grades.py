"""Several policies' exact figures, a row for each."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pargym.errors import UsageError
from pargym.evaluation.reports.documents import NOTHING, Document, Section, number, percent, write_csv
from pargym.evaluation.tables.evaluation import Evaluation, grading_of
from pargym.evaluation.tables.table import Table
from pargym.files import atomic

_CSV_COLUMNS = (
    "policy",
    "return",
    "gap",
    "score",
    "overruled",
    "position",
    "played",
    "best",
    "loss",
    "error",
)
_LONGEST_POSITION = 24


class Grade(NamedTuple):
    """A policy's evaluation, or else the reason why it has none."""

    name: str
    found: Evaluation | None
    error: UsageError | None = None


def grade(table: Table, policy: str, gamma: float) -> Grade:
    """Whatever goes wrong in one student's file must not cost the others their grades."""
    try:
        return Grade(policy, table.evaluate(policy, gamma=gamma))
    except UsageError as error:
        return Grade(policy, None, error)
    except (Exception, SystemExit) as error:
        failure = UsageError(f"{policy} raised {type(error).__name__}: {error}")
        failure.__cause__ = error
        return Grade(policy, None, failure)


def document(grades: Sequence[Grade]) -> Document:
    gradings = [grading_of(each.found) for each in grades if each.found]
    heading, notes = "No policy could be graded", []
    if gradings:
        heading, notes = gradings[0].heading, list(gradings[0].references.notes)
        if (par := gradings[0].references.par.mean) is not None:
            notes.append(f"The gap is par's return, {number(par, 4)}, less the policy's.")
    if any(each.found and each.found.overruled for each in grades):
        notes.append(
            "Overruled is the share of moves in which the action masks changed the first choice. With "
            "masks=false after a comma, a policy plays without them."
        )
    for name, found, error in grades:
        if found is None:
            notes.append(f"Failed: {error}." if name in str(error) else f"{name} failed: {error}.")
        else:
            notes += [note if name in note else f"{name}: {note}" for note in grading_of(found).policy_notes]
    return Document(heading, [Section("", list(map(_cells, grades)))], notes)


def save_csv(path: Path, grades: Sequence[Grade]) -> None:
    with atomic(path) as partial:
        write_csv(partial, _CSV_COLUMNS, map(_csv_row, grades))


def _cells(graded: Grade) -> dict[str, str]:
    name, found, _ = graded
    headers = ("return", "gap", "score", "overruled", "costliest mistake")
    if found is None:
        return {"policy": name} | dict.fromkeys(headers, NOTHING) | {"return": "failed"}
    grading, mistake = grading_of(found), NOTHING
    if (costliest := grading.costliest(1)) is not None:
        mistake = "none"
    for each in costliest or ():
        cells = grading.cells(each, _LONGEST_POSITION)
        mistake = (
            cells["position"]
            if each.row is None
            else "{position}: played {played}, best {best}".format(**cells)
        )
    overruled = "some" if math.isnan(found.overruled or 0) else percent(found.overruled)
    figures = number(found.mean, 4), number(found.gap, 4), number(found.score, 3), overruled, mistake
    return {"policy": name} | dict(zip(headers, figures, strict=True))


def _csv_row(graded: Grade) -> list[Any]:
    name, found, error = graded
    row: dict[str, Any] = {"policy": name, "error": error and str(error)}
    if found:
        row |= {"return": found.mean, "gap": found.gap, "score": found.score, "overruled": found.overruled}
        for each in (grading := grading_of(found)).costliest(1) or ():
            row |= grading.cells(each) | {"loss": each.loss}
    return [_csv_cell(row.get(column), column) for column in _CSV_COLUMNS]


def _csv_cell(value: Any, column: str) -> Any:
    """A position or an action that is a plain number is written as one. A name always stays text."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if column in ("position", "played", "best"):
        return "" if value == NOTHING else int(value) if value.removeprefix("-").isdecimal() else value
    return value
