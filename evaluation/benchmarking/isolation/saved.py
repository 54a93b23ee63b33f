"""Saved contents, which can be put back in place. Each class saves many objects of one kind, for speed."""

import operator
import random
import sys
import zlib
from collections.abc import Callable, Iterable
from itertools import chain, islice
from types import ModuleType
from typing import Any, Protocol

import numpy as np

from pargym.evaluation.benchmarking.budget import UncountedLearningError

Variable = tuple[Any, str]  # an object, and the name of one of its attributes

_UNSET = object()


class Saved(Protocol):
    def restore(self, rewind: bool) -> bool:
        """Put back what has changed, and say whether anything had. Generators go on, unless `rewind`."""


class SavedVariables:
    """Globals, closures' cells, slots and classes' attributes."""

    def __init__(self, variables: list[Variable]) -> None:
        self._variables = variables
        self.held = [_value(*variable) for variable in variables]

    def restore(self, rewind: bool) -> bool:
        changed = False
        for (owner, name), old in zip(self._variables, self.held, strict=True):
            new = _value(owner, name)
            if new is old or (not rewind and _stays(name, new)):
                continue
            changed = True
            if old is _UNSET:
                delattr(owner, name)
            else:
                setattr(owner, name, old)
        return changed


class SavedNames:
    """Which attributes some classes or modules have. A module that is imported later may stay."""

    def __init__(self, namespaces: Iterable[Any]) -> None:
        self._names = [(each, set(vars(each))) for each in namespaces]

    def restore(self, rewind: bool) -> bool:
        changed = False
        for namespace, names in self._names:
            for name in vars(namespace).keys() - names if len(vars(namespace)) > len(names) else ():
                value = vars(namespace)[name]
                if not (name.startswith("__") or isinstance(value, ModuleType) or _stays(name, value)):
                    delattr(namespace, name)
                    changed = True
        return changed


class SavedContainers:
    """Which objects some lists, deques, sets or dicts hold. All the containers are of one type."""

    def __init__(self, containers: list[Any]) -> None:
        self._containers, self._are_dicts = containers, isinstance(containers[0], dict)
        self._sizes = list(map(len, containers))
        self._keys = list(chain.from_iterable(containers)) if self._are_dicts else []
        self.held = list(self._values())

    def restore(self, rewind: bool) -> bool:
        if (
            list(map(len, self._containers)) == self._sizes
            and _are_same(self._values(), self.held)
            and _are_same(chain.from_iterable(self._containers), self._keys)
        ):
            return False
        changed, keys, held = False, iter(self._keys), iter(self.held)
        for container, size in zip(self._containers, self._sizes, strict=True):
            old = list(islice(held, size))
            if self._are_dicts:
                changed |= _restore_dict(container, dict(zip(islice(keys, size), old, strict=True)), rewind)
            else:
                changed |= _restore_items(container, old, rewind)
        return changed

    def _values(self) -> Iterable[Any]:
        if self._are_dicts:
            return chain.from_iterable(map(operator.methodcaller("values"), self._containers))
        return chain.from_iterable(self._containers)


class SavedArrays:
    """The numbers in NumPy's arrays or in torch's tensors. All are of one type."""

    def __init__(self, arrays: list[Any]) -> None:
        self._arrays, self._read = arrays, _reader(arrays[0])
        self._saved = list(map(self._read, arrays))

    def restore(self, rewind: bool) -> bool:
        if all(map(operator.eq, map(self._read, self._arrays), self._saved)):
            return False
        for array, old in zip(self._arrays, self._saved, strict=True):
            if self._read(array) == old:
                continue
            if isinstance(array, np.ndarray):
                array[...] = np.frombuffer(old, array.dtype).reshape(array.shape)
            else:
                numbers = sys.modules["torch"].frombuffer(bytearray(old), dtype=array.dtype)
                array.data.copy_(numbers.reshape(array.shape))
        return True


class Checksums:
    """For arrays and tensors that are too large to copy. A change can be noticed, and not undone."""

    def __init__(self, arrays: list[Any]) -> None:
        self._arrays = arrays
        self._sums = self._now()

    def restore(self, rewind: bool) -> bool:
        if self._now() != self._sums:
            raise UncountedLearningError(
                "the policy wrote to its arrays while it was scored, and they are too large to put back "
                "after each episode; give a policy that does not learn, or store, as it plays"
            )
        return False

    def _now(self) -> list[int]:
        return [
            zlib.crc32(
                np.ascontiguousarray(each).data if isinstance(each, np.ndarray) else _tensor_bytes(each)
            )
            for each in self._arrays
        ]


class SavedGenerators:
    """Random generators."""

    def __init__(self, generators: list[Any]) -> None:
        self._states = [_state_and_setter(generator) for generator in generators]

    def restore(self, rewind: bool) -> bool:
        for state, setter in self._states if rewind else ():
            setter(state)
        return False


def is_generator(kind: type) -> bool:
    torch = sys.modules.get("torch")
    known = (random.Random, np.random.Generator, np.random.RandomState, *([torch.Generator] if torch else ()))
    return issubclass(kind, known) and not issubclass(kind, random.SystemRandom)


def _state_and_setter(generator: Any) -> tuple[Any, Callable[[Any], object]]:
    if isinstance(generator, random.Random):
        return generator.getstate(), generator.setstate
    if isinstance(generator, np.random.Generator):
        bits = generator.bit_generator
        return bits.state, lambda state: setattr(bits, "state", state)
    return generator.get_state(), generator.set_state


def _stays(name: Any, value: Any) -> bool:
    """Whether a new value is no lesson: a random generator, a key of JAX's, or a torch module's mode."""
    if isinstance(value, bool):
        return isinstance(name, str) and name == "training"
    if type(value).__module__.startswith("jax") and hasattr(value, "dtype"):
        return str(value.dtype).startswith("key") or (value.dtype == np.uint32 and value.shape == (2,))
    return is_generator(type(value))


def _restore_dict(container: dict[Any, Any], old: dict[Any, Any], rewind: bool) -> bool:
    if not rewind:
        differing = [(key, new) for key, new in container.items() if new is not old.get(key, _UNSET)]
        old.update((key, new) for key, new in differing if _stays(key, new))
    if (
        len(container) == len(old)
        and _are_same(container, old)
        and _are_same(container.values(), old.values())
    ):
        return False
    container.clear()
    container.update(old)
    return True


def _restore_items(container: Any, old: list[Any], rewind: bool) -> bool:
    if not rewind:
        for index, (new, before) in enumerate(zip(container, old, strict=False)):
            if new is not before and _stays(index, new):
                old[index] = new
    if len(container) == len(old) and _are_same(container, old):
        return False
    container.clear()
    refill = container.update if isinstance(container, set) else container.extend
    refill(old)
    return True


def _are_same(first: Iterable[Any], second: Iterable[Any]) -> bool:
    """As far as the shorter one goes."""
    return all(map(operator.is_, first, second))


def _value(owner: Any, name: str) -> Any:
    try:
        return getattr(owner, name)
    except (AttributeError, ValueError):  # an empty cell raises ValueError
        return _UNSET


def _reader(array: Any) -> Callable[[Any], bytes]:
    return np.ndarray.tobytes if isinstance(array, np.ndarray) else _tensor_bytes


def _tensor_bytes(tensor: Any) -> bytes:
    return tensor.detach().cpu().contiguous().view(-1).view(sys.modules["torch"].uint8).numpy().tobytes()
