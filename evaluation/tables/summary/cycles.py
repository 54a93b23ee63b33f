"""The cycle that par goes round instead of ending an episode."""

import numpy as np
from scipy.sparse import csgraph

from pargym.evaluation.reports.documents import Section
from pargym.evaluation.tables.summary.plays import Play
from pargym.evaluation.tables.wording import position_text
from pargym.tabular.mdp import Matrix
from pargym.tabular.model import Model
from pargym.tabular.solving.chains import find_traps
from pargym.types import Array

_SHOWN, _LONGEST_POSITION = 6, 40


def find_cycle(par: Play) -> list[int]:
    """Its rows in order, from the one that pays most. It is empty if there is none.

    Par may leave a cycle just in time to end, so it is sought among the moves that par makes most.
    """
    mdp, visits = par.mdp, par.counts.sum(axis=1)
    chain, rewards = mdp.chain(par.habits), np.where(par.habits, mdp.rewards, 0).sum(axis=1)
    groups = find_traps(chain)
    if par.ends < 0.5:  # Chance may then throw it out of its cycle now and again.
        groups = csgraph.connected_components(chain, connection="strong")[1]
        groups[(np.bincount(groups)[groups] == 1) & (chain.diagonal() == 0)] = -1
    if not len(rows := np.flatnonzero(groups >= 0)):
        return []
    # A move that may end the episode is paid for that, and not for going round.
    goes_on = chain @ mdp.terminal.astype(float) == 0
    collected = np.bincount(groups[rows], (visits * rewards * goes_on)[rows])
    if par.ends > 0 and collected.max() <= 0:
        return []
    chosen = collected if collected.max() > 0 else np.bincount(groups[rows], visits[rows])
    inside = groups == chosen.argmax()
    members = np.flatnonzero(inside)
    first = members[np.lexsort((visits[members], (visits * rewards)[members]))[-1]]
    return _round_trip(chain, int(first), inside)


def cycle_section(model: Model, par: Play, cycle: list[int]) -> Section:
    columns: Array = par.habits[cycle].argmax(axis=1)
    lines = [
        {
            "position": position_text(model, row, _LONGEST_POSITION),
            "action": model.actions.names[column],
            "mean reward": f"{par.mdp.rewards[row, column]:z.4g}",
        }
        for row, column in zip(cycle[:_SHOWN], columns.tolist(), strict=False)
    ]
    left_out = f" (the first {_SHOWN} of its {len(cycle):,} moves)" if len(cycle) > _SHOWN else ""
    return Section(f"The cycle that par goes round{left_out}", lines)


def _round_trip(chain: Matrix, first: int, inside: Array) -> list[int]:
    """The likeliest way from a row back to itself."""
    members = np.flatnonzero(inside)
    costs, start = chain[members][:, members], int(members.searchsorted(first))
    costs.data = 1e-9 - np.log(costs.data.clip(max=1))  # SciPy would take a cost of 0 for no edge.
    distances, before = csgraph.dijkstra(costs, indices=start, return_predecessors=True)
    closing = costs[:, [start]].toarray().ravel()
    path = [int(np.where(closing > 0, distances + closing, np.inf).argmin())]
    while path[-1] != start:
        path.append(int(before[path[-1]]))
    return members[path[::-1]].tolist()
