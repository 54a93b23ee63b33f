"""One walk through any Python value, which gives a key for it and can record how to put it back.

Objects are put back in place, and never copied. So two names for one list stay two names for one list.
"""

import enum
import functools
import hashlib
import inspect
import pickle
import types
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from pargym.listing.plain.chance.continuous import ContinuousDraw
from pargym.listing.plain.chance.generators import GENERATORS
from pargym.listing.plain.markers.counters import MARKERS
from pargym.listing.plain.signals import refuse

Key = Any  # a hashable value
Record = tuple[Callable[[Any, Any], object], Any, Any]  # a function that gives an object its content again


class Missing(enum.Enum):
    """The value of an attribute that is not there."""

    MISSING = 0


MISSING = Missing.MISSING
_NUMPY_SCALARS = {kind for kind in np.sctypeDict.values() if kind not in (np.object_, np.void)}
ATOMS = frozenset({int, float, bool, complex, str, bytes, range, type(None), Missing, *_NUMPY_SCALARS})

# Their objects draw, log or compute, and hold nothing of an episode.
_OPAQUE: tuple[str, ...] = (
    "logging",
    "threading",
    "_thread",
    "weakref",
    "io",
    "_io",
    "tkinter",
    "matplotlib",
    "tqdm",
    "rich",
)
_OPAQUE += ("torch.nn", "torch.optim", "stable_baselines3", "sb3_contrib", "numba", "pargym")
_NOT_OPAQUE: tuple[str, ...] = ("pargym.policies.greedy", "pargym.envs.sources")
_HEAP_TYPE = 1 << 9  # the flag of a class that was made while the program ran
_LONG = 256  # bytes, beyond which an array is known by its digest


