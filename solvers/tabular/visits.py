"""Where a policy goes, in expectation over all its episodes."""

import contextlib
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from pargym.progress import progress
from pargym.solvers.tabular.chains import chain_values, find_traps, scale_rows
from pargym.solvers.tabular.linear import PrecisionError, solve
from pargym.solvers.tabular.mdp import Matrix, Mdp
from pargym.types import Array

_NEGLIGIBLE = 1e-18
_LONG_LIMIT = 10_000
# The chance of lasting this many times the longest expected length is below 2 ** -75.
_NEVER_REACHED = 150


@dataclass(frozen=True)
class Evaluation:
    """A policy's exact expectations, over the starts and all chance, within the env's step limit.

    Attributes:
        mean: The expected return, with no discount.
        success: The probability that an episode ends in success. It is None for a toy-text env.
        length: The expected number of moves. It is infinite if there is no step limit and play may not end.
        visits: (S,): the expected number of moves made from each position.
    """

    mean: float
    success: float | None
    length: float
    visits: Array = field(repr=False)


def evaluate(mdp: Mdp, ask: Callable[[Array], Array]) -> Evaluation:
    """`ask(rows)` gives the policy's probabilities. It is asked only about positions that it reaches."""
    rows, policy = _reached(mdp, ask)
    starts, rewards = mdp.starts[rows], (policy * mdp.rewards[rows]).sum(axis=1)
    stalls = policy * ~mdp.legal[rows] if mdp.max_stalls else np.zeros_like(policy)
    walk = _Walk(mdp.chain(policy - stalls, rows)[:, rows], stalls.sum(axis=1), mdp.max_stalls or 1)
    if mdp.max_steps is None or walk.ends_well_before(mdp.max_steps):
        stays, cut_short = walk.to_the_end(starts)
    else:
        stays, cut_short = walk.for_steps(starts, mdp.max_steps)

    visits, terminal = np.zeros(len(mdp.starts)), mdp.terminal[rows]
    visits[rows] = np.where(terminal, 0, stays)
    if np.isfinite(stays).all():
        mean = stays @ rewards
    else:
        mean = starts[starts > 0] @ chain_values(mdp.chain(policy, rows)[:, rows], rewards, 1)[starts > 0]
    endings = np.where(terminal, stays, 0) + cut_short
    success = None if mdp.success is None else min(1.0, float(endings @ mdp.success[rows]))
    return Evaluation(float(mean), success, float(visits.sum()), visits)


def _reached(mdp: Mdp, ask: Callable[[Array], Array]) -> tuple[Array, Array]:
    """The positions that the policy can reach, in order, and its probabilities in each."""
    seen, policy = mdp.starts > 0, np.zeros(mdp.legal.shape)
    new, depth = np.flatnonzero(seen), 0
    with progress("Following the policy", None) as bar:
        while len(new := new[~mdp.terminal[new]]) and depth != mdp.max_steps:
            policy[new] = chances = ask(new)
            origins, actions = np.nonzero(chances)
            following = mdp.moves[new[origins] * chances.shape[1] + actions].indices
            new, depth = np.unique(following[~seen[following]]).astype(np.int64), depth + 1
            seen[new] = True
            bar.update(note=f"step {depth:,}")
    return np.flatnonzero(seen), policy[seen]


@dataclass(frozen=True)
class _Walk:
    """A chain in which a position may also stall: stay where it is, up to `max_stalls` times in a row.

    Its methods give the expected number of steps begun in each position, and the probability that an
    episode is truncated there.
    """

    onward: Matrix
    stalling: Array  # each position's probability
    max_stalls: int

    def ends_well_before(self, limit: int) -> bool:
        """Whether a limit is so far off that it changes no digit. Then solving beats stepping."""
        if limit > _LONG_LIMIT:
            with contextlib.suppress(PrecisionError):
                moves, chain = self._without_stalls()
                return bool(_NEVER_REACHED * chain_values(chain, moves, 1).max() <= limit)
        return False

    def to_the_end(self, starts: Array) -> tuple[Array, Array]:
        moves, chain = self._without_stalls()
        trapped = find_traps(chain) >= 0
        arrivals = solve(scale_rows(chain, ~trapped).T.tocsr(), starts)
        return np.where(trapped, np.inf, arrivals * moves), arrivals * self.stalling**self.max_stalls

    def for_steps(self, starts: Array, limit: int) -> tuple[Array, Array]:
        backward, stays, cut_short = self.onward.T, np.zeros(len(starts)), np.zeros(len(starts))
        stallers = np.flatnonzero(self.stalling)
        stalling = self.stalling[stallers]
        here, arrivals = starts, deque([starts[stallers]])
        with progress("Evaluating", limit) as bar:
            for step in range(limit):
                if here.sum() * (limit - step) < _NEGLIGIBLE:
                    break
                stays += here
                stalled, here = here[stallers] * stalling, backward @ here
                if len(arrivals) == self.max_stalls:  # those who came that long ago and never left
                    stuck = np.minimum(stalled, arrivals.popleft() * stalling**self.max_stalls)
                    stalled -= stuck
                    cut_short[stallers] += stuck
                arrivals.append(here[stallers])
                here[stallers] += stalled
                bar.advance()
        return stays, cut_short + here

    def _without_stalls(self) -> tuple[Array, Matrix]:
        """The expected moves of one stay in each position, and the chain from stay to stay."""
        moves = np.polyval(np.ones(self.max_stalls), self.stalling)  # 1 + p + p**2 + ...
        return moves, scale_rows(self.onward, moves)
