"""Sending what a script or a notebook defines to another process, which cannot import it."""

import functools
import io
import pickle
from typing import Any

import cloudpickle

_CachedFunction = type(functools.cache(len))


class _Pickler(cloudpickle.Pickler):
    """Also takes the two caches of `functools`, which games and solvers often use. They arrive empty."""

    def reducer_override(self, value: Any) -> Any:
        if type(value) is functools.cached_property:  # before Python 3.12 it holds a lock
            return functools.cached_property, (value.func,), {"attrname": value.attrname}
        if type(value) is _CachedFunction and value.__module__ == "__main__":
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def dumps(value: Any) -> bytes:
    _Pickler(file := io.BytesIO()).dump(value)
    return file.getvalue()


class Packed:
    """Arrives as `value` itself, whichever library's pickler sends it."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (dumps(self._value),)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)
