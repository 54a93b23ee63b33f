"""The summary as one screenful."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from pargym.errors import UsageError
from pargym.evaluation.reports.documents import Document, Section, number
from pargym.evaluation.tables.asking import TablePolicy, table_policy
from pargym.evaluation.tables.references import References
from pargym.evaluation.tables.summary.cycles import cycle_section, find_cycle
from pargym.evaluation.tables.summary.endings import ending_notes, endings_of, endings_section
from pargym.evaluation.tables.summary.observations import hidden_note, outside_notes
from pargym.evaluation.tables.summary.plays import Play
from pargym.evaluation.tables.wording import chance_text
from pargym.policies.greedy import greedy
from pargym.solvers.base import Random
from pargym.tabular.mdp import Objective
from pargym.types import Array

_PAR = "par"
_DISCOUNTS = (0.9, 0.99)
_LONG_EPISODE = 1000  # steps, for which play with no end is followed to find its cycle


class Summary:
    """`optimal_q` gives the table's best action values for a discount."""

    def __init__(self, references: References, optimal_q: Callable[[float], Array]) -> None:
        self._references, self._model, self._optimal_q = references, references.model, optimal_q
        self._horizon = references.objective.horizon
        self._means: dict[str, float] = {}
        self._plays: dict[str, Play] = {}
        self._left_out: dict[str, list[str]] = {}  # the lines, by their reason

    def document(self) -> Document:
        references, model = self._references, self._model
        for name, solver in ((_PAR, references.par_solver), (Random.name, Random.name)):
            with self._line(name):
                self._measure(name, solver)
        both = dict(self._plays)
        for gamma in _DISCOUNTS:
            with self._line(name := f"best for gamma={gamma}"):
                self._measure(name, greedy(self._optimal_q(gamma)))

        par, endings = both.get(_PAR), endings_of(model)
        sections = [Section("", list(map(self._cells, self._plays))), endings_section(model, endings, both)]
        notes = ending_notes(model, endings, par, both.get(Random.name))
        with self._line("the cycle"):
            cycle, remarks = self._not_ending(par)
            sections, notes = [*sections, *cycle], [*remarks, *notes]
        notes += [*outside_notes(model), hidden_note(model, par, references.par.optimum)]
        if model.origin.ignored:
            notes.append(f"These attributes do not matter: {', '.join(model.origin.ignored)}.")
        notes += [note for note in references.notes if note not in references.par.notes]
        notes += [f"No line for {' or '.join(names)}: {why}." for why, names in self._left_out.items()]

        size = f"{model.size or len(model.rows.shown):,} positions and {model.actions.count:,} actions"
        return Document(f"{references.title}: {size}, {references.conditions}", sections, notes)

    @contextmanager
    def _line(self, name: str) -> Iterator[None]:
        try:
            yield
        except UsageError as error:
            self._left_out.setdefault(str(error), []).append(name)

    def _measure(self, name: str, given: object) -> None:
        policy = table_policy(given, self._references.source, self._references.objective)
        self._means[name] = policy.expectations().mean
        self._plays[name] = Play.of(policy, self._horizon)

    def _cells(self, name: str) -> dict[str, str]:
        mean, play, par = self._means[name], self._plays[name], self._means.get(_PAR)
        return {
            "policy": name,
            "return": number(mean, 4),
            "gap to par": number(None if par is None else par - mean, 4),
            "ends within the limit" if self._horizon else "ends": chance_text(play.ends),
            "length": number(play.length, 1),
        }

    def _not_ending(self, par: Play | None) -> tuple[list[Section], list[str]]:
        """What there is to say if episodes cannot end, or if par prefers that they do not."""
        model, objective = self._model, self._references.objective
        steps = model.rows.earliest_steps
        if np.isinf(nearest := steps[model.rows.mdp.terminal].min(initial=np.inf)):
            return [], [f"No episode can end{' within the limit' if self._horizon else ''}."]
        if self._horizon and nearest > self._horizon:
            return [], [
                f"No episode can end within the limit, since that takes at least {nearest:,.0f} steps."
            ]
        is_bounded = par is not None
        if par is None or np.isinf(par.length):
            long = _LONG_EPISODE + int(steps[np.isfinite(steps)].max())
            if par is None:  # Where it has no bound, the best play of a long episode shows why.
                par = Play.of(TablePolicy(_PAR, model, Objective(1, long)), long)
            else:
                par = Play.of(
                    table_policy(self._references.par_solver, self._references.source, objective), long
                )
        if not (cycle := find_cycle(par)):
            return [], ["Par never ends an episode, though it could."] if par.ends == 0 else []
        habit = "never ends an episode, though it could" if par.ends == 0 else "puts off the end"
        note = f"Par {habit}. It goes round the cycle above, and so will a learner that does well."
        unbounded = "Play can go round the cycle above for as long as it likes, and never end."
        return [cycle_section(model, par, cycle)], [note if is_bounded else unbounded]