class Walk:
    """Equal keys mean equal values, with the same parts shared.

    Attributes:
        seen: A number for each mutable object that was met, by its id.
        buffers: The first array that was met in each buffer, by the id of the array that owns that.
        records: What would put those objects back as they are now. It is None if that is not wanted.
    """

    def __init__(self, constants: Mapping[int, Any], records: list[Record] | None = None) -> None:
        """`constants` are objects that stand for themselves, by their ids."""
        self._constants, self.records = constants, records
        self.seen: dict[int, int] = {}
        self.buffers: dict[int, Any] = {}

    def key(self, value: Any, parent: Any = None, place: Any = None) -> Key:
        """`parent[place]` holds the value, if it can be replaced there."""
        kind: Any = type(value)
        if kind in ATOMS:
            return value if value == value else "nan"
        if kind is tuple:
            return self._entries(value, None)
        if kind in MARKERS or kind is ContinuousDraw:
            return self.on_unknown(value)
        identity = id(value)
        if identity in self._constants:
            self.on_constant(value)
            return Ellipsis, identity
        if identity in self.seen:
            return Ellipsis, None, self.seen[identity]
        return _handler(kind)(self, value, parent, place)

    def on_unknown(self, value: Any) -> Key:
        """For a marker or a continuous draw, which no state may hold."""
        if type(value) is ContinuousDraw:
            value.refuse_keeping()
        value.on_read()

    def on_reference(self, value: Any) -> None:
        """It is told of each function, class, module, generator and space."""

    def on_constant(self, value: Any) -> None:
        """It is told of each of the `constants`."""

    def on_function(self, value: Any) -> Key:
        cells = (ByAttribute(cell, ["cell_contents"]) for cell in value.__closure__ or ())
        return (
            value.__code__,
            self.key(value.__defaults__),
            *(Walk.attributes(self, None, cell) for cell in cells),
        )

    def on_running(self, value: Any) -> Key:
        refuse(
            f"part of its state is kept in the running generator {value.__name__}, which cannot be saved; "
            "keep that in attributes"
        )

    def attributes(self, owner: Any, holder: Any) -> Key:
        """The key of an object's attributes. `holder` reads and writes them, as a dict does."""
        content = dict(holder)
        self._record(put_attributes, holder, content)
        return tuple([(name, self.key(value, holder, name)) for name, value in content.items()])

    def _record(self, put: Callable[[Any, Any], object], target: Any, content: Any) -> None:
        if self.records is not None:
            self.records.append((put, target, content))

    def _meet(self, value: Any) -> None:
        self.seen[id(value)] = len(self.seen)

    def _entries(self, entries: Any, parent: Any) -> tuple[Any, ...]:
        if ATOMS.issuperset(map(type, entries)):
            return tuple(entries)
        return tuple([self.key(entry, parent, place) for place, entry in enumerate(entries)])

    def _with_own_attributes(self, value: Any, key: Key) -> Key:
        """A subclass of a container may have some."""
        return type(value), key, self._instance(value) if getattr(value, "__dict__", None) else None

    def _sequence(self, value: Any, *_: Any) -> Key:
        self._meet(value)
        self._record(_put_entries, value, value.copy() if type(value) is list else _plain_copy(value))
        return self._with_own_attributes(value, self._entries(value, value))

    def _frozen(self, value: Any, *_: Any) -> Key:
        keys = self._entries(value, None)
        return type(value), frozenset(keys) if isinstance(value, frozenset) else keys

    def _set(self, value: Any, *_: Any) -> Key:
        self._meet(value)
        self._record(put_members, value, set(value))
        return self._with_own_attributes(value, frozenset(self._entries(value, None)))

    def _mapping(self, value: Any, *_: Any) -> Key:
        self._meet(value)
        self._record(put_members, value, dict(value))
        if ATOMS.issuperset(map(type, value.values())):
            entries = tuple(value.values())
        else:
            entries = tuple([self.key(entry, value, name) for name, entry in value.items()])
        return self._with_own_attributes(value, (self._entries(value, None), entries))

    def _array(self, value: Any, *_: Any) -> Key:
        self._meet(value)
        base = value.base if isinstance(value.base, np.ndarray) else value
        if id(base) in self._constants:
            return self.key(base), value.shape, value.strides, _offset(value, base)
        if self.records is not None and value.flags.writeable:
            self.records.append((put_array, value, value.copy()))
        content = (
            self._entries(value.ravel().tolist(), None)
            if value.dtype.hasobject
            else _bytes_key(value.tobytes())
        )
        # Writing to one view changes another of the same buffer, so it matters how they overlap.
        first = self.buffers.setdefault(id(base), value)
        overlap = None if first is value else (self.seen[id(first)], value.strides, _offset(value, first))
        return value.dtype, value.shape, content, overlap

    def _instance(self, value: Any, *_: Any) -> Key:
        self._meet(value)
        self.on_reference(type(value))
        return type(value), *(self.attributes(value, holder) for holder in holders_of(value))

    def _function(self, value: Any, *_: Any) -> Key:
        self._meet(value)
        self.on_reference(value)
        return self.on_function(value)

    def _bound(self, value: Any, *_: Any) -> Key:
        self.on_reference(value)
        if isinstance(value, functools.partial):
            return self.key((value.func, value.args, value.keywords))
        return value.__name__, self.key(value.__self__)

    def _reference(self, value: Any, *_: Any) -> Key:
        self.on_reference(value)
        if isinstance(value, gym.Space):
            if type(value).__module__.startswith("gymnasium."):
                return repr(value)
            return type(value), Walk({}).key(
                [each for name, each in vars(value).items() if name != "_np_random"]
            )
        return "generator" if isinstance(value, GENERATORS) else value

    def _opaque(self, value: Any, *_: Any) -> Key:
        """Such as a surface or a file. It is taken to be no part of the state."""
        return type(value)

    def _running(self, value: Any, *_: Any) -> Key:
        return self.on_running(value)

    def _foreign(self, value: Any, parent: Any, place: Any) -> Key:
        """An object whose content is not in Python. Only a copy can take its place."""
        if (data := _pickled(value)) is None:
            return self._opaque(value)
        self._meet(value)
        if parent is not None:
            self._record(put_foreign, parent, (place, value, data, content_of(value)))
        return type(value), content_of(value)


class ByAttribute:
    """Some attributes of an object that has no `__dict__` to write to, as if they were a dict."""

    def __init__(self, target: Any, names: Iterable[str]) -> None:
        self._target, self.names = target, list(names)
        self.view = vars(target) if isinstance(target, type) else self  # the quickest way to read them

    def get(self, name: str, default: Any = None) -> Any:
        try:
            return vars(self._target)[name] if isinstance(self._target, type) else getattr(self._target, name)
        except (AttributeError, KeyError, ValueError):  # An empty cell raises the last.
            return default

    def keys(self) -> Any:
        return {name: None for name in self.names if name in self}.keys()

    def __contains__(self, name: str) -> bool:
        return self.get(name, MISSING) is not MISSING

    def __getitem__(self, name: str) -> Any:
        if (value := self.get(name, MISSING)) is MISSING:
            raise KeyError(name)
        return value

    def __setitem__(self, name: str, value: Any) -> None:
        # A frozen dataclass has a `__setattr__` that refuses.
        (setattr if isinstance(self._target, type) else object.__setattr__)(self._target, name, value)

    def __delitem__(self, name: str) -> None:
        (delattr if isinstance(self._target, type) else object.__delattr__)(self._target, name)


