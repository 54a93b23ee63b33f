"""What a table's picture shows: for each observation, its earliest row at the earliest step."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

from pargym.errors import invalid
from pargym.evaluation.reports.documents import printable
from pargym.evaluation.reports.notes import overruled_note
from pargym.evaluation.reports.plot_style import PAPER_STYLE
from pargym.evaluation.tables.asking import TablePolicy
from pargym.evaluation.tables.evaluation import Evaluation
from pargym.evaluation.tables.plot_drawing import PolicyMap, draw
from pargym.evaluation.tables.plot_layouts import Layout, default_layout, given_layout, grid_layout
from pargym.evaluation.tables.references import References
from pargym.files import PLOT_SUFFIXES, PathLike, atomic, target
from pargym.tabular.mdp import from_rows
from pargym.tabular.solving.expectations import policy_action_values
from pargym.tabular.solving.value_iteration import best_values, regrets_of
from pargym.types import Array

_BLACKJACK = ("player's sum", "dealer's card", "usable ace")


def plot_policy(
    references: References,
    policy: TablePolicy,
    found: Evaluation,
    layout: Callable[[Any], Any] | None,
    path: PathLike | None,
) -> Figure:
    if layout is not None and not callable(layout):
        raise invalid("layout", layout, "a function from an observation to its (x, y)")
    path, model = None if path is None else target(path, PLOT_SUFFIXES), references.model
    mdp, shown, steps = model.rows.mdp, model.rows.shown, model.rows.earliest_steps
    if model.size:  # Each state that a user gave is shown, whether or not play can reach it.
        steps = np.where(np.isinf(steps), 0, steps)
    playing = ~mdp.terminal & (steps < (references.objective.horizon or np.inf))
    order = np.lexsort((steps, ~playing))
    order = order[(playing | mdp.terminal)[order]]
    rows = order[np.sort(np.unique(shown[order], return_index=True)[1])]
    places = np.full(shown.max() + 1, len(rows))  # one more, for all that is not in the picture
    places[shown[rows]] = np.arange(len(rows))

    observations = list(model.observations.take(shown[rows]))
    chosen = given_layout(layout, observations) if layout else _layout_of(references, observations)
    shows_ties = policy.is_optimum or (
        policy.name == references.par.name and references.par.optimum is not None
    )
    values, chances = (
        _best_play(references, rows, steps) if shows_ties else _play(policy, rows, playing, steps)
    )
    losses, best = np.zeros(len(rows)), np.zeros(len(rows), np.int64)
    notes = [*policy.notes, *references.notes]
    if found.overruled:
        notes.append(overruled_note(policy.name, found.overruled))
    for mistake in reversed(found.mistakes or ()):  # so the costliest names the best action
        if mistake.row is None:
            notes.append("The rest of the gap is lost by never finishing.")
        else:
            losses[place := places[shown[mistake.row]]] += mistake.loss
            best[place] = model.actions.column(mistake.best_action)

    ones = np.ones(len(shown), np.int32)
    picture = PolicyMap(
        title=printable(_title(references, policy, found)),
        notes=notes,
        action_names=list(map(printable, model.actions.names)),
        values=values,
        chances=chances,
        shows_ties=shows_ties,
        losses=losses,
        best_actions=best,
        terminal=mdp.terminal[rows],
        starts=mdp.starts[rows],
        moves=(mdp.moves_of(rows) @ from_rows(ones, places[shown], ones, len(rows) + 1))[:, :-1],
    )
    with mpl.rc_context(PAPER_STYLE | {"font.size": 12}):
        figure = draw(picture, chosen)
        if path is not None:
            with atomic(path) as partial:
                figure.savefig(partial, dpi=150)
    return figure


def _title(references: References, policy: TablePolicy, found: Evaluation) -> str:
    title = f"{references.model.name}: {policy.name} returns {found.mean:.4g} on average"
    if found.gap and policy.name != references.par.name:
        title += f", and par {references.par.mean:.4g}"
    if references.objective.gamma < 1 or references.model.origin.seeds:
        title += f", {references.conditions}".replace(", with no step limit", "")
    return title


def _best_play(references: References, rows: Array, steps: Array) -> tuple[Array, Array]:
    """The return to come in `rows`, and an equal share for each action that ties for best."""
    model, legal = references.model, references.model.rows.mdp.legal[rows]
    action_values, _ = model.optimum(references.objective).at(rows, np.nan_to_num(steps[rows], posinf=0))
    ties = legal & (regrets_of(action_values, legal) == 0)
    return best_values(action_values, legal), ties / ties.sum(axis=1, keepdims=True).clip(min=1)


def _play(policy: TablePolicy, rows: Array, playing: Array, steps: Array) -> tuple[Array, Array]:
    """The return to come in `rows`, and the policy's probabilities."""
    chances = policy.everywhere(playing)
    action_values = policy_action_values(policy.model.rows.mdp, policy.objective, chances, steps)[rows]
    return (chances[rows] * np.where(chances[rows] > 0, action_values, 0)).sum(axis=1), chances[rows]


def _layout_of(references: References, observations: list[Any]) -> Layout:
    game, board = references.source.game, references.model.origin.board
    names = (
        _BLACKJACK if board and board.kind == "BlackjackEnv" else [n for n, _ in _numbers(observations[0])]
    )
    if game:
        return default_layout(game, np.array(observations, float), names)
    if board is None and (cells := references.model.numbers) is not None:
        rows = references.model.rows
        moves = rows.mdp.chain(rows.mdp.legal).tocoo()
        ends = cells[rows.shown[moves.row]], cells[rows.shown[moves.col]]
        if grid := grid_layout(
            np.array(observations) - references.model.observation_space.start, *ends, moves.data
        ):
            return grid
    numbers = [[number for _, number in _numbers(observation)] for observation in observations]
    return default_layout(
        board, np.array(numbers if len(set(map(len, numbers))) == 1 else [[]], float), names
    )


def _numbers(value: Any, name: str = "observation") -> Iterator[tuple[str, float]]:
    """Each number in an observation, with its name."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        for key, part in value.items():
            yield from _numbers(part, printable(str(key)))
    elif isinstance(value, tuple | list):
        for k, part in enumerate(value):
            yield from _numbers(part, f"{name}[{k}]")
    elif isinstance(value, int | float):
        yield name, value
