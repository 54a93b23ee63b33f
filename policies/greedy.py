"""The policy that takes the best action by a table or a network of action values."""

import random
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces

from pargym.errors import UsageError, fraction, invalid
from pargym.policies.lookups.arrays import ArrayLookup, rows_lookup
from pargym.policies.lookups.dicts import ValueDict, as_mapping, is_keyed, is_row, parsed
from pargym.policies.lookups.keys import Domain, Lookup, as_array, keys_of, shown
from pargym.policies.lookups.player import LookupPlayer, naming
from pargym.policies.lookups.rows import RowLookup, have_same_rows, model_behind
from pargym.policies.networks import OneHotInput, called, one_hot_size
from pargym.policies.player import StepContext, row_of
from pargym.tabular.actions import Actions
from pargym.tabular.observations import CompactObservations
from pargym.types import Array


def greedy(values: Any, *, epsilon: float = 0) -> "Greedy":
    """Make the policy that takes the legal action with the highest value, and the first of equals.

    The values are read whenever it is measured, so it follows a table or a network that goes on learning.

    Args:
        values: An array, a dict or a pandas `DataFrame` of action values, indexed by the observation, which
            is an integer or a tuple of them. Or the very array that a table's `optimal_q` or `policy_q` gave.
            Or a function or a torch module, which gets a batch of observations and gives a row of values
            for each. A dict's keys may also be `(observation, action)` pairs, or text as JSON leaves it. An
            observation that a dict lacks has equal values.
        epsilon: The probability that it takes a random legal action instead.

    Returns:
        A policy for `compare`, `watch`, `Tracker` and a table. It has Stable-Baselines3's `predict`, which
        knows no env, and so indexes an array by the observation itself and counts the actions from 0.

    Raises:
        UsageError: `values` is none of those, or `epsilon` is not from 0 to 1.

    Example:
        >>> q = np.zeros((16, 4))
        >>> pargym.tabulate("FrozenLake-v1").evaluate(pargym.greedy(q)).mean
        0.0
    """
    if isinstance(values, list | tuple):
        with suppress(TypeError, ValueError):
            values = np.array(values, float)
    if not (callable(values) or is_keyed(values) or len(getattr(values, "shape", ())) > 1):
        advice = " (for actions, give pargym.Policy(actions))" if hasattr(values, "shape") else ""
        raise invalid(
            "values", values, f"an array or a dict with a row of action values, or a function{advice}"
        )
    return Greedy(values, fraction("epsilon", epsilon))


class Greedy:
    """What `greedy` gives. `model` is that of the table by whose rows the values are, if they are."""

    name = "greedy"

    def __init__(self, values: Any, epsilon: float = 0) -> None:
        self.values, self.epsilon, self.model = values, epsilon, model_behind(values)

    @property
    def is_function(self) -> bool:
        return callable(self.values)

    def lookup_in(self, domain: Domain) -> Lookup:
        values, space, model = self.values, domain.space, self.model
        if self.is_function:
            if isinstance(space, spaces.Discrete) and one_hot_size(values) == space.n:
                return OneHotInput(values, int(space.start), int(space.n))
            return partial(called, values)
        if model is None:
            return ValueDict.of(values, domain) if is_keyed(values) else rows_lookup(as_array(values), domain)
        own = model.observation_space
        if isinstance(model.observations, CompactObservations):  # They are the same in any encoding.
            own = space if domain.key_length == len(model.observations[0]) else own
        if (own, model.actions.space) != (space, domain.actions.space):
            raise UsageError(
                f"its values are by the rows of a table with the spaces {own} and {model.actions.space}, and "
                f"this env has {space} and {domain.actions.space}"
            )
        return RowLookup(values, model, have_same_rows(model, domain.source.table if domain.source else None))

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
        action_masks: Any = None,
    ) -> tuple[Array, None]:
        """Stable-Baselines3's `predict`, for one observation or a batch."""
        values = self._values_for(observation, None if action_masks is None else np.shape(action_masks)[-1])
        legal = np.ones(values.shape, np.bool_) if action_masks is None else np.asarray(action_masks) != 0
        rows, legal = values.reshape(-1, values.shape[-1]), legal.reshape(-1, values.shape[-1])
        columns = _best(np.ma.getdata(rows), legal)
        for k in range(len(columns)) if self.epsilon else ():
            if random.random() < self.epsilon:
                columns[k] = random.choice(np.flatnonzero(legal[k]).tolist())
        actions = np.asarray(self.model.actions.each(columns)) if self.model else columns
        return actions if values.ndim > 1 else actions[0, ...], None

    def _values_for(self, observation: Any, width: int | None) -> Array:
        """With no env to ask, the form of the observations is taken from the values."""
        values = self.values
        if self.is_function:
            are_numbers = isinstance(observation, int | np.integer | np.ndarray) and np.ndim(observation) <= 1
            size = (
                one_hot_size(values) if are_numbers and np.asarray(observation).dtype.kind in "iu" else None
            )
            if size and size > 1 and np.shape(observation) != (size,):
                return OneHotInput(values, 0, size)(observation)
            return called(values, observation)
        if self.model and not isinstance(known := self.model.observations, CompactObservations):
            batch = known.unbatched(observation)
            found = RowLookup(values, self.model)([observation] if batch is None else batch)
            return found[0] if batch is None else found

        given = np.stack(observation, axis=-1) if isinstance(observation, tuple) else np.asarray(observation)
        is_single = given.ndim == (0 if key_length(values) == 1 else min(given.ndim, 1))
        keys = keys_of(given[None] if is_single else given)
        if self.model:
            found = RowLookup(values, self.model)(keys)
        elif is_keyed(values):
            found = _rows_in(as_mapping(values), keys, width)
        else:
            found = ArrayLookup(array := as_array(values), (0,) * (array.ndim - 1))(keys).astype(float)
        return found[0] if is_single else found


