"""Observations and spaces as JSON, so that they come back with their own types and run no code."""

import base64
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from pargym.errors import UsageError

_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "list": list, "set": set, "frozenset": frozenset}
# Each space by the attributes that its constructor takes.
_SPACES = {
    "Discrete": ("n", "start"),
    "MultiDiscrete": ("nvec", "start"),
    "MultiBinary": ("n",),
    "Box": ("low", "high"),
    "Text": ("max_length", "min_length"),
}


def encode(value: Any) -> Any:
    """A plain value stands for itself, and any other is a list that begins with its kind."""
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject and not value.dtype.names:
        kind = "array" if isinstance(value, np.ndarray) else "scalar"
        return [kind, value.dtype.str, value.shape, base64.b64encode(value.tobytes()).decode()]
    if value is None or isinstance(value, int | float | str):
        return value.value if hasattr(value, "_value_") else value  # type: ignore[union-attr]  # of an IntEnum
    if isinstance(value, Mapping):
        return ["dict", *([encode(key), encode(part)] for key, part in value.items())]
    for kind, collection in _COLLECTIONS.items():
        if isinstance(value, collection):
            return [kind, *map(encode, value)]
    raise UsageError(
        f"cannot save an observation that holds a {type(value).__name__}; a file takes numbers, text, "
        "arrays, and tuples, lists, sets and dicts of those"
    )


def decode(stored: Any) -> Any:
    if not isinstance(stored, list):
        return stored
    kind, *parts = stored
    if kind in ("array", "scalar"):
        dtype, shape, data = parts
        array = np.frombuffer(base64.b64decode(data), dtype).reshape(shape).copy()
        return array if kind == "array" else array[()]
    if kind == "dict":
        return {decode(key): decode(part) for key, part in parts}
    return _COLLECTIONS[kind](map(decode, parts))


def encode_space(space: Any) -> Any:
    """A kind of space that only its env's code can make is stored as None."""
    if isinstance(space, spaces.Tuple):
        return ["Tuple", *map(encode_space, space)]
    if isinstance(space, spaces.Dict):
        return ["Dict", *([encode(key), encode_space(part)] for key, part in space.items())]
    for kind, names in _SPACES.items():
        if isinstance(space, getattr(spaces, kind)):
            options = {name: getattr(space, name) for name in names}
            if kind == "Text":
                options["charset"] = space.characters
            elif kind in ("Box", "MultiDiscrete") or (kind == "Discrete" and space.dtype != np.int64):
                options["dtype"] = space.dtype.str
            return [kind, encode(options)]
    return None


def decode_space(stored: Any) -> spaces.Space[Any]:
    if stored is None:
        return UnknownSpace()
    kind, *parts = stored
    if kind == "Tuple":
        return spaces.Tuple(map(decode_space, parts))
    if kind == "Dict":
        return spaces.Dict([(decode(key), decode_space(part)) for key, part in parts])
    if kind not in _SPACES:
        raise ValueError(f"it has a space of the unknown kind {kind!r}")
    return getattr(spaces, kind)(**decode(parts[0]))


class UnknownSpace(spaces.Space[Any]):
    """In a loaded table, it stands for a space that could not be stored. It holds anything."""

    def contains(self, x: Any) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        return isinstance(other, UnknownSpace)
