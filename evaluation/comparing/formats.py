"""A comparison as files."""

from collections.abc import Iterator
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from pargym.envs.lookup import make_game
from pargym.errors import integer, one_of
from pargym.evaluation.comparing.results import EPISODE_FIELDS, PolicyResult, Results
from pargym.evaluation.comparing.table import document
from pargym.evaluation.reports.documents import write_csv
from pargym.files import PLOT_SUFFIXES, PathLike, atomic, target
from pargym.records import blaming, read_record, write_record
from pargym.rollouts.failures import KINDS

# Format 1 lacks the keyword-only fields of `Results` and `PolicyResult`, and format 2 the actions' names,
# the mistakes' observations and `cached_replies`. They then keep their defaults.
FORMAT = 3

_KIND = "a saved comparison"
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


def save(comparison: Results, path: PathLike) -> None:
    path = target(path, (".json", ".csv", ".md", ".tex", *PLOT_SUFFIXES))
    if (suffix := path.suffix.lower()) == ".json":
        write_record(path, comparison, FORMAT)
        return
    with atomic(path) as partial:
        if suffix in (".md", ".tex"):
            tables = document(comparison, comparison.par)
            partial.write_text(
                (tables.as_markdown() if suffix == ".md" else tables.as_latex()) + "\n", "utf-8"
            )
        elif suffix == ".csv":
            _write_csv(comparison, partial)
        else:
            from pargym.evaluation.comparing.plot import draw

            draw(comparison, partial)


def read_json(path: PathLike) -> dict[str, Any]:
    """The fields of a `Comparison`, checked so far that it can be printed."""
    stored = read_record(path, Results, FORMAT, _KIND)
    with blaming(path, _KIND):
        actions = make_game(stored.env, stored.env_kwargs).n_actions if stored.is_game else None
        if not stored.seeds or not len(stored) or len(set(stored)) < len(stored) or min(stored.seeds) < 0:
            raise ValueError("it needs seeds, and policies whose names differ")
        if stored.par is not None:
            one_of("par", stored.par, list(stored))
        policies = [_checked(result, len(stored.seeds), actions) for result in stored.policies]
    return {field.name: getattr(stored, field.name) for field in fields(stored)} | {"policies": policies}


def _checked(result: PolicyResult, episodes: int, actions: int | None) -> PolicyResult:
    shape, arrays = (*result.returns.shape[:-1][:1], episodes), dict[str, Any]()
    for name, kind in EPISODE_FIELDS.items():
        if (array := getattr(result, name)) is not None:
            if array.shape != shape or not array.size:
                raise ValueError(f"{name} has not one number for each seed")
            arrays[name] = array.astype(kind)
    for mistake in result.mistakes or () if actions else ():
        for action in (mistake.action or 0, mistake.best_action):
            integer("an action", action, 0, actions and actions - 1)
    for failure in result.failures or ():
        one_of("a kind", failure.kind, KINDS)
    return replace(result, **arrays)


def _write_csv(comparison: Results, path: Path) -> None:
    """A row for each episode."""

    def rows() -> Iterator[tuple[Any, ...]]:
        for result in comparison.policies:
            arrays = [getattr(result, field) for field in EPISODE_FIELDS]
            arrays = [np.full(result.returns.shape, "") if array is None else 1 * array for array in arrays]
            for run in range(result.runs):
                columns = (np.atleast_2d(array)[run].tolist() for array in arrays)
                yield from ((result.name, run, *row) for row in zip(comparison.seeds, *columns, strict=True))

    write_csv(path, _CSV_COLUMNS, rows())
