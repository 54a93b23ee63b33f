"""A hash of all that goes into a function's machine code, and whether anything may be missing from it."""

import dis
import hashlib
import sys
from collections.abc import Iterator
from enum import Enum, EnumType
from types import CodeType, EllipsisType, FunctionType, ModuleType, NoneType
from typing import Any

import numba
import numpy as np
from numba.core.compiler import Compiler
from numba.core.typing.templates import builtin_registry

from pargym.user_code import is_standard

_LIBRARIES = {"numba", "numpy", "llvmlite"}  # their versions stand for their code
_DISPATCHER: Any = numba.core.dispatcher.Dispatcher  # its stub lacks the private parts
_CONSTANTS = (NoneType, EllipsisType, int, float, complex, str, bytes, slice, np.generic, np.dtype, np.ufunc)


def fingerprint(*functions: Any) -> str:
    """A hash of these functions' code, and of every function and constant that they reach, in any file."""
    return Reach(*functions).fingerprint


class Reach:
    """All that some compiled functions reach.

    Attributes:
        dispatchers: The compiled functions among it.
        is_certain: Whether the fingerprint covers it all. A user's extension of numba, such as an `overload`
            or a `jitclass`, runs as ordinary Python while compiling, and so may depend on anything.
    """

    def __init__(self, *functions: Any) -> None:
        self.dispatchers: set[Any] = set()
        self.is_certain = True
        self._seen: set[FunctionType] = set()
        parts = list(self._parts(functions, (), ours=False))
        self.fingerprint = hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
        if not all(map(_is_ours, self._seen)) and _library_is_extended():
            self.is_certain = False

    def _parts(self, value: Any, names: tuple[str, ...], ours: bool) -> Iterator[Any]:
        """`names` are those that the code around `value` uses. It is `ours` if that code is pargym's."""
        if is_compiled := isinstance(value, _DISPATCHER):
            self.dispatchers.add(value)
            self.is_certain &= value._compiler.pipeline_class is Compiler
            yield sorted(value.targetoptions.items())
            yield from sorted(value.locals.items())
            yield from () if value._can_compile else value.nopython_signatures
        value = value.py_func if is_compiled else getattr(value, "_defn", value)  # an intrinsic has that
        if isinstance(value, ModuleType | FunctionType) and _is_from_library(value):
            yield value.__name__
        elif isinstance(value, FunctionType):
            self.is_certain &= is_compiled or _is_ours(value)
            yield from self._function_parts(value)
        elif isinstance(value, ModuleType):
            for name in filter(vars(value).__contains__, names):
                others = tuple(other for other in names if other != name)
                yield from self._parts(vars(value)[name], others, ours)
        elif isinstance(value, CodeType):
            yield value.co_code, value.co_names, value.co_varnames, value.co_argcount
            yield from () if ours else [value.co_exceptiontable]
            yield from self._parts(value.co_consts, names, ours)
        elif isinstance(value, tuple | list):
            yield len(value), getattr(value, "_fields", None)
            for item in value:
                yield from self._parts(item, names, ours)
        elif isinstance(value, EnumType):
            yield repr(dict(value.__members__))
        elif isinstance(value, np.ndarray | np.void):
            yield value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
        elif isinstance(value, frozenset):
            yield sorted(map(repr, value))
        else:
            self.is_certain &= ours or _is_told_by_repr(value)
            yield repr(value), getattr(value, "_fields", None)

    def _function_parts(self, function: FunctionType) -> Iterator[Any]:
        if function not in self._seen:
            self._seen.add(function)
            codes, ours = list(_nested(function.__code__)), _is_ours(function)
            names = tuple(dict.fromkeys(name for code in codes for name in code.co_names))
            # In a notebook, an attribute often shares its name with some unrelated global.
            read = names if ours else [name for code in codes for name in _globals_read(code)]
            used = [function.__globals__[name] for name in read if name in function.__globals__]
            enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
            yield from self._parts((function.__code__, function.__defaults__, used, enclosed), names, ours)
            for keyword in (function.__kwdefaults__ or {}).items():
                yield from self._parts(keyword, names, ours)
        yield function.__module__, function.__name__


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _globals_read(code: CodeType) -> list[str]:
    return [each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL"]


def _is_told_by_repr(value: Any) -> bool:
    if isinstance(value, (*_CONSTANTS, Enum, numba.types.Type)):
        return True
    if isinstance(value, type) and issubclass(value, tuple | BaseException):
        return True
    module = sys.modules.get(getattr(value, "__module__", None) or "")
    is_named_there = getattr(module, str(getattr(value, "__name__", "")), None) is value
    return module is not None and is_named_there and _is_from_library(module)


def _library_is_extended() -> bool:
    """Whether a user overloads an operator, a method or a library's function. No name leads to that code."""
    for template in (*builtin_registry.functions, *builtin_registry.attributes):
        overload = getattr(template, "_overload_func", None)
        if _is_users(overload) and not _is_users(template.key):
            return True
    return False


def _is_users(value: Any) -> bool:
    return isinstance(value, FunctionType) and not (_is_from_library(value) or _is_ours(value))


def _is_ours(function: FunctionType) -> bool:
    return (function.__module__ or "").startswith("pargym.")


def _is_from_library(value: ModuleType | FunctionType) -> bool:
    module = vars(value) if isinstance(value, ModuleType) else value.__globals__
    return module.get("__name__", "").partition(".")[0] in _LIBRARIES or is_standard(module)
