"""How often a policy makes each move, from which its endings and its cycles follow."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pargym.evaluation.tables.asking import TablePolicy
from pargym.tabular.mdp import Mdp, Objective
from pargym.tabular.solving.expectations import follow_policy
from pargym.types import Array

_NEGLIGIBLE = 1e-18


@dataclass(frozen=True, eq=False)
class Play:
    """`counts` is (S, A): how often each move is made in an episode, on average and with no discount."""

    mdp: Mdp
    counts: Array

    @classmethod
    def of(cls, policy: TablePolicy, horizon: int | None) -> "Play":
        mdp, ask = policy.model.rows.mdp, policy.ask
        counts = np.zeros(mdp.legal.shape)
        if ask is None and policy.objective.horizon is not None:
            return cls(mdp, _counts_of_optimum(policy))
        if ask is None:
            optimum, choices = policy.model.optimum(policy.objective), np.eye(policy.model.actions.count)
            ask = lambda rows: choices[optimum.at(rows, 0)[1]]  # noqa: E731
        found = follow_policy(mdp, Objective(1, horizon), ask)
        counts[found.rows] = np.where(found.policy > 0, found.visits[found.rows, None], 0) * found.policy
        return cls(mdp, counts)

    @property
    def length(self) -> float:
        return float(self.counts.sum())

    @cached_property
    def endings(self) -> Array:
        """(S,): the chance that an episode ends in each row. A move that is made for ever ends none."""
        arrivals = np.nan_to_num(self.counts, posinf=0).ravel() @ self.mdp.moves
        return np.where(self.mdp.terminal, arrivals + self.mdp.starts, 0)

    @property
    def ends(self) -> float:
        return min(1.0, float(self.endings.sum()))

    @cached_property
    def habits(self) -> Array:
        """(S, A): true for the action that it takes most in each row that it visits."""
        return (self.counts > 0) & (np.arange(self.counts.shape[1]) == self.counts.argmax(axis=1)[:, None])


def _counts_of_optimum(policy: TablePolicy) -> Array:
    """Within a horizon, the best move depends on the step."""
    mdp, optimum = policy.model.rows.mdp, policy.model.optimum(policy.objective)
    here, counts = mdp.starts, np.zeros(mdp.legal.shape)
    for step in range(policy.objective.horizon or 0):
        rows = np.flatnonzero(here * ~mdp.terminal)
        if here[rows].sum() < _NEGLIGIBLE:
            break
        columns = optimum.at(rows, step)[1]
        counts[rows, columns] += here[rows]
        here = here[rows] @ mdp.moves[rows * policy.model.actions.count + columns]
    return counts
