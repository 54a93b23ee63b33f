"""Copying an env that a user gave, so that nothing done to the copy reaches what the user holds."""

import copy
import dis
import inspect
import operator
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from types import CellType, FunctionType
from typing import Any

import gymnasium as gym

from pargym.envs.sources.wrappers import Env, is_watcher, layers
from pargym.errors import UsageError


class Copier:
    """Makes copies of an env as it is now, without the wrappers that only watch.

    A copy has the original's paths, and whatever its class or module holds. So its `close` and `__del__`
    do nothing, or they could delete the user's folder or shut the user's window.
    """

    def __init__(self, env: Env) -> None:
        _refuse_globals(env)
        self._template = _deep_copy(env)
        base = env.unwrapped
        self._settings = _set_since_making(base) if isinstance(base, gym.utils.EzPickle) else {}

    def __call__(self) -> Env:
        twin = _deep_copy(self._template)
        vars(twin.unwrapped).update(self._settings)
        if twin.render_mode == "human":
            twin.unwrapped.render_mode = None
        for layer in layers(twin):
            layer.close = _do_nothing
        return twin


def discard(env: Env) -> None:
    """Close an env that we made. Its episodes are played by now, so an error must not lose them."""
    with suppress(Exception):
        env.close()


@contextmanager
def discarding(env: Env) -> Iterator[Env]:
    """Give the env to a block, and `discard` it afterwards."""
    try:
        yield env
    finally:
        discard(env)


def _deep_copy(env: Env) -> Env:
    copies: dict[int, Any] = {}
    try:
        twin = copy.deepcopy(env.unwrapped, copies)
        for layer in reversed(list(layers(env))):
            if is_watcher(layer):
                copies[id(layer)] = twin  # the layer around it gets the one inside it
            else:
                twin = copy.deepcopy(layer, copies)
        _rebind_closures(copies)
    except Exception as error:
        raise _cannot_copy(f"{type(error).__name__}: {error}") from error
    finally:
        parts = [part for original, part in copies.items() if id(part) != original]
        handles = [part for part in parts if _is_handle(part)]
        for each in filter(_has_finalizer, parts):  # also in a copy that failed halfway
            each.__class__ = _without_finalizer(each.__class__)
    if handles:
        raise _cannot_copy(f"a copy would share what its {type(handles[0]).__name__} holds")
    return twin


def _is_handle(part: Any) -> bool:
    """Whether it stands for a folder or a connection. An open file cannot be copied at all."""
    if isinstance(part, gym.Env):
        return isinstance(part, gym.wrappers.RecordVideo)
    attributes = getattr(part, "__dict__", {}).values()
    return _has_finalizer(part) or any(isinstance(each, weakref.finalize) for each in attributes)


def _has_finalizer(part: Any) -> bool:
    finalizer = getattr(type(part), "__del__", None)
    return inspect.isfunction(finalizer) and finalizer is not _do_nothing


@cache
def _without_finalizer(kind: type) -> type:
    return type(
        kind.__name__, (kind,), {"__del__": _do_nothing, "__module__": kind.__module__, "__slots__": ()}
    )


def _do_nothing(*_: Any) -> None:
    pass


def _set_since_making(base: Env) -> dict[str, Any]:
    """An `EzPickle` is copied by making it anew, which loses the plain settings that were changed since.

    Those in which two new ones differ, such as a temporary folder's name, are each one's own.
    """
    one, other = vars(_deep_copy(base)), vars(_deep_copy(base))
    plain = {name: value for name, value in vars(base).items() if isinstance(value, int | float | str)}
    return {name: value for name, value in plain.items() if repr(one.get(name)) == repr(other.get(name))}


def _refuse_globals(env: Env) -> None:
    """A function that names the env as a global would go on reading the user's own."""
    chain = list(layers(env))
    for layer in (each for each in chain if not is_watcher(each)):
        for function in filter(inspect.isfunction, vars(layer).values()):
            loaded = (each.argval for each in dis.get_instructions(function) if each.opname == "LOAD_GLOBAL")
            if {*map(id, chain)} & {id(function.__globals__.get(name)) for name in loaded}:
                raise _cannot_copy(f"a function in its {type(layer).__name__} refers to the env itself")


def _rebind_closures(copies: dict[int, Any]) -> None:
    """`deepcopy` shares functions, so a lambda over `self` would go on acting on the original."""
    rebound: dict[int, Any] = {}

    def rebind(value: Any) -> Any:
        if type(value) is tuple:
            if FunctionType not in map(type, value):
                return value
            parts = tuple(map(rebind, value))
            return value if all(map(operator.is_, parts, value)) else parts
        if not inspect.isfunction(value):
            return value
        if id(value) not in rebound:
            rebound[id(value)] = value
            held = [cell.cell_contents for cell in value.__closure__ or ()]
            before = (*held, *(value.__defaults__ or ()))
            after = [rebind(copies.get(id(each), each)) for each in before]
            if not all(map(operator.is_, after, before)):
                cells, defaults = tuple(map(CellType, after[: len(held)])), tuple(after[len(held) :])
                rebound[id(value)] = twin = FunctionType(
                    value.__code__, value.__globals__, None, defaults, cells
                )
                twin.__kwdefaults__ = value.__kwdefaults__
        return rebound[id(value)]

    for original, part in copies.items():
        holder = getattr(part, "__dict__", part) if not isinstance(part, dict | list) else part
        if original != id(copies) and id(part) != original and isinstance(holder, dict | list):
            for place, value in list(holder.items() if isinstance(holder, dict) else enumerate(holder)):
                if (twin := rebind(value)) is not value:
                    holder[place] = twin


def _cannot_copy(cause: str) -> UsageError:
    return UsageError(f"cannot copy the env ({cause}); give a function that makes it")
