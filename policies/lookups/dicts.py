"""A dict by observation, or by observation and action. A DataFrame is read as one."""

import re
import reprlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from pargym.errors import UsageError, invalid
from pargym.policies.lookups.arrays import columns_of
from pargym.policies.lookups.keys import Domain, as_array, flattened, keys_of, shown
from pargym.randomness.global_rng import preserved_global_rng
from pargym.tabular.actions import Actions, axes_of
from pargym.types import Array

Key = tuple[int, ...]

# What `str` puts around the numbers of a tuple, a list or an array, with the names of NumPy's types.
_PUNCTUATION = re.compile(r"(?:np\.\w+|array)\(|np\.|[\s,()\[\]_]")
_TRUTHS = {"true": 1, "false": 0}


def is_keyed(given: Any) -> bool:
    """Whether it is a dict, or one of pandas's, which have an index."""
    return isinstance(given, Mapping) or (hasattr(given, "to_dict") and hasattr(given, "index"))


def as_mapping(given: Any) -> Mapping[Any, Any]:
    if isinstance(given, Mapping):
        return given
    if len(set(given.index)) < len(given.index):
        raise UsageError(
            f"the index of the {type(given).__name__} has an observation twice; keep one row of each"
        )
    return given.to_dict("index") if hasattr(given, "columns") else given.to_dict()


def parsed(key: Any) -> Key | None:
    """Its integers, also from the text that JSON leaves of them. None if it has anything else."""
    if type(key) is int:
        return (key,)
    numbers: list[Any] = []
    for part in flattened(key):
        if not isinstance(part, str):
            numbers.append(part)
            continue
        try:
            words = _PUNCTUATION.sub(" ", part).lower().split()
            numbers += [_TRUTHS[word] if word in _TRUTHS else float(word) for word in words]
        except ValueError:
            return None
    if all(type(each) is int or (isinstance(each, Real) and each % 1 == 0) for each in numbers):
        return tuple(map(int, numbers))
    return None


def is_row(entry: Any) -> bool:
    """Whether it has something for each action, and is not one number."""
    return isinstance(entry, Mapping | list | tuple) or bool(getattr(entry, "ndim", 0))


@dataclass(frozen=True)
class ActionDict:
    """It gives entries as `arrays.actions_lookup` does."""

    entries: dict[Key, Any]
    actions: Actions

    @classmethod
    def of(cls, given: Any, domain: Domain) -> "ActionDict":
        entries = _by_key(mapping := as_mapping(given), domain.key_length)
        if not entries and _by_key(mapping, domain.key_length + 1):
            raise UsageError(
                "its keys have one number more than an observation; if they are (observation, action) pairs "
                "with action values, give pargym.greedy(values)"
            )
        _require_an_observation(mapping, entries, domain)
        return cls(entries, domain.actions)

    def __call__(self, observations: Any) -> Array:
        columns = [self._column(tuple(key)) for key in keys_of(observations).tolist()]
        return keys_of(self.actions.batch(np.array(columns)))

    def _column(self, key: Key) -> int:
        if key not in self.entries:
            raise UsageError(f"the dict has no action for the observation {shown(key)}")
        entry = self.entries[key]
        are_floats = any(isinstance(part, float) for part in flattened(entry))
        if are_floats or (column := _column(entry, self.actions)) is None:
            advice = "; if these are action values, give pargym.greedy(values)" if is_row(entry) else ""
            raise UsageError(
                f"the dict has {reprlib.repr(entry)} for the observation {shown(key)}, which is not an "
                f"action of {self.actions.space}{advice}"
            )
        return column


