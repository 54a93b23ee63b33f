"""A policy's exact figures, its gap to par, and where that was lost."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from pargym.evaluation.reports.documents import NOTHING, Document, Section, number, percent
from pargym.evaluation.reports.notes import overruled_note
from pargym.evaluation.tables.asking import TablePolicy
from pargym.evaluation.tables.references import References, is_close
from pargym.evaluation.tables.wording import position_text
from pargym.rollouts.scale import Scale
from pargym.tabular.solving.expectations import Expectations, losses_of
from pargym.types import Array

_SHOWN, _LONGEST_POSITION = 5, 80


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
    action: Any
    best_action: Any
    loss: float
    row: int | None


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """A policy's exact expectations, over the starts and all chance, within the env's step limit.

    It prints as a table with its costliest mistakes, and shows as HTML in a notebook. Par is solved when
    that, or `gap`, `score` or `mistakes`, is first asked for.

    Attributes:
        mean: The expected return, under the discount if one was given.
        success: The probability that an episode ends in success. It is None unless the env is a pargym game.
        length: The expected number of moves. It is infinite if there is no step limit and play may not end.
        visits: (S,): the expected number of moves made from each position, each weighed by its discount.
        overruled: The share of those moves in which the masks overruled the first choice of `greedy` or of a
            model. It is None for any other policy, and NaN if they do so in play that never ends.
    """

    mean: float
    success: float | None
    length: float
    visits: Array
    overruled: float | None = field(default=None, kw_only=True)
    _grading: Callable[[], "Grading"] = field(kw_only=True)

    @classmethod
    def of(cls, policy: TablePolicy, found: Expectations, references: References) -> "Evaluation":
        visits, overruled = found.visits[: policy.model.size], policy.overruled_share(found.visits)
        grading = functools.cache(lambda: Grading(policy, found, overruled, references))
        return cls(found.mean, found.success, found.length, visits, overruled=overruled, _grading=grading)

    @property
    def gap(self) -> float | None:
        """Par's exact mean less the policy's. It is None where par's is not known."""
        return self._grading().gap

    @property
    def score(self) -> float | None:
        """The mean on the scale with `random` at 0 and par at 1. It is None unless both are finite,
        and where illegal moves make the policy beat par.
        """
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


def grading_of(evaluation: Evaluation) -> "Grading":
    """For a report on several evaluations."""
    return evaluation._grading()


class Grading:
    """The figures that need par, and their wording."""

    def __init__(
        self, policy: TablePolicy, found: Expectations, overruled: float | None, references: References
    ) -> None:
        self._policy, self._found, self._overruled, self.references = policy, found, overruled, references
        self._model, self._par = references.model, references.par
        self._scale = Scale.between(references.random, self._par.mean)
        gap = math.nan if self._par.mean is None else self._par.mean - found.mean
        self.gap = None if math.isnan(gap) else gap
        self._beats_par = (
            self._par.optimum is not None and gap < 0 and not is_close(found.mean + gap, found.mean)
        )
        is_scored = self.gap is not None and not self._beats_par
        self.score = self._scale.score(found.mean) if self._scale and is_scored else None

    @cached_property
    def mistakes(self) -> list[ExpectedLoss] | None:
        return self.costliest(None)

    @cached_property
    def _losses(self) -> tuple[Array, Array]:
        assert self._par.optimum
        return losses_of(self._model.rows.mdp, self._found, self._par.optimum)

    def costliest(self, count: int | None) -> list[ExpectedLoss] | None:
        model, found = self._model, self._found
        if self._par.optimum is None or self.gap is None:
            return None
        (losses, best), mistakes = self._losses, []
        places, columns = np.nonzero(losses)
        order = (-losses[places, columns]).argsort(kind="stable")[:count]
        for place, column in zip(places[order].tolist(), columns[order].tolist(), strict=True):
            row, taken, better = (
                found.rows.item(place),
                model.actions[column],
                model.actions[best.item(place, column)],
            )
            seen = model.observations[model.rows.shown[row]]
            mistakes.append(ExpectedLoss(seen, taken, better, losses.item(place, column), row))
        # Moves with no regret can still go round for ever, or stall until the game cuts the episode short.
        rest = self.gap if math.isinf(self.gap) else self.gap - float(losses.sum())
        if (math.isinf(found.length) or model.rows.mdp.max_stalls) and not is_close(rest, 0):
            mistakes.append(ExpectedLoss(None, None, None, rest, None))
        return sorted(mistakes, key=lambda each: -each.loss)[:count]

    @property
    def heading(self) -> str:
        return f"{self.references.title}: exact expectations, {self.references.conditions}"

    @property
    def policy_notes(self) -> list[str]:
        notes = list(self._policy.notes)
        if self._beats_par:
            notes.append("The score is withheld: it beats the exact par, through illegal moves that pay.")
        return notes

    @property
    def document(self) -> Document:
        references, found, name = self.references, self._found, self._policy.name
        lines = [self._line(name, found.mean, found.length, found.success) | {"score": number(self.score, 3)}]
        for other, mean in ((self._par.name, self._par.mean), ("random", references.random)):
            if mean is not None and other != name:
                lines.append(self._line(other, mean))
        notes, mistakes = [*self.policy_notes, *references.notes], self.costliest(_SHOWN)
        if self._overruled:
            notes.append(overruled_note(name, self._overruled))
        if mistakes == []:
            notes.append("It makes no mistake.")
        elif mistakes:
            notes.append("A loss is an action's regret times its visits. All losses add up to the gap.")
            if (self._losses[0] < 0).any():
                notes.append("Some losses are below 0: it gains by masked actions, which par never takes.")
        sections = [Section("", lines), Section("Costliest mistakes", list(map(self.cells, mistakes or ())))]
        return Document(self.heading, sections, notes)

    def _line(self, name: str, mean: float, length: Any = None, success: Any = None) -> dict[str, str]:
        par = self._par.mean
        return {
            "policy": name,
            "return": number(mean, 4),
            "gap": number(None if par is None else par - mean, 4),
            "score": number(self._scale and self._scale.score(mean), 3),
            "success": percent(success),
            "length": number(length, 1),
        }

    def cells(self, mistake: ExpectedLoss, longest: int = _LONGEST_POSITION) -> dict[str, str]:
        actions = self._model.actions
        played, best = (
            NOTHING if action is None else actions.names[actions.column(action)]
            for action in (mistake.action, mistake.best_action)
        )
        return {
            "position": "(never finishing)"
            if mistake.row is None
            else position_text(self._model, mistake.row, longest),
            "played": played,
            "best": best,
            "loss": number(mistake.loss, 4) if abs(mistake.loss) >= 1e-4 else f"{mistake.loss:.1e}",
            "of the gap": percent(mistake.loss / self.gap if self.gap else None),
        }
