"""A comparison as files."""

import csv
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from pargym.envs.lookup import make_game
from pargym.errors import NewerFormatError, UsageError, check_format
from pargym.evaluation.comparing.results import EPISODE_FIELDS, Mistake, PolicyResult, Results
from pargym.files import PLOT_SUFFIXES, PathLike, atomic, target
from pargym.registry import UnknownGameError

FORMAT = 1

_HEADER = ("version", "env", "env_kwargs", "seeds", "par", "notes")
_CSV_COLUMNS = (
    "policy",
    "run",
    "seed",
    "return",
    "length",
    "success",
    "truncated",
    "illegal_moves",
    "regret",
)

# What a spreadsheet would take for a formula, a number, a date or a truth value.
_NOT_PLAIN_TEXT = re.compile(r"\s*(?:[=+\-@].*|[\d.][\d.,:/%eE+\- ]*|true|false)", re.IGNORECASE | re.DOTALL)


def save(comparison: Results, path: PathLike) -> None:
    writers: dict[str, Callable[[Results, Path], None]] = {".json": _write_json, ".csv": _write_csv}
    path = target(path, (*writers, *PLOT_SUFFIXES))
    with atomic(path) as partial:
        writers.get(path.suffix.lower(), _write_plot)(comparison, partial)


def read_json(path: PathLike) -> dict[str, Any]:
    """The fields of a `Comparison`."""
    try:
        stored = json.loads(Path(path).read_bytes())
        check_format(path, stored["format"], FORMAT)
        make_game(stored["env"], stored["env_kwargs"])
        policies = [_read_policy(policy, len(stored["seeds"])) for policy in stored["policies"]]
        return {key: stored[key] for key in _HEADER} | {"policies": policies}
    except (NewerFormatError, UnknownGameError):
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise UsageError(
            f"{path} is damaged, or not a saved comparison: {type(error).__name__}: {error}"
        ) from error


def _read_policy(stored: dict[str, Any], episodes: int) -> PolicyResult:
    fields = dict(stored)
    for name, kind in EPISODE_FIELDS.items():
        if name != "regrets" or stored[name] is not None:
            fields[name] = np.array(stored[name], kind)
            if fields[name].shape[-1:] != (episodes,):
                raise ValueError(f"{name} has not one entry for each seed")
    fields["interval"] = stored["interval"] and tuple(stored["interval"])
    fields["mistakes"] = stored["mistakes"] and [Mistake(**mistake) for mistake in stored["mistakes"]]
    return PolicyResult(**fields)


def _write_json(comparison: Results, path: Path) -> None:
    policies = [vars(result) | {"mistakes": _as_dicts(result.mistakes)} for result in comparison.policies]
    stored = {"format": FORMAT, **{key: getattr(comparison, key) for key in _HEADER}, "policies": policies}
    path.write_text(json.dumps(stored, default=np.ndarray.tolist) + "\n", encoding="utf-8")


def _as_dicts(mistakes: list[Mistake] | None) -> list[dict[str, Any]] | None:
    return None if mistakes is None else [mistake._asdict() for mistake in mistakes]


def _write_csv(comparison: Results, path: Path) -> None:
    """A row for each episode."""
    encoding = "utf-8" if "".join(comparison).isascii() else "utf-8-sig"  # Excel needs the mark
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file)
        writer.writerow(_CSV_COLUMNS)
        for result in comparison.policies:
            name = f"'{result.name}" if _NOT_PLAIN_TEXT.fullmatch(result.name) else result.name
            arrays = [getattr(result, field) for field in EPISODE_FIELDS]
            arrays = [np.full(result.returns.shape, "") if array is None else 1 * array for array in arrays]
            for run in range(result.runs):
                columns = (np.atleast_2d(array)[run].tolist() for array in arrays)
                writer.writerows((name, run, *row) for row in zip(comparison.seeds, *columns, strict=True))


def _write_plot(comparison: Results, path: Path) -> None:
    from pargym.evaluation.comparing.plot import draw

    draw(comparison, path)
