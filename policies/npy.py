"""A policy from a `.npy` file. Nothing in the file is run."""

from pathlib import Path
from typing import Any

import numpy as np

from pargym.errors import UsageError, one_of
from pargym.policies.greedy import Greedy, greedy
from pargym.policies.tabular import ActionTable, ProbabilityTable
from pargym.records import blaming
from pargym.types import Array

KINDS = ("actions", "values", "probabilities")

_ROUNDED = 0.015  # how far from 1 the sum of probabilities may be that were saved with two digits


def read_npy(path: str, kind: Any, width: int | None) -> Greedy | ActionTable | ProbabilityTable:
    """`kind` is what followed `as=`, if anything did, and `width` the number of actions if that is known."""
    array = _array_in(path)
    if kind is not None:
        one_of("as", kind, KINDS)
    elif array.dtype.kind != "f":
        kind = "actions"
    elif array.ndim > 1 and any(_could_be_probabilities(array, each) for each in {array.shape[-1], width}):
        raise UsageError(
            f"each row of {path} sums to 1, so it may hold action values or probabilities; say which, with "
            f"{path},as=values or {path},as=probabilities"
        )
    if kind == "actions":
        is_whole = array.dtype.kind == "f" and np.isfinite(array).all() and not (array % 1).any()
        return ActionTable(array.astype(np.int64) if is_whole else array)
    if array.ndim < 2:
        raise UsageError(
            f"{path} has the shape {array.shape}, and so no number for each action; if it holds actions, "
            f"give {path},as=actions"
        )
    return ProbabilityTable(array.astype(float)) if kind == "probabilities" else greedy(array)


def _array_in(path: str) -> Array:
    try:
        file = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    with file, blaming(path, "an array that np.save wrote", (Exception,)):
        try:
            array = np.lib.format.read_array(file, allow_pickle=False)
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise
            array = np.array(None)
    if array.dtype.kind not in "biuf":
        raise UsageError(
            f"{path} holds no array of numbers; a dict or any other pickled object could run code, so save "
            "an array, or load the file in Python"
        )
    return array


def _could_be_probabilities(array: Array, width: int | None) -> bool:
    """One-hot rows mean the same either way. Rows of 0 or NaN are those of positions with no move."""
    if not width or array.size % width:
        return False
    rows = np.nan_to_num(array.reshape(-1, width).astype(float), posinf=2, neginf=-1)
    rows = rows[rows.any(axis=1)]
    are_chances = (rows >= 0).all() and (abs(rows.sum(axis=1) - 1) <= _ROUNDED).all()
    return bool(are_chances and (np.count_nonzero(rows, axis=1) > 1).any())
