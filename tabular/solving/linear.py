"""Solving x = b + P x, where P holds the probabilities of a chain that ends for certain."""

import itertools

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from pargym.errors import UsageError
from pargym.progress import progress
from pargym.tabular.mdp import Matrix
from pargym.types import Array

# The answer is exact for a `b` that is off by at most this share of its largest entry, or it is withheld.
TOLERANCE = 1e-5

_SMALL_COMPONENT = 64
_ALWAYS_FACTORED = 4096
_ROWS_AT_ONCE = 2**15
_RESTARTS, _ITERATIONS = 4, 2500


class PrecisionError(UsageError):
    """Floating point cannot give the answer."""

    def __init__(self) -> None:
        super().__init__(
            "from some positions this policy takes billions of moves to end, too many for a precise value; "
            "give a gamma below 1, or a step limit"
        )


def solve(chain: Matrix, b: Array) -> Array:
    """Solve one strongly connected component at a time, each after all those that it leads to.

    A component is a largest set of positions that can all reach each other. Most are single positions.
    """
    labels = csgraph.connected_components(chain, connection="strong")[1]
    order = labels.argsort(kind="stable")  # SciPy labels a component only after those that it leads to
    x, scale = np.zeros(len(b)), abs(b).max(initial=0)
    with progress("Solving", len(b), logged=True) as bar:
        for start, stop in itertools.pairwise(_cuts(np.bincount(labels))):
            rows = order[start:stop]
            leaving = chain[rows]
            system = sparse.eye_array(len(rows), format="csr") - _within(leaving, rows)
            known = b[rows] + leaving @ x
            is_one_component = labels[rows[0]] == labels[rows[-1]]
            x[rows] = (
                _one_component(system, known, scale)
                if is_one_component
                else _factored(system, known, "NATURAL")
            )
            bar.update(stop)
    if not _error(b + chain @ x - x, x) <= TOLERANCE * scale:
        raise PrecisionError
    return x


def _cuts(sizes: Array) -> list[int]:
    """Where the pieces begin and end. Each is one large component, or a run of small ones."""
    ends, large = np.cumsum(sizes), sizes > _SMALL_COMPONENT
    regular = ends[np.searchsorted(ends, np.arange(_ROWS_AT_ONCE, ends[-1], _ROWS_AT_ONCE))]
    return np.unique(np.r_[0, (ends - sizes)[large], ends[large], regular, ends[-1]]).tolist()


def _within(leaving: Matrix, rows: Array) -> Matrix:
    """`leaving[:, rows]`, in a time that does not grow with the number of columns."""
    entries, order = leaving.tocoo(), rows.argsort()
    places = order[np.searchsorted(rows[order], entries.col).clip(max=len(rows) - 1)]
    kept = rows[places] == entries.col
    return sparse.csr_array((entries.data[kept], (entries.row[kept], places[kept])), (len(rows), len(rows)))


def _one_component(system: Matrix, known: Array, scale: float) -> Array:
    """Factors stay sparse in a long, thin graph such as Hanoi's. In a compact one, iterating is quicker."""
    if len(known) > _ALWAYS_FACTORED:
        radius = csgraph.dijkstra(abs(system), indices=0, unweighted=True).max()
        if radius**2 < len(known):
            x = np.zeros(len(known))
            for _ in range(_RESTARTS):  # each run mends what the last one's rounding left
                with np.errstate(all="ignore"):
                    x += linalg.bicgstab(system, known - system @ x, rtol=1e-8, maxiter=_ITERATIONS)[0]
                if abs(known - system @ x).max() <= 1e-13 * max(scale, abs(x).max()):
                    return x
    return _factored(system, known, "MMD_AT_PLUS_A")


def _factored(system: Matrix, known: Array, ordering: str) -> Array:
    try:  # the diagonal dominates, so it serves as the pivots
        factors = linalg.splu(system.tocsc(), ordering, diag_pivot_thresh=0, options={"SymmetricMode": True})
    except RuntimeError:  # singular, after rounding
        raise PrecisionError from None
    return factors.solve(known)


def _error(residual: Array, x: Array) -> float:
    """The residual is itself rounded, by about the last digit of x."""
    return abs(residual).max() + np.finfo(np.float64).eps * abs(x).max()
