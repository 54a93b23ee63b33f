"""Where episodes end. A pit that beats the goal shows here, and so does a goal that is too hard to find."""

from typing import NamedTuple

import numpy as np

from pargym.evaluation.reports.documents import Section
from pargym.evaluation.tables.summary.plays import Play
from pargym.evaluation.tables.wording import chance_text, count_text, position_text
from pargym.tabular.model import Model
from pargym.types import Array

_SHOWN, _LONGEST_POSITION = 5, 24
_MANY_STEPS = 10_000


class Ending(NamedTuple):
    """Some final rows, with the least and the most that a move into one of them pays."""

    rows: Array
    lowest: float
    highest: float


def endings_of(model: Model) -> list[Ending]:
    """One for each final observation, or where those are many, for all that pay alike. The best is first."""
    rows, outcomes = np.flatnonzero(model.rows.mdp.terminal), model.outcomes
    if outcomes is None:  # A game has no mistakes to look for.
        return []
    is_last = model.states.terminal[outcomes.following]
    seen, rewards = model.shown[outcomes.following[is_last]], outcomes.rewards[is_last]
    paid = np.full((len(model.observations), 2), [np.inf, -np.inf])
    np.minimum.at(paid[:, 0], seen, rewards)
    np.maximum.at(paid[:, 1], seen, rewards)
    rows = rows[np.isfinite(paid[model.rows.shown[rows], 0])]
    numbers = model.rows.shown[rows]
    kinds = (
        numbers
        if len(np.unique(numbers)) <= _SHOWN
        else np.unique(paid[numbers], return_inverse=True, axis=0)[1].ravel()
    )
    order = kinds.argsort(kind="stable")
    groups = np.split(rows[order], np.flatnonzero(np.diff(kinds[order])) + 1) if len(rows) else []
    endings = [Ending(group, *paid[model.rows.shown[group[0]]].tolist()) for group in groups]
    return sorted(endings, key=lambda ending: (-ending.highest, -ending.lowest))


def endings_section(model: Model, endings: list[Ending], plays: dict[str, Play]) -> Section:
    """The one that pays most, and the likeliest of the others."""
    likeliest = sorted(
        range(1, len(endings)), key=lambda k: -sum(_chance(play, endings[k]) for play in plays.values())
    )
    lines = [
        {
            "at": _where(model, ending),
            "last reward": " to ".join(dict.fromkeys(f"{each:z.4g}" for each in ending[1:])),
            **{name: chance_text(_chance(play, ending)) for name, play in plays.items()},
        }
        for ending in (endings[k] for k in sorted([0, *likeliest[: _SHOWN - 1]]) if len(endings) > 1)
    ]
    left_out = f" ({len(lines)} of {len(endings):,} kinds)" if len(endings) > _SHOWN else ""
    return Section(f"Where episodes end{left_out}", lines)


def ending_notes(model: Model, endings: list[Ending], par: Play | None, random: Play | None) -> list[str]:
    if par is None or par.ends == 0:
        return []
    notes, usual = [], max(endings, key=lambda ending: _chance(par, ending), default=None)
    if usual and _chance(par, best := endings[0]) == 0 and best.lowest > usual.highest:
        notes.append(
            f"Par never ends at {_where(model, best)}, where the last reward is highest. It mostly ends at "
            f"{_where(model, usual)}. If the first is the goal, it is out of reach, or not worth the way."
        )
    goal = _goal(endings, par) if len(endings) <= _SHOWN else None  # Among many, none stands out.
    if random is None or not np.isfinite(random.length):
        return notes
    chance, pars_chance = (_chance(play, goal) if goal else play.ends for play in (random, par))
    # The steps for one such ending are the length over the chance. The chance may be 0, so this multiplies.
    if random.length > chance * max(_MANY_STEPS, 10 * par.length / pars_chance):
        where = f"end at {_where(model, goal)}, as par does" if goal else "end an episode"
        steps = f"about {count_text(random.length / chance)} steps" if chance else "too long to count"
        notes.append(
            f"On average, random play takes {steps} to {where}. A learner that explores at random needs as "
            "long to see that once."
        )
    return notes


def _goal(endings: list[Ending], par: Play) -> Ending | None:
    """Of the endings that par comes to, those that pay most, as one."""
    if not (reached := [ending for ending in endings if _chance(par, ending) > 0]):
        return None
    alike = [ending.rows for ending in reached if ending[1:] == reached[0][1:]]
    return reached[0]._replace(rows=np.concatenate(alike))


def _chance(play: Play, ending: Ending) -> float:
    return min(1.0, float(play.endings[ending.rows].sum()))


def _where(model: Model, ending: Ending) -> str:
    first, others = ending.rows[0], len(np.unique(model.rows.shown[ending.rows])) - 1
    if model.size and first >= model.size:
        return "a transition marked done"
    return position_text(model, first, _LONGEST_POSITION) + (f" or {others:,} more" if others else "")