def holders_of(instance: Any) -> list[Any]:
    holders = [vars(instance)] if type(instance).__dictoffset__ else []
    if names := _slot_names(instance.__class__):
        holders.append(ByAttribute(instance, names))
    return holders


def is_instance_in_python(value: Any) -> bool:
    """Whether all that it holds is in its attributes."""
    return type(value) not in ATOMS and _handler(value.__class__) is Walk._instance


def restore(records: Iterable[Record]) -> None:
    for put, target, content in records:
        put(target, content)


def put_attributes(holder: Any, content: dict[str, Any]) -> None:
    for name in holder.keys() - content.keys():
        del holder[name]
    put_some(holder, content)


def put_some(holder: Any, content: dict[str, Any]) -> None:
    for name, value in content.items():
        if value is not MISSING:
            holder[name] = value
        elif name in holder:
            del holder[name]


def put_members(target: Any, content: Any) -> None:
    target.clear()
    target.update(content)


def put_array(target: Any, content: Any) -> None:
    target[...] = content


def put_foreign(parent: Any, content: tuple[Any, Any, bytes, Key]) -> None:
    place, value, data, key = content
    parent[place] = value if content_of(value) == key else pickle.loads(data)


def content_of(foreign: Any) -> Key:
    """A tensor's pickle has its address in it, so that is known by its numbers."""
    if hasattr(type(foreign), "detach") and hasattr(type(foreign), "numpy"):
        return tuple(foreign.shape), _bytes_key(foreign.detach().cpu().numpy().tobytes())
    return _bytes_key(_pickled(foreign) or b"")


def _put_entries(target: Any, content: Any) -> None:
    target.clear()
    target.extend(content)


def _plain_copy(sequence: Any) -> Any:
    return next(kind for kind in (list, deque, bytearray) if isinstance(sequence, kind))(sequence)


def _offset(view: Any, other: Any) -> int:
    return view.__array_interface__["data"][0] - other.__array_interface__["data"][0]


def _bytes_key(data: bytes) -> bytes:
    return data if len(data) <= _LONG else hashlib.blake2b(data, digest_size=16).digest()


def _pickled(value: Any) -> bytes | None:
    try:
        return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    except Exception:
        return None


@functools.cache
def _slot_names(kind: Any) -> list[str]:
    members = (item for base in kind.__mro__ if "__slots__" in vars(base) for item in vars(base).items())
    return [name for name, member in members if inspect.ismemberdescriptor(member)]


@functools.lru_cache(maxsize=4096)
def _handler(kind: Any) -> Callable[..., Key]:
    module = f"{kind.__module__}."
    by_base: list[tuple[Any, Callable[..., Key]]] = [
        (
            (enum.Enum, gym.Space, *GENERATORS, int, float, str, bytes, type, types.ModuleType, np.ufunc),
            Walk._reference,
        ),
        ((types.MethodType, types.BuiltinFunctionType, functools.partial), Walk._bound),
        (types.FunctionType, Walk._function),
        (types.GeneratorType, Walk._running),
        (np.ndarray, Walk._array),
        ((list, deque, bytearray), Walk._sequence),
        ((tuple, frozenset), Walk._frozen),
        (set, Walk._set),
        (dict, Walk._mapping),
        (types.SimpleNamespace, Walk._instance),
    ]
    if handler := next((handler for bases, handler in by_base if issubclass(kind, bases)), None):
        return handler
    if module.startswith(tuple(f"{name}." for name in _OPAQUE)) and not module.startswith(_NOT_OPAQUE):
        return Walk._opaque
    if kind.__name__.endswith(("function_or_method", "lru_cache_wrapper")):
        return Walk._reference
    # A class that is written in C has a `__new__` that is no static method.
    is_in_python = all(
        isinstance(vars(base).get("__new__", staticmethod(id)), staticmethod) for base in kind.__mro__[:-1]
    )
    return Walk._instance if is_in_python and kind.__flags__ & _HEAP_TYPE else Walk._foreign
