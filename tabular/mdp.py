"""A finite Markov decision process, as arrays."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from pargym.errors import UsageError
from pargym.types import Array

MAX_POSITIONS = 5_000_000

Matrix: TypeAlias = Any  # a SciPy sparse array in CSR form, with no stored zeros

ROUNDING = 1e-5  # of a sum of probabilities, which are often float32

# Expected returns are sums of floats, so two equally good moves can differ by their rounding.
TIE = 1e-9


class Objective(NamedTuple):
    """What play is judged by: the sum of the rewards of `horizon` steps, or of all, discounted by `gamma`."""

    gamma: float = 1
    horizon: int | None = None


@dataclass(frozen=True)
class Mdp:
    """S positions and A actions. A final position's moves lead nowhere and pay nothing.

    Attributes:
        starts: (S,) probabilities.
        terminal: (S,) booleans.
        success: (S,) booleans for an episode that ends there, or None where there is no such thing.
        legal: (S, A) booleans.
        rewards: (S, A) expected rewards. A move that was not listed has NaN, and leads nowhere.
        moves: (S * A, S) probabilities. Row `s * A + a` says where action `a` leads from position `s`.
        max_stalls: How many illegal moves in a row end an episode, if any number does.
    """

    starts: Array
    terminal: Array
    success: Array | None
    legal: Array
    rewards: Array
    moves: Matrix
    max_stalls: int | None = None

    def expected(self, values: Array) -> Array:
        """(S, A): the expectation of `values` over the position that follows each move."""
        return (self.moves @ values).reshape(self.legal.shape)

    def action_values(self, values: Array, gamma: float) -> Array:
        """(S, A): each move's reward, plus the discounted `values` of what follows."""
        following = self.expected(values)
        following *= gamma
        following += self.rewards
        return following

    def chain(self, weights: Array, positions: Array | None = None) -> Matrix:
        """Where each of `positions`, or of all, leads when its actions are taken with these `weights`."""
        rows, actions = np.nonzero(weights)
        origins = rows if positions is None else positions[rows]
        choice = from_rows(
            np.count_nonzero(weights, axis=1),
            origins * weights.shape[1] + actions,
            weights[rows, actions],
            self.moves.shape[0],
        )
        return choice @ self.moves

    def moves_of(self, positions: Array) -> Matrix:
        """The rows of `moves` that belong to these positions."""
        width = self.legal.shape[1]
        return self.moves[(positions[:, None] * width + np.arange(width)).ravel()]

    def part(self, positions: Array) -> "Mdp":
        """These positions alone, in this order. No move may lead out of them."""
        arrays = {name: getattr(self, name)[positions] for name in ("starts", "terminal", "legal", "rewards")}
        return replace(self, **arrays, moves=self.moves_of(positions)[:, positions])

    def only_legal(self) -> "Mdp":
        """The same, but that each masked move is a copy of a legal one, so that no optimum needs it."""
        if self.legal.all():
            return self
        size, width = self.legal.shape
        actions = np.where(self.legal, np.arange(width), self.legal.argmax(axis=1)[:, None])
        moves = (np.arange(size)[:, None] * width + actions).ravel()
        return replace(self, rewards=np.take_along_axis(self.rewards, actions, 1), moves=self.moves[moves])


class Outcomes(NamedTuple):
    """All that can come of each move, for simulating it. One state may follow with several rewards.

    Attributes:
        bounds: (S * A + 1,): the outcomes of move `s * A + a` run from its bound to the next.
        following: (K,): each outcome's state.
        chances: (K,): its probability.
        rewards: (K,): its reward, or the mean of that if it has noise.
        noise: (K, 2): the standard deviation of normal noise in the reward, and the width of uniform noise.
            Noise of any other form has NaN. It is None where no reward has noise.
        truncated: (S,): whether an episode that ends in the state is truncated, and not terminated.
    """

    bounds: Array
    following: Array
    chances: Array
    rewards: Array
    noise: Array | None
    truncated: Array

    def as_mdp(self, starts: Array, terminal: Array, legal: Array) -> Mdp:
        """A move with no outcomes was not listed, unless its state is final."""
        counts = np.diff(self.bounds)
        means = np.bincount(np.arange(len(counts)).repeat(counts), self.chances * self.rewards, len(counts))
        rewards = np.where(counts > 0, means, np.nan).reshape(legal.shape)
        rewards[terminal] = 0
        moves = from_rows(counts, self.following.copy(), self.chances.copy(), len(terminal))
        moves.sum_duplicates()
        return Mdp(starts, terminal, None, legal, rewards, moves)


def from_rows(lengths: Array, columns: Array, entries: Array, width: int) -> Matrix:
    """A sparse array from its rows' lengths, and their entries one row after another."""
    bounds = np.zeros(len(lengths) + 1, np.int32)
    np.cumsum(lengths, out=bounds[1:])
    parts = entries.astype(np.float64, copy=False), columns.astype(np.int32, copy=False), bounds
    return sparse.csr_array(parts, shape=(len(lengths), width))


def normalized(what: str, probabilities: Array) -> Array:
    """Rows that sum to 1 without their rounding. Those that are not probabilities are refused."""
    sums = probabilities.sum(axis=-1, keepdims=True, dtype=np.float64)
    wrong = ~(abs(sums[..., 0] - 1) <= ROUNDING) | (probabilities < 0).any(axis=-1)
    if wrong.any():
        example = np.array2string(probabilities[wrong][0], precision=4, threshold=8, max_line_width=200)
        raise UsageError(
            f"{what} must be at least 0 and sum to 1, got {example}, whose sum is {sums[wrong][0, 0]:.6g}"
        )
    return probabilities / sums


def too_many_positions(name: str) -> UsageError:
    return UsageError(
        f"tabulate holds up to {MAX_POSITIONS:,} positions, and this {name} has more; choose a smaller size"
    )
