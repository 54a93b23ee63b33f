"""Where a policy goes, in expectation over all its episodes."""

import contextlib
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pargym.progress import progress
from pargym.tabular.mdp import Matrix, Mdp, Objective
from pargym.tabular.solving.chains import chain_values, find_traps, scale_rows
from pargym.tabular.solving.linear import PrecisionError, solve
from pargym.tabular.solving.optimum import Optimum
from pargym.types import Array

_NEGLIGIBLE = 1e-18
_LONG_LIMIT = 10_000
# The chance of lasting this many times the longest expected length is below 2 ** -75.
_NEVER_REACHED = 150

# It is told the visits at each step, or all of them at step 0 where the step makes no difference.
Listener = Callable[[int, Array], None]


class Expectations(NamedTuple):
    """As `Evaluation` has them. `policy` has the probabilities in `rows`, the positions that it can reach."""

    mean: float
    success: float | None
    length: float
    visits: Array
    rows: Array
    policy: Array


def follow_policy(mdp: Mdp, objective: Objective, ask: Callable[[Array], Array]) -> Expectations:
    """`ask(rows)` gives the policy's probabilities. It is asked only about positions that it reaches."""
    gamma, horizon = objective
    rows, policy = _reached(mdp, horizon, ask)
    starts, terminal = mdp.starts[rows], mdp.terminal[rows]

    stays, cut_short = _Walk.of(mdp, rows, policy, 1).within(starts, horizon)
    length, endings = float(stays[~terminal].sum()), np.where(terminal, stays, 0) + cut_short
    success = None if mdp.success is None else min(1.0, float(endings @ mdp.success[rows]))
    if gamma < 1:
        stays, _ = _Walk.of(mdp, rows, policy, gamma).within(starts, horizon)

    visits = np.zeros(len(mdp.starts))
    visits[rows] = np.where(terminal, 0, stays)
    rewards = _mean_rewards(policy, mdp.rewards[rows])
    if np.isfinite(stays).all():
        mean = stays @ rewards
    else:
        mean = starts[starts > 0] @ chain_values(mdp.chain(policy, rows)[:, rows], rewards, 1)[starts > 0]
    return Expectations(float(mean), success, length, visits, rows, policy)


def follow_optimum(mdp: Mdp, optimum: Optimum) -> Expectations:
    """The same for the best play. Within a horizon it depends on the step, and so has no one `policy`."""
    (gamma, horizon), choices, mean = optimum.objective, np.eye(mdp.legal.shape[1]), optimum.mean()
    if horizon is None:
        return follow_policy(mdp, optimum.objective, lambda rows: choices[optimum.at(rows, 0)[1]])
    here, visits, length = mdp.starts, np.zeros(len(mdp.starts)), 0.0
    for step in range(horizon):
        rows = np.flatnonzero(here * ~mdp.terminal)
        if here[rows].sum() * (horizon - step) < _NEGLIGIBLE:
            break
        visits[rows] += gamma**step * here[rows]
        length += here[rows].sum()
        here = here[rows] @ mdp.moves[rows * len(choices) + optimum.at(rows, step)[1]]
    return Expectations(mean, None, float(length), visits, rows[:0], choices[:0])


def policy_action_values(mdp: Mdp, objective: Objective, policy: Array, steps: Array | None) -> Array:
    """(S, A): the return of each action, and then the policy's. A horizon needs each row's `steps` so far."""
    gamma, horizon = objective
    chain, rewards = mdp.chain(policy), _mean_rewards(policy, mdp.rewards)
    if horizon is None or steps is None:
        return mdp.action_values(chain_values(chain, rewards, gamma), gamma)
    found, values = np.zeros(mdp.legal.shape), np.zeros(len(rewards))
    for left in range(1, horizon + 1):
        before, values = values, rewards + gamma * (chain @ values)
        has_settled = np.array_equal(before, values, equal_nan=True)
        rows = np.flatnonzero(steps <= horizon - left if has_settled else steps == horizon - left)
        found[rows] = mdp.rewards[rows] + gamma * (mdp.moves_of(rows) @ before).reshape(found[rows].shape)
        if has_settled:
            break
    return found


