"""The best return from every position, by value iteration.

With no discount, value iteration is right only if it starts below the answer. So it starts from the values
of a policy that heads for the nearest end, which in a shortest-path puzzle are the answer already.
"""

import contextlib
import itertools
from dataclasses import replace

import numpy as np

from pargym.compiling.decorators import kernel
from pargym.errors import UsageError
from pargym.progress import progress
from pargym.tabular.mdp import TIE, Mdp
from pargym.tabular.solving.chains import UNREACHED, chain_values, find_traps, next_towards
from pargym.tabular.solving.linear import PrecisionError
from pargym.types import Array

_STAY = -1  # in place of an action, where a position's value is that of doing nothing more
_NOISE = 1e-14  # a smaller relative gain is rounding
_FIRST_CHECK = 64  # sweeps, before looking for a circle that pays
_FIRST_EVALUATION = 8  # sweeps, before the first step of policy iteration


class UnboundedError(UsageError):
    """With no discount and no step limit, no return is best."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"par has no bound, since {cause}; give a discount, as gamma=0.99, or a step limit, as "
            "tabulate(env, max_steps=100)"
        )


def optimal_values(mdp: Mdp, gamma: float) -> Array:
    """(S,): the best expected return with no step limit. It is -inf where every policy pays for ever."""
    actions = _nearest_end(mdp, mdp.terminal | _can_rest(mdp), np.ones_like(mdp.legal))
    lost = actions == UNREACHED
    actions[lost] = 0 if gamma < 1 else _STAY
    values = _values_of(mdp, actions, gamma)
    if gamma == 1 and lost.any():
        # A position that cannot end is worth -inf, unless play can gain for ever from there.
        _iterate_values(mdp, gamma, np.zeros(len(values)), np.full(len(values), _STAY))
        values[lost] = -np.inf
    _iterate_values(mdp, gamma, values, actions)
    return values


def best_values(action_values: Array, legal: Array) -> Array:
    return action_values.max(axis=1, where=legal, initial=-np.inf)


def regrets_of(action_values: Array, legal: Array) -> Array:
    """What each move loses against the best legal one. A masked move may gain."""
    top = best_values(action_values, legal)[:, None]
    with np.errstate(invalid="ignore"):
        return np.where((action_values == top) | (abs(top - action_values) <= TIE), 0, top - action_values)


def quickest_best_actions(mdp: Mdp, action_values: Array) -> Array:
    """(S,): an optimal policy for no step limit. Of equally good moves it takes those that end soonest.

    Any best-valued move will not do: one that leads round in a circle loses nothing, and never arrives.
    """
    best = mdp.legal & (regrets_of(action_values, mdp.legal) == 0)
    can_end = _nearest_end(mdp, mdp.terminal, best) != UNREACHED
    # Where no best move ends for certain, play must at least arrive where there is nothing more to gain.
    ends = mdp.terminal | (~can_end & (abs(action_values.max(axis=1)) <= 1e-9))
    race = replace(mdp, terminal=ends, rewards=np.where(best, -1.0, -np.inf))
    actions = _nearest_end(race, ends, best)
    racing = actions >= 0
    race.rewards[~racing] = -np.inf
    lengths = chain_values(mdp.chain(_weights(mdp, actions)), -1.0 * racing, 1)
    _iterate_values(race, 1, np.where(actions == UNREACHED, -np.inf, lengths), actions)
    return np.where(racing, actions, best.argmax(axis=1))


def _can_rest(mdp: Mdp) -> Array:
    """Where play can go on, or end, without any reward or cost."""
    free = (mdp.rewards == 0) & ~mdp.terminal[:, None]
    while True:
        resting = free.any(axis=1)
        if not resting.any():
            return resting
        kept = free & (mdp.expected(~(resting | mdp.terminal)) == 0)
        if np.array_equal(kept, free):
            return resting
        free = kept


def _nearest_end(mdp: Mdp, ends: Array, allowed: Array) -> Array:
    """Allowed actions that reach `ends` for certain: _STAY at those, and UNREACHED where none do."""
    while True:
        ahead = next_towards(mdp.chain(allowed), ends)
        lost = ahead == UNREACHED
        safe = allowed & (mdp.expected(lost) == 0) if lost.any() else allowed
        if np.array_equal(safe[~lost], allowed[~lost]):
            break
        allowed = safe
    moves, width = mdp.moves, allowed.shape[1]
    onward = moves.indices == ahead.repeat(np.diff(moves.indptr[::width]))
    chances = type(moves)((moves.data * onward, moves.indices, moves.indptr), moves.shape).sum(axis=1)
    actions = (chances.reshape(allowed.shape) * allowed).argmax(axis=1)
    return np.select([ends, lost], [_STAY, UNREACHED], actions)


def _weights(mdp: Mdp, actions: Array) -> Array:
    return actions[:, None] == np.arange(mdp.legal.shape[1])


def _values_of(mdp: Mdp, actions: Array, gamma: float) -> Array:
    weights = _weights(mdp, actions)
    return chain_values(mdp.chain(weights), (weights * mdp.rewards).sum(axis=1), gamma)


def _iterate_values(mdp: Mdp, gamma: float, values: Array, actions: Array) -> None:
    """Raise `values` until they are optimal. `actions` keeps the action that last raised each."""
    moves = mdp.moves
    with progress("Finding the best values", None, logged=True) as bar:
        for sweeps in itertools.count(1):
            raised = _sweep(moves.indptr, moves.indices, moves.data, mdp.rewards, gamma, values, actions)
            if not raised:
                return
            bar.update(note=f"sweep {sweeps} raised {raised:,}")
            if sweeps.bit_count() > 1:
                continue
            if gamma < 1 and sweeps >= _FIRST_EVALUATION and raised > len(values) // 2:
                # Sweeps close in only at the rate of the discount. Solving for the policy leaps ahead.
                with contextlib.suppress(PrecisionError):
                    np.maximum(values, _values_of(mdp, actions, gamma), out=values)
            # Moves that each raised a value can close a circle only if going round it pays.
            is_due = gamma == 1 and sweeps >= _FIRST_CHECK
            if is_due and (find_traps(mdp.chain(_weights(mdp, actions))) >= 0).any():
                raise UnboundedError("play can gain reward for ever")


@kernel(allocates=False)
def _sweep(
    bounds: Array,
    following: Array,
    chances: Array,
    rewards: Array,
    gamma: float,
    values: Array,
    actions: Array,
) -> int:
    """Each position uses the newest values of the others, which SciPy's products cannot do.

    Later rows lie further from the starts, so going backwards carries a reward a long way in one sweep.
    """
    raised, width = 0, rewards.shape[1]
    for position in range(len(values) - 1, -1, -1):
        before = values[position]
        for action in range(width):
            move, expected = position * width + action, 0.0
            for k in range(bounds[move], bounds[move + 1]):
                expected += chances[k] * values[following[k]]
            value = rewards[position, action] + gamma * expected
            if value - values[position] > _NOISE * abs(value):
                values[position], actions[position] = value, action
        raised += values[position] != before
    return raised
