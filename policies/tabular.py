"""A policy that is written out: an action, or the probabilities of all, for each observation."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pargym.errors import UsageError
from pargym.policies.lookups.arrays import actions_lookup, columns_of, rows_lookup
from pargym.policies.lookups.dicts import ActionDict, is_keyed
from pargym.policies.lookups.keys import Domain, Lookup, as_array, keys_of, shown
from pargym.policies.lookups.player import LookupPlayer, naming
from pargym.policies.player import StepContext
from pargym.tabular.mdp import normalized
from pargym.types import Array

SAY_WHICH = "give pargym.greedy(values) for action values, or pargym.Policy(actions) for actions"


def is_written_out(given: Any) -> bool:
    """Whether it is a dict, an array or a list of numbers, and not something that plays by itself."""
    if isinstance(given, list | tuple):
        return bool(given) and all(
            isinstance(each, int | float | np.number) or is_written_out(each) for each in given
        )
    return is_keyed(given) or (hasattr(given, "__array__") and not hasattr(given, "predict"))


@dataclass(frozen=True, eq=False)
class ActionTable:
    """A dict or an array that the user has said to hold actions."""

    entries: Any

    name = "actions"

    def lookup_in(self, domain: Domain) -> Lookup:
        if is_keyed(self.entries):
            return ActionDict.of(self.entries, domain)
        try:
            array = as_array(self.entries)
        except ValueError:
            raise UsageError("its lists differ in length") from None
        if array.dtype.kind not in "biu":
            raise UsageError(
                f"actions are integers, and this array has {array.dtype}; give array.astype(int), or for "
                "action values pargym.greedy(values)"
            )
        return actions_lookup(array, domain)


@dataclass(frozen=True, eq=False)
class ProbabilityTable:
    entries: Array

    name = "probabilities"

    def lookup_in(self, domain: Domain) -> Lookup:
        return rows_lookup(self.entries, domain)


class ActionPlayer(LookupPlayer):
    """It plays its actions as they stand, whatever the masks say."""

    @property
    def samples(self) -> bool:
        return False

    def probabilities(self, now: StepContext) -> Array:
        observations = self.observed(now, now.live)
        with naming(self.name):
            columns = columns_of(entries := self.lookup(observations), self.actions)
            for k in np.flatnonzero(columns < 0):
                raise UsageError(
                    f"it has {shown(entries[k])} for the observation {shown(keys_of(observations)[k])}, "
                    f"which is not an action of {self.actions.space}"
                )
        return self.certain_of(columns)


class ProbabilityPlayer(LookupPlayer):
    """It draws by its probabilities as they stand, whatever the masks say."""

    @property
    def samples(self) -> bool:
        return True

    def probabilities(self, now: StepContext) -> Array:
        with naming(self.name):
            return normalized("a position's probabilities", self.lookup(self.observed(now, now.live)))

    def preferences(self, observations: Any, masks: Array) -> Any:
        return "probabilities", self.lookup(self.normalized(observations))[0]
