"""What a function, a class or an object refers to: the places where a policy can keep something."""

import dis
import functools
import gc
import logging
import os
import sys
import sysconfig
import types
from argparse import Namespace
from collections import deque
from collections.abc import Sequence
from enum import Enum
from itertools import chain, pairwise
from numbers import Number
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Space

from pargym.evaluation.benchmarking.isolation.saved import Variable, is_generator
from pargym.policies.greedy import Greedy

CONTAINERS = (dict, list, set, deque)

_CONSTANTS = (type(None), Number, str, bytes, range, slice, Enum, np.generic, np.dtype, os.PathLike)
_PLAIN_OBJECTS = (types.SimpleNamespace, Namespace, *CONTAINERS)
_BOUND_METHODS = (types.MethodType, types.BuiltinMethodType, types.MethodWrapperType)
_LOG_METHODS = ("append", "add", "extend")
_SEARCHED_LEVELS, _SEARCHED_OBJECTS = 6, 1000

# The libraries whose objects may be put back. Another's may stand for a connection, which that would break.
_KNOWN_LIBRARIES = ("gymnasium.", "numpy.", "sb3_contrib.", "scipy.", "stable_baselines3.", "torch.")
# pargym's own objects learn nothing as they play. These attributes are the user's, or draw at random.
_OUR_ATTRIBUTES = ("policy", "ask", "action_space", "single_action_space", "_random")


class References(NamedTuple):
    """What some objects of one type lead to. `unknown` says that they may hold more than can be seen."""

    objects: list[Any]
    variables: list[Variable]
    unknown: bool = False
    namespaces: Sequence[Any] = ()  # the classes and modules among them that could gain attributes


class _Globals:
    """Makes a function's globals look like attributes."""

    def __init__(self, function: types.FunctionType) -> None:
        self.__dict__ = function.__globals__


def is_constant(kind: type) -> bool:
    return issubclass(kind, (*_CONSTANTS, logging.Logger)) or kind is object


def references(kind: type, objects: list[Any], *, skip_logs: bool) -> References:
    """Of objects of one `kind`, apart from a container's items and an array's numbers."""
    if kind is types.FunctionType:
        parts = [_of_function(function, skip_logs) for function in objects]
        found, variables, unknown, _ = zip(*parts, strict=True)
        return References([*chain(*found)], [*chain(*variables)], any(unknown))
    if issubclass(kind, type | types.ModuleType):
        return _of_namespaces(objects)
    if issubclass(kind, tuple | frozenset):
        return References([*chain.from_iterable(objects)], [])
    if names := _parts_of_callable(kind):
        found = tuple(getattr(each, name, None) for each in objects for name in names)
        return References([*found], [], unknown="cache_info" in dir(kind))
    return _of_instances(kind, objects)


def _parts_of_callable(kind: type) -> tuple[str, ...]:
    if issubclass(kind, _BOUND_METHODS):
        return "__self__", "__func__"
    if issubclass(kind, functools.partial):
        return "func", "args", "keywords"
    if issubclass(kind, property | functools.cached_property):
        return "fget", "func"
    if issubclass(kind, staticmethod | classmethod) or "cache_info" in dir(kind):
        return ("__wrapped__",)
    return ()


def _of_function(function: types.FunctionType, skip_logs: bool) -> References:
    code, module = function.__code__, str(function.__globals__.get("__name__"))
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    objects: list[Any] = [function.__defaults__, function.__kwdefaults__, vars(function)]
    if _is_installed(module):  # its closure may hold a function of the user's, as a decorator's does
        closure = [(cell, "cell_contents") for cell in cells.values()]
        return References([], closure, unknown=not f"{module}.".startswith((*_KNOWN_LIBRARIES, "pargym.")))
    variables, scope = list[Variable](), _Globals(function)
    for name, only_adds in _used_names(code).items():
        owner, attribute = (cells[name], "cell_contents") if name in cells else (scope, name)
        if not (skip_logs and only_adds and type(getattr(owner, attribute, None)) in (list, set)):
            variables.append((owner, attribute))
    return References(objects, variables)


