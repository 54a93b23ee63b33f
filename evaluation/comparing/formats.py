"""A comparison as files."""

import json
from collections.abc import Callable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from pargym.envs.lookup import make_game
from pargym.errors import (
    NewerFormatError,
    UnknownGameError,
    UsageError,
    check_format,
    check_type,
    integer,
    one_of,
)
from pargym.evaluation.comparing.results import EPISODE_FIELDS, Mistake, PolicyResult, Results
from pargym.evaluation.comparing.table import document
from pargym.evaluation.reports.documents import write_csv
from pargym.files import PLOT_SUFFIXES, PathLike, atomic, target
from pargym.literals import jsonable
from pargym.rollouts.failures import KINDS, Failure

# Format 1 lacks the keyword-only fields of `Results` and `PolicyResult`, which then keep their defaults.
FORMAT = 2

_HEADER = [field.name for field in fields(Results) if field.name != "policies"]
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
_MAY_BE_MISSING = ("successes", "illegal_moves", "regrets")


def save(comparison: Results, path: PathLike) -> None:
    writers: dict[str, Callable[[Results, Path], Any]] = {
        ".json": _write_json,
        ".csv": _write_csv,
        ".md": lambda _, file: file.write_text(
            document(comparison, comparison.par).as_markdown() + "\n", "utf-8"
        ),
        ".tex": lambda _, file: file.write_text(
            document(comparison, comparison.par).as_latex() + "\n", "utf-8"
        ),
    }
    path = target(path, (*writers, *PLOT_SUFFIXES))
    with atomic(path) as partial:
        writers.get(path.suffix.lower(), _write_plot)(comparison, partial)


def read_json(path: PathLike) -> dict[str, Any]:
    """The fields of a `Comparison`, checked so far that it can be printed."""
    try:
        stored = json.loads(Path(path).read_bytes())
        check_format(path, stored["format"], FORMAT)
        header = {key: stored[key] for key in _HEADER if key in stored}
        game = make_game(stored["env"], stored["env_kwargs"]) if header.get("is_game", True) else None
        seeds = [integer("a seed", seed, 0) for seed in stored["seeds"]]
        policies = [
            _read_policy(policy, len(seeds), game.n_actions if game else None)
            for policy in stored["policies"]
        ]
        names = [result.name for result in policies]
        if not seeds or not names or len(set(names)) < len(names):
            raise ValueError("it needs seeds, and policies whose names differ")
        if stored["par"] is not None:
            one_of("par", stored["par"], names)
        for text in (stored["env"], *stored["notes"], *header.get("wrappers", ())):
            check_type("a note or a name", text, "")
        Results(**header, policies=policies)
        return header | {"policies": policies}
    except (NewerFormatError, UnknownGameError):
        raise
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise UsageError(
            f"{path} is damaged, or not a saved comparison: {type(error).__name__}: {error}"
        ) from error


def _read_policy(stored: dict[str, Any], episodes: int, actions: int | None) -> PolicyResult:
    read = dict(stored)
    check_type("a policy's name", stored["name"], "")
    shape = (*np.shape(stored["returns"])[:-1][:1], episodes)
    for name, kind in EPISODE_FIELDS.items():
        if name not in _MAY_BE_MISSING or stored[name] is not None:
            array = np.array(stored[name])
            if array.shape != shape or array.dtype.kind not in "biuf" or not array.size:
                raise ValueError(f"{name} has not one number for each seed")
            read[name] = array.astype(kind)
    for name in ("score", "optimal_share", "unreadable_share"):
        read[name] = _number(name, stored.get(name))
    for name in ("interval", "score_interval", "bounds"):
        if stored.get(name) is not None:
            low, high = (
                _number(name, end) if name == "bounds" else check_type(name, end, 0.0) for end in stored[name]
            )
            read[name] = low, high
    if stored.get("run_scores") is not None:
        read["run_scores"] = np.array([check_type("a score", score, 0.0) for score in stored["run_scores"]])
    if stored["mistakes"] is not None:
        read["mistakes"] = [Mistake(**mistake) for mistake in stored["mistakes"]]
        for mistake in read["mistakes"]:
            check_type("a regret", mistake.regret, 0.0)
            for action in (mistake.action or 0, mistake.best_action):
                integer("an action", action, 0, actions and actions - 1)
    if stored.get("failures") is not None:
        read["failures"] = [
            Failure(seed, one_of("a kind", kind, KINDS), *rest) for seed, kind, *rest in stored["failures"]
        ]
    return PolicyResult(**read)


def _number(name: str, value: Any) -> float | None:
    return None if value is None else check_type(name, value, 0.0)


def _write_json(comparison: Results, path: Path) -> None:
    policies = [
        vars(result)
        | {"mistakes": None if result.mistakes is None else [m._asdict() for m in result.mistakes]}
        for result in comparison.policies
    ]
    stored = {"format": FORMAT, **{key: getattr(comparison, key) for key in _HEADER}, "policies": policies}
    path.write_text(json.dumps(stored, default=jsonable) + "\n", encoding="utf-8")


def _write_csv(comparison: Results, path: Path) -> None:
    """A row for each episode."""

    def rows() -> Iterator[tuple[Any, ...]]:
        for result in comparison.policies:
            arrays = [getattr(result, field) for field in EPISODE_FIELDS]
            arrays = [np.full(result.returns.shape, "") if array is None else 1 * array for array in arrays]
            for run in range(result.runs):
                columns = (np.atleast_2d(array)[run].tolist() for array in arrays)
                yield from ((result.name, run, *row) for row in zip(comparison.seeds, *columns, strict=True))

    write_csv(path, _CSV_COLUMNS, rows(), comparison)


def _write_plot(comparison: Results, path: Path) -> None:
    from pargym.evaluation.comparing.plot import draw

    draw(comparison, path)