@dataclass(frozen=True)
class ValueDict:
    """Each of `rows` is a sequence of values, or a dict of them by action. `default` fills gaps in those."""

    rows: dict[Key, Any]
    actions: Actions
    default: float | None

    @classmethod
    def of(cls, given: Any, domain: Domain) -> "ValueDict":
        mapping, length = as_mapping(given), domain.key_length
        first: Any = next(iter(mapping.values()), [])
        if is_row(first):
            rows, default = _by_key(mapping, length), _default_of(first)
        else:
            rows, default = _rows_of_pairs(mapping, length, domain.actions), _default_of(mapping)
        _require_an_observation(mapping, rows, domain)
        return cls(rows, domain.actions, default)

    def __call__(self, observations: Any) -> Array:
        """A value that is not known is masked. All are equal for an observation that the dict lacks."""
        keys = keys_of(observations).tolist()
        values = np.zeros((len(keys), self.actions.count))
        gaps, columns = np.zeros(values.shape, np.bool_), dict[tuple[Any, ...], list[int]]()
        for k, key in enumerate(keys):
            if (row := self.rows.get(tuple(key))) is None:
                continue
            if not isinstance(row, Mapping):
                values[k] = self._numbers(row, key, self.actions.count)
            elif row:
                if (labels := tuple(row)) not in columns:
                    columns[labels] = self._columns(labels)
                values[k], gaps[k] = self.default or 0, self.default is None
                values[k, columns[labels]] = self._numbers(list(row.values()), key, len(row))
                gaps[k, columns[labels]] = False
        return np.ma.masked_array(values, gaps) if gaps.any() else values

    def _numbers(self, row: Any, key: Any, count: int) -> Array:
        try:
            return as_array(row).astype(float).reshape(count)
        except (TypeError, ValueError):
            allowed = f"{self.actions.count} numbers, one for each action"
            raise invalid(f"the dict's entry for {shown(key)}", row, allowed) from None

    def _columns(self, labels: tuple[Any, ...]) -> list[int]:
        """A learner's own words for all the actions, as at the head of a DataFrame, count by their order."""
        columns = [column for label in labels if (column := _column(label, self.actions)) is not None]
        if len(set(columns)) == len(labels):
            return columns
        if not columns and len(labels) == self.actions.count and not any(map(parsed, labels)):
            return list(range(len(labels)))
        raise UsageError(
            f"the values are labelled {reprlib.repr(list(labels))}, which are not different actions of "
            f"{self.actions.space}"
        )


def _column(label: Any, actions: Actions) -> int | None:
    """That of an action in the env's own form, as text, or by its name."""
    if isinstance(label, str) and label in (actions.given_names or ()):
        return actions.names.index(label)
    if not (parts := parsed(label)) or len(parts) not in (1, len(axes_of(actions.space) or ())):
        return None
    if not actions.is_compound:
        return column if 0 <= (column := parts[0] - actions.first_number) < actions.count else None
    return column if (column := columns_of(np.array([parts]), actions).item()) >= 0 else None


def _by_key(mapping: Mapping[Any, Any], *lengths: int) -> dict[Key, Any]:
    """Keys of any other form, such as "terminal", are left out."""
    entries: dict[Key, Any] = {}
    for given, entry in mapping.items():
        if (key := parsed(given)) is not None and len(key) in lengths:
            if key in entries:
                raise UsageError(f"the dict has {shown(key)} twice, once as {given!r}; keep one of them")
            entries[key] = entry
    return entries


def _rows_of_pairs(mapping: Mapping[Any, Any], length: int, actions: Actions) -> dict[Key, Any]:
    if actions.given_names:
        numbers = {name: actions[column] for column, name in enumerate(actions.names)}
        mapping = {
            (*key[:-1], numbers.get(key[-1], key[-1])) if isinstance(key, tuple) and key else key: value
            for key, value in mapping.items()
        }
    rows: dict[Key, Any] = {}
    for key, value in _by_key(mapping, length + 1, length + len(axes_of(actions.space) or ())).items():
        rows.setdefault(key[:length], {})[key[length:]] = value
    if not rows and _by_key(mapping, length):
        raise UsageError(
            "the dict has one number for each observation, and greedy needs one for each action; if they are "
            "actions, give pargym.Policy(actions)"
        )
    return rows


def _default_of(mapping: Any) -> float | None:
    """The number that it gives for a key that it lacks, if that is always the same."""
    factory = int if isinstance(mapping, Counter) else getattr(mapping, "default_factory", None)
    if not callable(factory):
        return None
    with preserved_global_rng():
        one, other = factory(), factory()
    return float(one) if isinstance(one, Real) and one == other else None


def _require_an_observation(mapping: Mapping[Any, Any], entries: dict[Key, Any], domain: Domain) -> None:
    if mapping and not domain.has_any(entries):
        raise UsageError(
            f"none of the keys, such as {reprlib.repr(next(iter(mapping)))}, is an observation of this env, "
            f"whose space is {domain.space}"
        )
