"""The table of an env that is not one of our games, and following its episodes through the rows."""

import contextlib
import reprlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import EnumMeta
from functools import cached_property
from typing import Any, cast

import gymnasium as gym
import numpy as np

from pargym.envs.sources.wrappers import is_watcher, layers, step_limits
from pargym.errors import UsageError, integer, invalid
from pargym.randomness.global_rng import preserved_global_rng
from pargym.solvers.base import Verdicts
from pargym.solvers.tabular.mdp import Mdp
from pargym.solvers.tabular.observations import Observations
from pargym.solvers.tabular.optimum import EndlessGainError, regrets_of
from pargym.solvers.tabular.plan import Plan
from pargym.solvers.tabular.stepping.rows import find_rows
from pargym.solvers.tabular.stepping.stepper import StateFunction
from pargym.solvers.tabular.toy_text import Rules, UnfaithfulError, has_rules, read_rules
from pargym.types import Array

_TOY_TEXT_ACTIONS = {
    "BlackjackEnv": ["stick", "hit"],
    "CliffWalkingEnv": ["up", "right", "down", "left"],
    "FrozenLakeEnv": ["left", "down", "right", "up"],
    "TaxiEnv": ["south", "north", "east", "west", "pick up", "drop off"],
}


@dataclass(eq=False)
class Tabulation:
    """Actions are indices from 0, and `steps` are the moves that an episode has made so far.

    Attributes:
        mdp: The arrays. `mdp.max_steps` is the step limit.
        shown: Each row's number in `observations`.
        size: How many rows play can reach. They come first, and the rest are for starts that are chosen.
        hidden: Whether some row is a distribution over several states.
        seeds: Those that the starts were taken from, if any.
        knows_starts: Whether `mdp.starts` are the true probabilities.
        from_rules: Whether it was read from `P`, and so has a row for every state.
    """

    name: str
    mdp: Mdp
    observations: Observations
    shown: Array
    size: int
    action_names: list[str] | None
    hidden: bool = False
    seeds: list[int] | None = None
    knows_starts: bool = True
    from_rules: bool = False
    _followed: dict[tuple[Any, ...], Array] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def plan(self) -> Plan:
        """The best play. It raises a `UsageError` where that has no bound."""
        return Plan(self.mdp)

    def observation(self, row: int) -> Any:
        return self.observations.values[self.shown[row]]

    def rows_showing(self, observation: Any) -> Array:
        order, numbers = self._by_observation
        number = self.observations.find(observation)
        return order[slice(*numbers.searchsorted([number, number + 1]))]

    def first_row(self, observation: Any, mask: Any) -> int:
        rows = self.rows_showing(observation)
        rows = rows[~self.mdp.terminal[rows] if self.from_rules else self.mdp.starts[rows] > 0]
        if not len(rows):
            raise UsageError(
                f"the table of {self.name} has no start at {reprlib.repr(observation)}; "
                + ("play one of its seeds" if self.seeds else "reset the env that it lists, with no options")
            )
        return self._with_mask(rows, mask)

    def next_row(self, row: int, action: int, observation: Any, mask: Any, terminated: bool | None) -> int:
        key = row, action, self.observations.find(observation), terminated
        if (rows := self._followed.get(key)) is None:  # this runs at every step of every episode
            rows = self._followed[key] = self._rows_after(row, action, observation, terminated)
        return self._with_mask(rows, mask)

    def _rows_after(self, row: int, action: int, observation: Any, terminated: bool | None) -> Array:
        moves, move = self.mdp.moves, row * self.mdp.legal.shape[1] + action
        rows = moves.indices[moves.indptr[move] : moves.indptr[move + 1]]
        rows = rows[self.shown[rows] == self.observations.find(observation)]
        final = self.mdp.terminal[rows]
        if terminated is not False or not final.all():  # a truncation may be an end too
            rows = rows[final == bool(terminated)]
        if not len(rows):
            if np.isnan(self.mdp.rewards[row, action]):
                raise unlisted_move(self.name)
            raise UsageError(
                f"in the table of {self.name}, action {action} at {reprlib.repr(self.observation(row))} "
                f"cannot lead to {reprlib.repr(observation)}; play the env that it lists, with the same "
                "options and wrappers"
            )
        return rows

    def action_values(self, rows: Any, steps: Any) -> Array:
        """(n, A). A masked move may beat the best legal one, and is NaN if it was not listed."""
        return self.plan.at(rows, steps)[0]

    def best_actions(self, rows: Any, steps: Any) -> Array:
        return self.plan.at(rows, steps)[1]

    def judge(self, rows: Any, steps: Any, actions: Any) -> Verdicts:
        """Each action's regret against the best legal one. A masked action is never optimal."""
        (values, best), legal, taken = self.plan.at(rows, steps), self.mdp.legal[rows], np.arange(len(rows))
        regrets = regrets_of(values, legal)[taken, actions]
        if np.isnan(regrets).any():
            raise unlisted_move(self.name)
        return Verdicts(regrets, best, legal[taken, actions] & (regrets == 0))

    @cached_property
    def _by_observation(self) -> tuple[Array, Array]:
        order = self.shown.argsort(kind="stable")
        return order, self.shown[order]

    def _with_mask(self, rows: Array, mask: Any) -> int:
        if len(rows) > 1 and mask is not None:
            given = np.asarray(mask, np.bool_)
            rows = rows[(self.mdp.legal[rows] == (given | ~given.any())).all(axis=1)]
        if len(rows) != 1:
            raise UsageError(
                f'in {self.name} the mask tells rows apart; give info["action_mask"] as action_masks'
            )
        return int(rows[0])


