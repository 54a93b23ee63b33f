"""A policy's exact figures, its gap to par, and where that was lost."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from pargym.evaluation.reports.documents import NOTHING, Document, Section, number, percent
from pargym.rollouts.scale import Scale
from pargym.solvers.tabular.mdp import Mdp
from pargym.solvers.tabular.plan import Plan
from pargym.solvers.tabular.visits import Expectations, losses_of
from pargym.types import Array

_SHOWN, _LONGEST_POSITION = 5, 80
_ROUNDING = 1e-7  # of a mean, relative to its size or to 1


class ExpectedLoss(NamedTuple):
    """One action in one position. The entry for never ending has only a `loss`, and None for the rest.

    Attributes:
        observation: What the policy saw. In one of our games, the compact observation.
        action: What it did.
        best_action: What par does there. Where that depends on the step, at the step that cost most.
        loss: The action's regret, times the expected number of times that it is taken there.
        row: The position's row in the table.
    """

    observation: Any
    action: int | None
    best_action: int | None
    loss: float
    row: int | None


@dataclass(frozen=True)
class Yardstick:
    """What the evaluations in one table are measured against. A figure that is not known is None."""

    heading: str
    mdp: Mdp
    plan: Plan | None  # the best play, if par is that
    par_name: str
    par: float | None
    random: float | None
    observation: Callable[[int], Any]
    first_action: int
    action_names: Sequence[str] | None
    notes: list[str]


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """A policy's exact expectations, over the starts and all chance, within the env's step limit.

    It prints as a table with its costliest mistakes, and shows as HTML in a notebook. Par is solved when
    that, or `gap`, `score` or `mistakes`, is first asked for.

    Attributes:
        mean: The expected return, with no discount.
        success: The probability that an episode ends in success. It is None unless the env is a pargym game.
        length: The expected number of moves. It is infinite if there is no step limit and play may not end.
        visits: (S,): the expected number of moves made from each position.
    """

    mean: float
    success: float | None
    length: float
    visits: Array
    _grading: Callable[[], "_Grading"] = field(kw_only=True)

    @classmethod
    def of(cls, name: str, found: Expectations, yardstick: Callable[[], Yardstick]) -> "Evaluation":
        return cls(*found[:4], _grading=functools.cache(lambda: _Grading(name, found, yardstick())))

    @property
    def gap(self) -> float | None:
        """Par's exact mean less the policy's. It is None where par's is not known."""
        return self._grading().gap

    @property
    def score(self) -> float | None:
        """The mean on the scale with `random` at 0 and par at 1. It is None unless both are finite."""
        return self._grading().score

    @property
    def mistakes(self) -> list[ExpectedLoss] | None:
        """Where the gap was lost, largest first. The losses add up to it. None if par can be beaten."""
        return self._grading().mistakes

    def __repr__(self) -> str:
        return self._grading().document.as_text()

    def _repr_html_(self) -> str:
        return self._grading().document.as_html()

    def __getstate__(self) -> dict[str, Any]:
        """With its figures, and without the table."""
        kept = {name: getattr(self._grading(), name) for name in ("gap", "score", "mistakes", "document")}
        return vars(self) | {"_grading": functools.partial(SimpleNamespace, **kept)}


class _Grading:
    def __init__(self, name: str, found: Expectations, yardstick: Yardstick) -> None:
        self._name, self._found, self._yardstick = name, found, yardstick
        self._scale, par = Scale.between(yardstick.random, yardstick.par), yardstick.par
        self.gap = None if par is None or math.isnan(par - found.mean) else par - found.mean
        self.score = self._scale.score(found.mean) if self._scale and self.gap is not None else None

    @cached_property
    def mistakes(self) -> list[ExpectedLoss] | None:
        return self._costliest(None)

    @cached_property
    def _losses(self) -> tuple[Array, Array]:
        assert self._yardstick.plan
        return losses_of(self._yardstick.mdp, self._found, self._yardstick.plan)

    def _costliest(self, count: int | None) -> list[ExpectedLoss] | None:
        yardstick, found = self._yardstick, self._found
        if yardstick.plan is None or self.gap is None:
            return None
        (losses, best), first, mistakes = self._losses, yardstick.first_action, []
        places, actions = np.nonzero(losses)
        order = (-losses[places, actions]).argsort(kind="stable")[:count]
        for place, action in zip(places[order].tolist(), actions[order].tolist(), strict=True):
            row, better, loss = found.rows.item(place), best.item(place, action), losses.item(place, action)
            mistakes.append(
                ExpectedLoss(yardstick.observation(row), first + action, first + better, loss, row)
            )
        # Moves with no regret can still go round for ever, or stall until the game cuts the episode short.
        rest = self.gap if math.isinf(self.gap) else self.gap - float(losses.sum())
        if (math.isinf(found.length) or yardstick.mdp.max_stalls) and not is_close(rest, 0):
            mistakes.append(ExpectedLoss(None, None, None, rest, None))
        return sorted(mistakes, key=lambda each: -each.loss)[:count]

    @property
    def document(self) -> Document:
        yardstick, found, notes = self._yardstick, self._found, list(self._yardstick.notes)
        lines = [self._line(self._name, found.mean, found.length, found.success)]
        for name, mean in ((yardstick.par_name, yardstick.par), ("random", yardstick.random)):
            lines += [self._line(name, mean)] if mean is not None and name != self._name else []
        mistakes = self._costliest(_SHOWN)
        if mistakes == []:
            notes.append("It makes no mistake.")
        elif mistakes:
            notes.append("A loss is an action's regret times its visits. All losses add up to the gap.")
            if (self._losses[0] < 0).any():
                notes.append("Some losses are below 0: it gains by masked actions, which par never takes.")
        sections = [Section("", lines), Section("Costliest mistakes", list(map(self._cells, mistakes or ())))]
        return Document(yardstick.heading, sections, notes)

    def _line(self, name: str, mean: float, length: Any = None, success: Any = None) -> dict[str, str]:
        par = self._yardstick.par
        return {
            "policy": name,
            "return": number(mean, 4),
            "gap": number(None if par is None else par - mean, 4),
            "score": number(self._scale and self._scale.score(mean), 3),
            "success": percent(success),
            "length": number(length, 1),
        }

    def _cells(self, mistake: ExpectedLoss) -> dict[str, str]:
        names, first = self._yardstick.action_names, self._yardstick.first_action
        played, best = (
            NOTHING if action is None else names[action - first] if names else str(action)
            for action in (mistake.action, mistake.best_action)
        )
        position = "(never finishing)" if mistake.row is None else str(_plain(mistake.observation))
        return {
            "position": position if len(position) <= _LONGEST_POSITION else f"row {mistake.row}",
            "played": played,
            "best": best,
            "loss": number(mistake.loss, 4) if abs(mistake.loss) >= 1e-4 else f"{mistake.loss:.1e}",
            "of the gap": percent(mistake.loss / self.gap if self.gap else None),
        }


def is_close(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=_ROUNDING, abs_tol=_ROUNDING)


def _plain(observation: Any) -> Any:
    """Without NumPy's types, whose names would fill the column."""
    if isinstance(observation, dict):
        return {key: _plain(part) for key, part in observation.items()}
    if isinstance(observation, np.ndarray | np.generic):
        is_float = observation.dtype.kind == "f"
        return (observation.astype(np.float64).round(6) if is_float else observation).tolist()
    return tuple(map(_plain, observation)) if isinstance(observation, tuple) else observation
