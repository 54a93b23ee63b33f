"""The return of a fixed policy, which makes a Markov chain of the game. The chain need not end."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from pargym.tabular.mdp import Matrix
from pargym.tabular.solving.linear import solve
from pargym.types import Array

UNREACHED = -9999  # as SciPy marks it


def chain_values(chain: Matrix, rewards: Array, gamma: float) -> Array:
    """The expected return from each position.

    With no discount, it is infinite where the chain can enter a trap that pays or costs for ever, and NaN
    where the sum has no limit.
    """
    if gamma < 1:
        return solve(gamma * chain, rewards)
    traps = find_traps(chain)
    trapped, endless = traps >= 0, np.zeros(len(rewards))
    if rewards[trapped].any():
        trends = _trends(chain[trapped][:, trapped], rewards[trapped], traps[trapped])
        for trend in (-1, 1, np.nan):
            targets = np.zeros(len(rewards), np.bool_)
            targets[trapped] = np.isnan(trends) if np.isnan(trend) else trends == trend
            with np.errstate(invalid="ignore"):
                endless[next_towards(chain, targets) != UNREACHED] += trend * np.inf
    finite = ~trapped & (endless == 0)
    return solve(scale_rows(chain, finite), rewards * finite) + endless


def find_traps(chain: Matrix) -> Array:
    """A number for each set of positions in which the chain goes round for ever, and -1 elsewhere."""
    count, labels = csgraph.connected_components(chain, connection="strong")
    origins, ends = labels.repeat(np.diff(chain.indptr)), labels[chain.indices]
    closed = np.zeros(count, np.bool_)
    closed[origins] = True
    closed[origins[origins != ends]] = False
    return np.where(closed[labels], labels, -1)


def next_towards(graph: Matrix, targets: Array) -> Array:
    """The next position on a shortest path to a target. It is S at a target, and UNREACHED with no path."""
    size = len(targets)
    backwards = sparse.vstack([graph.T.tocsr(), sparse.csr_array(targets[None])], format="csr")
    backwards.resize(size + 1, size + 1)  # the search begins at one more node, which leads to every target
    return csgraph.breadth_first_order(backwards, size)[1][:size]


def scale_rows(chain: Matrix, factors: Array) -> Matrix:
    """Multiply each row by its factor. With booleans, the chain then ends wherever they are false."""
    return sparse.diags_array(factors.astype(np.float64), format="csr") @ chain


def _trends(chain: Matrix, rewards: Array, traps: Array) -> Array:
    """The sign of each position's long-run reward: 0 if its trap has no rewards, and NaN if they cancel."""
    _, roots, traps = np.unique(traps, return_index=True, return_inverse=True)
    pays, costs = (np.bincount(traps, signs) > 0 for signs in (rewards > 0, rewards < 0))
    trends = pays.astype(np.float64) - costs
    if (mixed := pays & costs).any():  # then it is the sign of what a round trip from one position pays
        away = mixed[traps]
        away[roots] = False
        trips = (rewards + chain @ solve(scale_rows(chain, away), rewards * away))[roots]
        trends[mixed] = np.where(abs(trips) > 1e-9 * abs(rewards).max(), np.sign(trips), np.nan)[mixed]
    return trends[traps]
