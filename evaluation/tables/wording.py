"""A table's positions and chances, as its reports write them."""

from typing import Any

import numpy as np

from pargym.evaluation.reports.documents import percent
from pargym.tabular.model import Model

_LONGEST_POSITION = 80


def position_text(model: Model, row: int, longest: int = _LONGEST_POSITION) -> str:
    """The row's observation, or its number where that would be too long."""
    text = str(_plain(model.observations[model.rows.shown[row]]))
    return text if len(text) <= longest else f"row {row}"


def chance_text(chance: float) -> str:
    """It tells a rare event from one that never happens."""
    if 0 < chance < 0.001:
        return f"1 in {count_text(1 / chance)}"
    return percent(round(chance, 9))


def count_text(count: float) -> str:
    """With two significant digits."""
    return f"{float(f'{count:.2g}'):,.0f}" if count < 1e9 else f"{count:.1e}"


def _plain(observation: Any) -> Any:
    """Without NumPy's types, whose names would fill the column."""
    if isinstance(observation, dict):
        return {key: _plain(part) for key, part in observation.items()}
    if isinstance(observation, np.ndarray | np.generic):
        is_float = observation.dtype.kind == "f"
        return (observation.astype(np.float64).round(6) if is_float else observation).tolist()
    return tuple(map(_plain, observation)) if isinstance(observation, tuple) else observation