@functools.lru_cache(maxsize=1024)
def _used_names(code: types.CodeType) -> dict[str, bool]:
    """The globals and cells that the code uses, and whether it only adds to each, as to a log."""
    names: dict[str, bool] = {}
    for this, following in pairwise(dis.get_instructions(code)):
        if this.opname.endswith(("_GLOBAL", "_DEREF")):
            adds = following.opname in ("LOAD_METHOD", "LOAD_ATTR") and following.argval in _LOG_METHODS
            names[this.argval] = names.get(this.argval, True) and adds
    for inner in code.co_consts:
        for name, adds in _used_names(inner).items() if isinstance(inner, types.CodeType) else ():
            names[name] = names.get(name, True) and adds
    return names


def _of_namespaces(namespaces: list[Any]) -> References:
    """Of the user's own classes and modules."""
    homes = [each.__module__ if isinstance(each, type) else each.__name__ for each in namespaces]
    own = [each for each, home in zip(namespaces, homes, strict=True) if not _is_installed(home)]
    found = References([], [], namespaces=own)
    for each in own:
        found.objects.extend(each.__bases__ if isinstance(each, type) else ())
        for name, value in vars(each).items():
            if isinstance(value, types.MemberDescriptorType | types.GetSetDescriptorType):
                continue
            if hasattr(type(value), "__get__"):  # a method or a property
                found.objects.append(value)
            elif not name.startswith(("__", "_abc_")):
                found.variables.append((each, name))
    return found


def _of_instances(kind: type, objects: list[Any]) -> References:
    module = f"{kind.__module__}."
    if issubclass(kind, Greedy):
        return References([value for each in objects for value in vars(each).values()], [])
    if module.startswith("pargym.") and ".baselines." not in module:
        held = [getattr(each, "__dict__", {}).get(name) for each in objects for name in _OUR_ATTRIBUTES]
        return References(held, [])
    if module.startswith(_KNOWN_LIBRARIES):
        if module.endswith(".distributions."):  # Stable-Baselines3 keeps its latest output there
            return References([], [])
    elif _is_installed(kind.__module__) and not (issubclass(kind, _PLAIN_OBJECTS) or "pargym." in module):
        return References(_generators_in(objects), [], unknown=True)
    found: list[Any] = [kind]
    if issubclass(kind, Space):  # a space makes its generator when it is first asked for it
        found += [space.np_random for space in objects]
    if module.startswith("torch.jit.") and hasattr(kind, "parameters"):  # it keeps its weights in C++
        found += [weights for each in objects for weights in each.parameters()]
    if any("__dict__" in vars(base) for base in kind.__mro__):
        found += map(vars, objects)
    slots = [
        name
        for base in kind.__mro__
        if "__slots__" in vars(base)
        for name, value in vars(base).items()
        if isinstance(value, types.MemberDescriptorType)
    ]
    found += [each.default_factory for each in objects] if hasattr(kind, "default_factory") else ()
    return References(found, [(each, name) for each in objects for name in slots])


def _generators_in(objects: list[Any]) -> list[Any]:
    """Those near the surface of unknown objects, so that their draws are not taken for learning."""
    found, code = [], (type, types.ModuleType, types.FunctionType)
    for _ in range(_SEARCHED_LEVELS):
        objects = [
            each
            for each in gc.get_referents(*objects[:_SEARCHED_OBJECTS])
            if not issubclass(type(each), code)
        ]
        found += [each for each in objects if is_generator(type(each))]
        found += [each.np_random for each in objects if issubclass(type(each), Space)]
    return found


def _is_installed(module: str) -> bool:
    """Whether it is Python's, pargym's or another package's, and not the user's own code."""
    if module.startswith("pargym") or module in sys.builtin_module_names:
        return True
    file = None if module == "__main__" else getattr(sys.modules.get(module), "__file__", None)
    return file is not None and _is_library_file(file)


@functools.cache
def _is_library_file(file: str) -> bool:
    path = Path(file)
    in_packages = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return in_packages or path.is_relative_to(sysconfig.get_path("stdlib"))
