"""Reading an env that lists its own rules as Gymnasium's toy-text envs do.

`P[state][action]` is a list of (probability, next state, reward, terminated).
"""

import warnings
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from scipy import sparse

from pargym.errors import UsageError
from pargym.progress import progress
from pargym.solvers.tabular.chains import UNREACHED, next_towards
from pargym.solvers.tabular.mdp import MAX_POSITIONS, Mdp, normalized, too_many_positions
from pargym.solvers.tabular.numbering import MISSING
from pargym.types import Array

_OUTCOME = np.dtype([("move", "i8"), ("chance", "f8"), ("state", "i8"), ("reward", "f8"), ("ends", "?")])
_TRIAL_RESETS, _TRIAL_STEPS = 200, 1000


def has_rules(env: gym.Env[Any, Any]) -> bool:
    """Whether the env has a `P`, and states and actions that are numbered from 0."""
    base = env.unwrapped
    numbered = (base.observation_space, base.action_space)
    return hasattr(base, "P") and all(isinstance(s, spaces.Discrete) and s.start == 0 for s in numbered)


class ToyText:
    """The table of an unwrapped env, which this plays in. Its rows are in the order of their states.

    In `P` it is a move that ends the game, and in a table a position. So a state that play can enter both
    with and without ending has two rows, and its number stands for the one where play goes on.

    Attributes:
        mdp: The arrays.
        states: Each row's state.
        knows_starts: Whether `mdp.starts` are the env's true probabilities.
    """

    def __init__(self, env: Any, name: str, max_steps: int | None, *, from_anywhere: bool = False) -> None:
        """With `from_anywhere`, it also lists the states that only a chosen start leads to."""
        count, width = int(env.observation_space.n), int(env.action_space.n)
        if count > MAX_POSITIONS:
            raise too_many_positions(name)
        env.render_mode = None
        outcomes = _outcomes(env.P, name, count, width)
        starts, self.knows_starts = _starts(env, name, count)
        _require_faithful(env, name)

        # Node 2s is state s in play, and node 2s + 1 is state s after the end.
        origins, actions = np.divmod(outcomes["move"], width)
        following = 2 * outcomes["state"] + outcomes["ends"]
        roots = np.zeros((count, 2), np.bool_)
        roots[:, 0] = from_anywhere or not self.knows_starts
        roots[outcomes["state"][outcomes["ends"]], 0] = from_anywhere
        roots[starts > 0, 0] = True
        backwards = sparse.csr_array((outcomes["chance"], (following, 2 * origins)), (2 * count, 2 * count))
        nodes = np.flatnonzero(next_towards(backwards, roots.ravel()) != UNREACHED)
        self.states, terminal, size = nodes // 2, nodes % 2 == 1, len(nodes)
        rows = np.full(2 * count, MISSING)
        rows[nodes] = np.arange(size)
        self._rows = np.where(rows[::2] == MISSING, rows[1::2], rows[::2])

        kept = rows[2 * origins] != MISSING
        moves, chances = (rows[2 * origins] * width + actions)[kept], outcomes["chance"][kept]
        rewards = np.bincount(moves, chances * outcomes["reward"][kept], size * width).reshape(size, width)
        legal = np.ones((size, width), np.bool_)
        if hasattr(env, "action_mask"):  # as Taxi has
            legal[~terminal] = [env.action_mask(state) for state in self.states[~terminal].tolist()]
        elif not from_anywhere and "action_mask" in env.reset(seed=0)[1]:
            warnings.warn(
                f"{name} has no method action_mask(state), so its table takes every action as legal",
                stacklevel=3,
            )
        matrix = sparse.csr_array((chances, (moves, rows[following[kept]])), (size * width, size))
        starts = np.where(terminal, 0, starts[self.states])
        self.mdp = Mdp(starts, terminal, None, legal, rewards, matrix, max_steps)

    def find(self, states: Array) -> Array:
        """Each state's row, or MISSING."""
        known = (states >= 0) & (states < len(self._rows))
        return np.where(known, self._rows[np.where(known, states, 0)], MISSING)


def _outcomes(rules: Any, name: str, count: int, width: int) -> Array:
    """Every outcome that can happen. Move `s * A + a` is action `a` in state `s`."""
    parts = []
    with progress("Reading P", count) as bar:
        for state in range(count):
            try:
                listed = [(state * width + a, *each) for a in range(width) for each in rules[state][a]]
                parts.append(np.array(listed, _OUTCOME))
            except (LookupError, TypeError, ValueError):
                raise UsageError(
                    f"P[{state}] of {name} must give each action a list of "
                    "(probability, next state, reward, terminated)"
                ) from None
            bar.advance()
    outcomes = np.concatenate(parts)
    moves, chances = outcomes["move"], outcomes["chance"]
    sums = np.bincount(moves, chances, count * width)
    faults = {
        "has probabilities that are below 0 or do not sum to 1": np.r_[
            np.flatnonzero(~(abs(sums - 1) <= 1e-5)), moves[chances < 0]
        ],
        f"leads to a state outside 0 to {count - 1}": moves[outcomes["state"] // count != 0],
        "has a reward that is not a finite number": moves[~np.isfinite(outcomes["reward"])],
    }
    for fault, found in faults.items():
        if len(found):
            raise UsageError(f"P[{found[0] // width}][{found[0] % width}] of {name} {fault}")
    chances /= sums[moves]
    return outcomes[chances > 0]


def _starts(env: Any, name: str, count: int) -> tuple[Array, bool]:
    """The probabilities, and whether they are exact. An env that lists none may always start alike."""
    if hasattr(env, "initial_state_distrib"):
        listed = np.asarray(env.initial_state_distrib, np.float64)
        if listed.shape != (count,):
            raise UsageError(f"the initial_state_distrib of {name} must have {count} probabilities")
        return normalized(f"the initial_state_distrib of {name}", listed), True
    seen = [env.reset(seed=seed)[0] for seed in range(_TRIAL_RESETS)]
    return np.bincount(seen, minlength=count) / len(seen), len(set(seen)) == 1


def _require_faithful(env: Any, name: str) -> None:
    """An env's `step` may do more than its `P` says. Random play finds the plain cases."""
    if getattr(env, "fickle_passenger", False):
        raise UsageError(f"the P of {name} leaves out its fickle passenger")
    state, _ = env.reset(seed=0)
    for action in np.random.default_rng(0).integers(env.action_space.n, size=_TRIAL_STEPS).tolist():
        after, reward, terminated, truncated, _ = env.step(action)
        if not any(
            chance > 0 and (to, ends) == (after, terminated) and abs(paid - reward) <= 1e-6 * (1 + abs(paid))
            for chance, to, paid, ends in env.P[state][action]
        ):
            raise UsageError(
                f"{name} does not follow its P: action {action} in state {state} led to state {after} with "
                f"reward {reward} and terminated={terminated}, which P does not list"
            )
        if truncated:
            raise UsageError(f"{name} truncates its own episodes; leave that to max_episode_steps")
        state = env.reset()[0] if terminated else after
