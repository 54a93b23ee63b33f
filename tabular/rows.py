"""The rows of a table, which are derived from a model's states: what a player can know."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csgraph

from pargym.tabular.beliefs import beliefs
from pargym.tabular.bisimulation import minimized
from pargym.tabular.graph import Graph
from pargym.tabular.mdp import Mdp, Outcomes
from pargym.types import Array


@dataclass(frozen=True, eq=False)
class Rows:
    """The process that a player faces. Where nothing is hidden, a row is a state.

    Attributes:
        shown: Each row's number among the model's observations.
        hidden: Whether some row is a distribution over several states.
        rewards_tell: Whether a player who saw the rewards could know more of what is hidden.
    """

    mdp: Mdp
    shown: Array
    hidden: bool = False
    rewards_tell: bool = False

    def showing(self, observation_number: int) -> Array:
        order, numbers = self._by_observation
        first, last = numbers.searchsorted([observation_number, observation_number + 1])
        return order[first:last]

    @cached_property
    def earliest_steps(self) -> Array:
        """The fewest steps that lead to each row. It is infinite where none do."""
        graph = self.mdp.chain(np.ones_like(self.mdp.legal))
        return csgraph.dijkstra(
            graph, indices=np.flatnonzero(self.mdp.starts), unweighted=True, min_only=True
        )

    @cached_property
    def _by_observation(self) -> tuple[Array, Array]:
        order = self.shown.argsort(kind="stable")
        return order, self.shown[order]


def derive_rows(
    states: Mdp, outcomes: Outcomes | None, shown: Array, numbers: Array | None, max_steps: int | None
) -> Rows:
    """`numbers` has each observation's place in its space, where that is `Discrete`."""
    rows = Rows(states, shown)
    if len(np.unique(2 * shown + states.terminal)) < len(shown):  # some states look alike
        known = beliefs(minimized(Graph.of(states, outcomes, shown)), max_steps)
        mdp, _, shown = known.graph.as_arrays(states.legal.shape[1])
        rows = Rows(mdp, shown, known.hidden, known.rewards_tell)
    if numbers is None:
        return rows
    order = _order_by_observation(numbers[rows.shown], rows.mdp.terminal)
    return replace(rows, mdp=rows.mdp.part(order), shown=rows.shown[order])


def _order_by_observation(numbers: Array, terminal: Array) -> Array:
    """Where each row in play can have its observation's own number, the final rows fill the gaps.

    So an array that has as many rows as the table means the same, whether it goes by rows or by observations.
    """
    order, playing = np.lexsort((terminal, numbers)), np.flatnonzero(~terminal)
    own = numbers[playing]
    if len(np.unique(own)) < len(own) or not ((own >= 0) & (own < len(numbers))).all():
        return order
    placed = np.full(len(numbers), -1)
    placed[own] = playing
    placed[placed < 0] = order[terminal[order]]
    return placed
