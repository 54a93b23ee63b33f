"""Reading an env that lists its own rules as Gymnasium's toy-text envs do.

`P[state][action]` is a list of (probability, next state, reward, terminated).
"""

from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from scipy import sparse

from pargym.errors import UsageError
from pargym.progress import progress
from pargym.solvers.tabular.chains import UNREACHED, next_towards
from pargym.solvers.tabular.mdp import MAX_POSITIONS, Mdp, normalized, too_many_positions
from pargym.types import Array

_OUTCOME = np.dtype([("move", "i8"), ("chance", "f8"), ("state", "i8"), ("reward", "f8"), ("ends", "?")])
_TRIAL_RESETS, _TRIAL_STEPS = 200, 1000


def has_rules(env: gym.Env[Any, Any]) -> bool:
    """Whether the env has a `P`, and states and actions that are numbered from 0."""
    base = env.unwrapped
    numbered = (base.observation_space, base.action_space)
    return hasattr(base, "P") and all(isinstance(s, spaces.Discrete) and s.start == 0 for s in numbered)


class UnfaithfulError(UsageError):
    """The env does more than its `P` says."""


class Rules(NamedTuple):
    """The table of every state, with each row's state, and whether `mdp.starts` are the true probabilities.

    In `P` it is a move that ends the game, and in a table a position. So a state that play can enter with
    an end has a second row, which is final. `reached` marks the rows that play can reach from the starts.
    """

    mdp: Mdp
    states: Array
    reached: Array
    knows_starts: bool


def read_rules(env: Any, other: Any, name: str, max_steps: int | None) -> Rules:
    """It plays in both envs, which are unwrapped, and must be alike."""
    count, width = int(env.observation_space.n), int(env.action_space.n)
    if count > MAX_POSITIONS:
        raise too_many_positions(name)
    env.render_mode = other.render_mode = None
    outcomes = _outcomes(env.P, name, count, width)
    starts, knows_starts = _starts(env, name, count)
    _require_faithful(other, env.P, name)

    # Node 2s is state s in play, and node 2s + 1 is state s after the end.
    following = 2 * outcomes["state"] + outcomes["ends"]
    nodes = np.union1d(2 * np.arange(count), following)
    states, terminal, size = nodes // 2, nodes % 2 == 1, len(nodes)
    origins, actions = np.divmod(outcomes["move"], width)
    origins, following = nodes.searchsorted(2 * origins), nodes.searchsorted(following)
    moves, chances = origins * width + actions, outcomes["chance"]
    rewards = np.bincount(moves, chances * outcomes["reward"], size * width).reshape(size, width)
    legal = np.ones((size, width), np.bool_)
    if hasattr(env, "action_mask"):  # as Taxi has
        legal[~terminal] = [env.action_mask(state) for state in range(count)]
        legal[~legal.any(axis=1)] = True
    matrix = sparse.csr_array((chances, (moves, following)), (size * width, size))
    mdp = Mdp(np.where(terminal, 0, starts[states]), terminal, None, legal, rewards, matrix, max_steps)

    roots = mdp.starts > 0
    if not knows_starts:
        roots |= ~terminal & ~np.isin(states, states[terminal])
    backwards = sparse.csr_array((chances, (following, origins)), (size, size))
    return Rules(mdp, states, next_towards(backwards, roots) != UNREACHED, knows_starts)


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


def _require_faithful(env: Any, rules: Any, name: str) -> None:
    """A `step` may do more than `P` says, and each env may draw its own `P`. Random play looks for that."""
    if getattr(env, "fickle_passenger", False):
        raise UnfaithfulError(f"the P of {name} leaves out its fickle passenger")
    state, info = env.reset(seed=0)
    if "action_mask" in info and not hasattr(env, "action_mask"):
        raise UnfaithfulError(
            f"the P of {name} leaves out its masks, and it has no method action_mask(state)"
        )
    for action in np.random.default_rng(0).integers(env.action_space.n, size=_TRIAL_STEPS).tolist():
        after, reward, terminated, truncated, _ = env.step(action)
        if not any(
            chance > 0 and (to, ends) == (after, terminated) and abs(paid - reward) <= 1e-6 * (1 + abs(paid))
            for chance, to, paid, ends in rules[state][action]
        ):
            raise UnfaithfulError(
                f"{name} does not follow its P: action {action} in state {state} led to state {after} with "
                f"reward {reward} and terminated={terminated}, which P does not list"
            )
        if truncated:
            raise UnfaithfulError(f"{name} truncates its own episodes; leave that to max_episode_steps")
        state = env.reset()[0] if terminated else after
