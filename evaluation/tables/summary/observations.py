"""What is wrong with an env's observations: they leave something out, or are outside their space."""

import warnings

import numpy as np
from scipy.sparse import csgraph

from pargym.evaluation.tables.summary.plays import Play
from pargym.evaluation.tables.wording import position_text
from pargym.tabular.model import Model
from pargym.tabular.observations import Observations
from pargym.tabular.solving.optimum import Optimum
from pargym.types import Array

_SHOWN, _NAMED_ACTIONS = 3, 12


def hidden_note(model: Model, par: Play | None, optimum: Optimum | None) -> str:
    rows, origin = model.rows, model.origin
    playing = rows.shown[~rows.mdp.terminal]
    if (looks := len(np.unique(playing))) == len(playing) and not rows.hidden:
        return "Nothing is hidden: the observation shows all that matters."
    parts = ["Something is hidden."]
    if looks < len(playing):
        parts.append(
            f"The {len(playing):,} positions in play show only {looks:,} different "
            f"observation{'s' if looks > 1 else ''}, and par tells them apart by its memory."
        )
    if par and optimum and (clash := _clash(model, par, optimum)) is not None:
        names = [model.actions.names[column] for column in np.flatnonzero(par.habits[clash].any(axis=0))]
        parts.append(
            f"At {position_text(model, clash[0])}, it plays {' or '.join(names)} by what came before, "
            "which a policy with no memory cannot do."
        )
    if rows.hidden:
        parts.append("Even with a memory, a player can be unsure of the state.")
    if kept := [name for name in origin.changing if name not in origin.ignored]:
        parts.append(f"See which of these the observation leaves out: {', '.join(kept)}.")
    return " ".join(parts)


def outside_notes(model: Model) -> list[str]:
    """The nearest observations that are not in the declared space, each with a shortest way to it."""
    observations, space, mdp = model.observations, model.observation_space, model.rows.mdp
    if not isinstance(observations, Observations) or model.size:  # A game's and an array's are right.
        return []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # A Box warns of what is not an array.
        is_outside = np.array([each not in space for each in observations.values])
    if not is_outside.any():
        return []
    graph, starts = mdp.chain(np.ones_like(mdp.legal)), np.flatnonzero(mdp.starts)
    steps, before, _ = csgraph.dijkstra(
        graph, indices=starts, unweighted=True, min_only=True, return_predecessors=True
    )
    rows = np.flatnonzero(is_outside[model.rows.shown] & (steps <= (model.max_steps or len(steps))))
    rows = rows[steps[rows].argsort(kind="stable")]
    rows = rows[np.sort(np.unique(model.rows.shown[rows], return_index=True)[1])]
    if not len(rows):
        return []
    count = "1 observation is" if len(rows) == 1 else f"{len(rows):,} observations are"
    ways = [f"{position_text(model, row)} {_way_to(model, row, before)}" for row in rows[:_SHOWN]]
    note = f"{count} outside the declared space, {space}: {'; '.join(ways)}."
    first = observations[model.rows.shown[rows[0]]]
    if isinstance(first, np.ndarray) and space.dtype and not np.can_cast(first.dtype, space.dtype):
        note += f" The first has the type {first.dtype}, and the space has {space.dtype}."
    return [note]


def _clash(model: Model, par: Play, optimum: Optimum) -> Array | None:
    """Of par's rows, those of the commonest observation in which no one action is always best."""
    visits = par.counts.sum(axis=1)
    rows = np.flatnonzero(visits > 0)
    regrets, _ = optimum.regrets(rows, model.rows.earliest_steps[rows])
    numbers, is_worse = (
        model.rows.shown[rows],
        np.zeros((len(model.observations), regrets.shape[1]), np.bool_),
    )
    # Par's own move counts as best, though with steps to spare another may be so at first.
    np.logical_or.at(is_worse, numbers, ((regrets != 0) | ~par.mdp.legal[rows]) & ~par.habits[rows])
    weights = np.where(is_worse.all(axis=1), np.bincount(numbers, visits[rows], len(is_worse)), 0)
    return rows[numbers == weights.argmax()] if weights.any() else None


def _way_to(model: Model, row: int, before: Array) -> str:
    names = []
    while (origin := before[row]) >= 0:
        chances = model.rows.mdp.moves_of(np.array([origin]))[:, [row]].toarray()
        names.append(model.actions.names[chances.argmax()])
        row = origin
    if not names:
        return "at the start"
    listed = ", ".join(names[::-1][:_NAMED_ACTIONS]) + (", ..." if len(names) > _NAMED_ACTIONS else "")
    return f"after {len(names):,} action{'s' if len(names) > 1 else ''} ({listed})"