def unlisted_move(name: str) -> UsageError:
    return UsageError(
        f"the policy takes a masked action, which makes {name} fail or leads to too many states, so its "
        'table does not list what follows; let the policy obey info["action_mask"], as greedy does'
    )


def has_usable_rules(env: gym.Env[Any, Any]) -> bool:
    """Whether the env has toy-text's `P`, and no wrapper that changes what that says."""
    *wrappers, _ = layers(env)
    return has_rules(env) and all(is_watcher(w) or type(w) is gym.wrappers.TimeLimit for w in wrappers)


def tabulate_env(
    make: Callable[[], gym.Env[Any, Any]],
    name: str,
    *,
    state: StateFunction | None = None,
    seeds: Iterable[int] | None = None,
    may_step: bool = True,
) -> Tabulation:
    """Read the env's `P`, or else step it. Without `may_step`, an env that strays from its `P` is refused."""
    if state is not None and not callable(state):
        raise invalid("state", state, "a function of the env, such as lambda env: (env.x, env.y)")
    seeds = None if seeds is None else _checked_seeds(seeds)
    with preserved_global_rng(), contextlib.closing(make()) as env:
        if not isinstance(env.action_space, gym.spaces.Discrete):
            raise UsageError(
                f"cannot tabulate {name}: its actions must be Discrete, not {env.action_space}; number "
                "them in a gymnasium.ActionWrapper"
            )
        names, space = _action_names(env), cast(Any, env.observation_space)
        if has_usable_rules(env) and state is None and seeds is None:
            with contextlib.suppress(*[UnfaithfulError] * may_step), contextlib.closing(make()) as other:
                limit = min(step_limits(env), default=None)
                return _from_rules(read_rules(env.unwrapped, other.unwrapped, name, limit), name, names)
    try:
        mdp, observations, shown, hidden = find_rows(make, state, seeds)
    except UsageError as error:
        raise UsageError(f"cannot tabulate {name}: {error}") from error.__cause__
    states = state_numbers(observations.stacked()[shown], mdp.terminal, space)
    order = np.arange(len(shown)) if states is None else _by_state(states, mdp.terminal, space.n)
    table = Tabulation(name, mdp.part(order), observations, shown[order], len(order), names, hidden, seeds)
    if mdp.max_steps is None and not _has_bound(table):
        raise UsageError(
            f"cannot tabulate {name}: its par has no bound, since play can gain reward for ever or must "
            "pay for ever; give it a step limit, with max_episode_steps or gymnasium.wrappers.TimeLimit"
        )
    return table


def _from_rules(rules: Rules, name: str, action_names: list[str] | None) -> Tabulation:
    mdp, states, reached, knows_starts = rules
    observations, rows = Observations(), np.flatnonzero(reached)
    for state in range(count := states.max() + 1):
        observations.add(state)
    order = np.r_[rows[_by_state(states[rows], mdp.terminal[rows], count)], np.flatnonzero(~reached)]
    table = Tabulation(name, mdp.part(order), observations, states[order], len(rows), action_names)
    table.knows_starts, table.from_rules = knows_starts, True
    return table


def state_numbers(observations: Array, terminal: Array, space: Any) -> Array | None:
    """Each row's observation as a number from 0, if they are `Discrete`, and those in play keep to that."""
    if (
        not isinstance(space, gym.spaces.Discrete)
        or observations.ndim > 1
        or observations.dtype.kind not in "biu"
    ):
        return None
    numbers = observations.astype(np.int64) - space.start
    return None if (numbers[~terminal] // space.n).any() else numbers


def _by_state(states: Array, terminal: Array, count: Any) -> Array:
    """An order for the rows. With as many rows as states, an array for either then means the same."""
    order, playing = np.lexsort((terminal, states)), np.flatnonzero(~terminal)
    if len(states) == count and np.isin(np.arange(count), states[playing]).sum() == len(playing):
        final, order = order[terminal[order]], np.full(count, -1)
        order[states[playing]] = playing
        order[order < 0] = final
    return order


def _has_bound(table: Tabulation) -> bool:
    with contextlib.suppress(EndlessGainError):
        return bool(np.isfinite(table.plan.mean()))
    return False


def _checked_seeds(seeds: Any) -> list[int]:
    if not isinstance(seeds, Iterable) or not (listed := [integer("a seed", seed, 0) for seed in seeds]):
        raise invalid("seeds", seeds, "a list of one or more integers, such as range(100)")
    return listed


def _action_names(env: Any) -> list[str] | None:
    """As toy-text, Atari or Minigrid have them, or the env's own `action_names`."""
    base = env.unwrapped
    if any(isinstance(layer, gym.ActionWrapper) for layer in layers(env)):
        return None
    names = getattr(base, "action_names", None) or getattr(base, "get_action_meanings", list)()
    if not names and isinstance(actions := getattr(base, "actions", None), EnumMeta):
        members: Any = actions
        names = {member.value: member.name for member in members}
    if type(base).__module__.startswith("gymnasium."):
        names = _TOY_TEXT_ACTIONS.get(type(base).__name__, [])
    if isinstance(names, dict):
        names = [names.get(env.action_space.start + action) for action in range(len(names))]
    fits = isinstance(names, list | tuple) and len(names) == env.action_space.n and None not in names
    return list(map(str, names)) if fits else None