def key_length(values: Any) -> int | None:
    """How many integers index an array or a dict of action values. None if it has no key that tells."""
    if model := model_behind(values):
        return int(np.size(model.observations[0]))
    if not is_keyed(values):
        return len(values.shape) - 1
    entries = as_mapping(values).items()
    return next((len(key) - (not is_row(entry)) for given, entry in entries if (key := parsed(given))), None)


class GreedyPlayer(LookupPlayer):
    policy: Greedy

    @property
    def samples(self) -> bool:
        return self.policy.epsilon > 0

    @property
    def is_users_own(self) -> bool:
        return self.policy.is_function

    @property
    def tells_overruled(self) -> bool:
        return self.masks

    def probabilities(self, now: StepContext) -> Array:
        values, epsilon = self._values(now, observations := self.observed(now, now.live)), self.policy.epsilon
        legal = now.legal(now.live, self.actions) if self.masks else None
        legal = np.ones(values.shape, np.bool_) if legal is None else legal
        gaps, values = np.ma.getmaskarray(values), np.ma.getdata(values)
        columns, rows = _best(values, legal), np.arange(len(values))

        with naming(self.name):
            for k in np.flatnonzero((np.isnan(values) & legal).any(axis=1)).tolist():
                raise UsageError(f"an action value at {shown(row_of(observations, k))} is not a number")
            # A learner may count a missing value as 0, or leave its action out. Mostly both come to the same.
            is_open = gaps[rows, columns] & (np.where(gaps | ~legal, -np.inf, values).max(axis=1) < 0)
            for k in np.flatnonzero(is_open & (legal & ~gaps).any(axis=1)).tolist():
                raise UsageError(
                    f"at {shown(row_of(observations, k))} the dict has values below 0, and none for the "
                    f"action {self.actions.names[columns[k]]}; say what a missing one counts as, with a "
                    "defaultdict such as defaultdict(float, values)"
                )
        if now.overruled is not None:
            now.overruled[now.live] += (1 - epsilon) * ~legal[rows, _best(values, ~np.isnan(values))]
        return (1 - epsilon) * self.certain_of(columns) + epsilon * legal / legal.sum(axis=1, keepdims=True)

    def preferences(self, observations: Any, masks: Array) -> Any:
        if isinstance(self.lookup, RowLookup) and self.lookup.needs_the_past:
            return None
        return "values", np.ma.getdata(self.lookup(self.normalized(observations)))[0]

    def _values(self, now: StepContext, observations: Any) -> Array:
        if not self.policy.is_function:
            with naming(self.name):
                if isinstance(self.lookup, RowLookup):
                    return self.lookup.in_play(now, observations)
                return self.lookup(observations).astype(float)
        try:
            values = self.lookup(observations)
        except Exception as error:
            raise self.failure(now, now.live[0], error) from error
        if values.shape != (shape := (len(now.live), self.actions.count)):
            raise self.failure(now, now.live[0], f"gave action values of shape {values.shape}, not {shape}")
        return values


def _best(values: Array, legal: Array) -> Array:
    """A legal action wins even if its value is minus infinity."""
    return np.where(legal, np.nan_to_num(values), -np.inf).argmax(axis=-1)


def _rows_in(values: Mapping[Any, Any], keys: Array, width: int | None) -> Array:
    """A dict's values for `predict`, where only the masks may have told the number of actions."""
    first, entry = next(iter(values.items()), (0, [0]))
    if is_row(entry) and not isinstance(entry, Mapping):
        width = width or len(entry)
        if not isinstance(first, str):  # A training loop must not go through the whole dict at each step.
            asked = (tuple(key) if isinstance(first, tuple) else key[0] for key in keys.tolist())
            values = {first: entry} | {key: values[key] for key in asked if key in values}
    else:
        labels = {label for row in values.values() for label in row} if is_row(entry) else values
        width = width or max((key[-1] + 1 for key in map(parsed, labels) if key), default=len(labels))
    space = spaces.Box(-np.inf, np.inf, keys.shape[1:])
    return ValueDict.of(values, Domain(space, Actions(spaces.Discrete(width))))(keys)
