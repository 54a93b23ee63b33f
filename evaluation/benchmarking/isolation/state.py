"""All that a policy holds, saved so that it can be put back in place."""

import operator
import sys
from typing import Any

import numpy as np

from pargym.evaluation.benchmarking.isolation.references import (
    CONTAINERS,
    References,
    is_constant,
    references,
)
from pargym.evaluation.benchmarking.isolation.saved import (
    Checksums,
    Saved,
    SavedArrays,
    SavedContainers,
    SavedGenerators,
    SavedNames,
    SavedVariables,
    is_generator,
)

# What `restore_small` goes through, so that it costs less than a few steps of an env.
_SMALL_OBJECTS = 300
_SMALL_LENGTH = 100
_SMALL_BYTES = 2**13

_MAX_COPIED_BYTES = 2**28


class PolicyState:
    """What can be reached from `roots`: closures, attributes, the globals that code uses, and what they hold.

    Copying all of it for each episode would take far longer than playing. So it is saved once. The small
    things nearest to the roots, where a policy keeps its memory, can be put back on their own.

    Attributes:
        unknown: The types that it met and cannot look into, such as iterators and other libraries' objects.
    """

    def __init__(self, roots: list[Any], *, skip_logs: bool) -> None:
        self.unknown: list[type] = []
        self._skip_logs, self._room = skip_logs, _MAX_COPIED_BYTES
        self._seen: dict[int, Any] = {}
        self._small: list[Saved] = []
        self._large: list[Saved] = []
        self._tables: list[tuple[Any, int]] = []  # each large dict and list, with its length
        level, behind_large = roots, list[Any]()
        while level and len(self._seen) < _SMALL_OBJECTS:
            following: list[Any] = []
            for kind, objects in self._new_by_type(level):
                small, large = _by_size(kind, objects)
                following += self._save(kind, small, self._small)
                behind_large += self._save(kind, large, self._large)
                if issubclass(kind, dict | list):
                    self._tables += [(table, len(table)) for table in large]
            level = following
        level += behind_large
        while level:
            groups = self._new_by_type(level)
            level = []
            for kind, objects in groups:
                level += self._save(kind, objects, self._large)

    def restore_small(self) -> bool:
        """Put back the small things, and drop new entries of the large tables. Says whether any changed."""
        changed = [saved.restore(False) for saved in self._small]
        for table, length in self._tables:
            changed.append(len(table) > length)
            drop_last = table.popitem if isinstance(table, dict) else table.pop
            while len(table) > length:
                drop_last()
        return any(changed)

    def restore(self, *, rewind: bool = False) -> bool:
        """Put back everything, and say whether anything had changed. Generators go on, unless `rewind`."""
        changed = [saved.restore(rewind) for saved in self._small + self._large]
        return any(changed)

    def _new_by_type(self, objects: list[Any]) -> list[tuple[type, list[Any]]]:
        """A table may have a million entries, so this avoids a Python call for each."""
        groups = []
        for kind in dict.fromkeys(map(type, objects)):
            if not is_constant(kind):
                new = {
                    id(each): each for each in objects if type(each) is kind and id(each) not in self._seen
                }
                self._seen |= new
                groups.append((kind, list(new.values())))
        return groups

    def _save(self, kind: type, objects: list[Any], into: list[Saved]) -> list[Any]:
        """Save objects of one `kind`, and give what they lead to."""
        if not objects:
            return []
        if is_generator(kind):
            self._large.append(SavedGenerators(objects))
            return []
        if issubclass(kind, np.ndarray):
            return self._save_arrays(objects, into)
        if _is_tensor(kind):
            dense = [each for each in objects if each.layout == sys.modules["torch"].strided]
            self._save_numbers(dense, into)
            found = References(
                [], [(each, "grad") for each in dense if each.is_leaf], len(dense) < len(objects)
            )
        else:
            found = references(kind, objects, skip_logs=self._skip_logs)
        if found.unknown:
            self.unknown.append(kind)
        if found.namespaces:
            into.append(SavedNames(found.namespaces))
        following = found.objects
        if found.variables:
            into.append(variables := SavedVariables(found.variables))
            following += variables.held
        if issubclass(kind, CONTAINERS):
            into.append(containers := SavedContainers(objects))
            following += containers.held
        return following

    def _save_arrays(self, arrays: list[Any], into: list[Saved]) -> list[Any]:
        if not any(dtype.hasobject for dtype in set(map(operator.attrgetter("dtype"), arrays))):
            self._save_numbers(arrays, into)
            return []
        self.unknown.append(np.ndarray)  # an entry that is replaced is not put back
        self._save_numbers([array for array in arrays if not array.dtype.hasobject], into)
        return [item for array in arrays if array.dtype.hasobject for item in array.flat]

    def _save_numbers(self, arrays: list[Any], into: list[Saved]) -> None:
        if arrays and (size := sum(map(operator.attrgetter("nbytes"), arrays))) <= self._room:
            self._room -= size
            into.append(SavedArrays(arrays))
        elif arrays:
            into.append(Checksums(arrays))


def _is_tensor(kind: type) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and issubclass(kind, torch.Tensor)


def _by_size(kind: type, objects: list[Any]) -> tuple[list[Any], list[Any]]:
    """The small ones and the large ones. Reading any tensor is slow, so all of those count as large."""

    def is_large(each: Any) -> bool:
        if issubclass(kind, np.ndarray):
            return each.nbytes > _SMALL_BYTES
        return len(each) > _SMALL_LENGTH if issubclass(kind, (*CONTAINERS, tuple)) else _is_tensor(kind)

    return [each for each in objects if not is_large(each)], list(filter(is_large, objects))