def losses_of(mdp: Mdp, found: Expectations, optimum: Optimum) -> tuple[Array, Array]:
    """For each move in `found.rows`: its regret times its visits, and the best move when it cost most."""
    rows, policy = found.rows, found.policy
    losses, largest, best = np.zeros(policy.shape), np.zeros(policy.shape), np.zeros(policy.shape, np.int64)

    def add(step: int, visits: Array) -> None:
        some = np.flatnonzero(visits)
        regrets, actions = optimum.regrets(rows[some], step)
        regrets = np.where(policy[some] > 0, regrets, 0)
        with np.errstate(invalid="ignore"):
            lost = np.where(regrets == 0, 0, visits[some, None] * policy[some] * regrets)
        losses[some] += lost
        best[some] = np.where(abs(lost) > largest[some], actions[:, None], best[some])
        largest[some] = np.maximum(largest[some], abs(lost))

    if len(rows):
        gamma, horizon = optimum.objective
        _Walk.of(mdp, rows, policy, gamma).within(mdp.starts[rows], horizon, add)
    return losses, best


def _mean_rewards(policy: Array, rewards: Array) -> Array:
    """A move that the policy never makes may be one that was not listed."""
    return (policy * rewards).sum(axis=1, where=policy > 0)


def _reached(mdp: Mdp, horizon: int | None, ask: Callable[[Array], Array]) -> tuple[Array, Array]:
    """The positions that the policy can reach, in order, and its probabilities in each."""
    seen, policy = mdp.starts > 0, np.zeros(mdp.legal.shape)
    new, depth = np.flatnonzero(seen), 0
    with progress("Following the policy", None, logged=True) as bar:
        while len(new := new[~mdp.terminal[new]]) and depth != horizon:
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
    episode is truncated there. A discount counts as a chance that the chain stops at each step.
    """

    onward: Matrix
    stalling: Array  # each position's probability
    max_stalls: int
    is_discounted: bool

    @classmethod
    def of(cls, mdp: Mdp, rows: Array, policy: Array, gamma: float) -> "_Walk":
        stalls = policy * ~mdp.legal[rows] if mdp.max_stalls else np.zeros_like(policy)
        onward = mdp.chain(gamma * (policy - stalls), rows)[:, rows]
        return cls(onward, gamma * stalls.sum(axis=1), mdp.max_stalls or 1, gamma < 1)

    def within(
        self, starts: Array, limit: int | None, tell: Listener = lambda *_: None
    ) -> tuple[Array, Array]:
        if limit is not None and not self._ends_well_before(limit):
            return self._for_steps(starts, limit, tell)
        found = self._to_the_end(starts)
        tell(0, found[0])
        return found

    def _ends_well_before(self, limit: int) -> bool:
        """Whether a limit is so far off that it changes no digit. Then solving beats stepping."""
        if limit > _LONG_LIMIT and not self.is_discounted:
            with contextlib.suppress(PrecisionError):
                moves, chain = self._without_stalls()
                return bool(_NEVER_REACHED * chain_values(chain, moves, 1).max() <= limit)
        return False

    def _to_the_end(self, starts: Array) -> tuple[Array, Array]:
        moves, chain = self._without_stalls()
        trapped = np.zeros(len(starts), np.bool_) if self.is_discounted else find_traps(chain) >= 0
        arrivals = solve(scale_rows(chain, ~trapped).T.tocsr(), starts)
        return np.where(trapped, np.inf, arrivals * moves), arrivals * self.stalling**self.max_stalls

    def _for_steps(self, starts: Array, limit: int, tell: Listener) -> tuple[Array, Array]:
        backward, stays, cut_short = self.onward.T, np.zeros(len(starts)), np.zeros(len(starts))
        stallers = np.flatnonzero(self.stalling)
        stalling = self.stalling[stallers]
        here, arrivals = starts, deque([starts[stallers]])
        with progress("Evaluating", limit, logged=True) as bar:
            for step in range(limit):
                if here.sum() * (limit - step) < _NEGLIGIBLE:
                    break
                stays += here
                tell(step, here)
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
