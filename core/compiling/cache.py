"""A disk cache for compiled code that is never stale, and whose damage costs only time.

Numba's own watches just the file of the function that was called, and trusts an index that a crash can
leave behind. Here a file's name is a hash of all the code in it, so there is no index and nothing to renew.
"""

import contextlib
import hashlib
import os
import pickle
import sys
from collections.abc import Iterator
from enum import EnumType
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from numba.experimental.jitclass.base import JitClassType
from numba.np.ufunc.dufunc import DUFunc

from pargym.errors import UsageError
from pargym.files import atomic, cache_folder

_LIBRARIES = {"numba", "numpy", "llvmlite", *sys.stdlib_module_names}  # their versions stand for their code
_CHECKSUM_BYTES = 32


class CompileCache(NullCache):
    """One function's compiled forms, each in a file of its own."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        function = self._dispatcher.py_func
        # Numba names the machine code after this, and closures that differ must not share a name.
        function.__qualname__ = f"{function.__name__}_{fingerprint(self._dispatcher)}"
        target_context.refresh()
        with contextlib.suppress(Exception):  # unpickling can raise anything, as when a class has changed
            stored = self._path(sig, target_context.codegen()).read_bytes()
            checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if hashlib.sha256(content).digest() == checksum:
                return CompileResult._rebuild(target_context, *pickle.loads(content))
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # it holds addresses that are good only in this process
            return
        failures = OSError, UsageError, pickle.PicklingError
        with contextlib.suppress(*failures), atomic(self._path(sig, cres.codegen)) as partial:
            content = dumps(cres._reduce())
            partial.write_bytes(hashlib.sha256(content).digest() + content)

    def _path(self, signature: Any, codegen: Any) -> Path:
        function = self._dispatcher.py_func
        versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
        arguments = signature, list(_field_names(signature))
        key = function.__qualname__, arguments, codegen.magic_tuple(), numba.config.BOUNDSCHECK, versions
        folder = Path(os.environ.get("NUMBA_CACHE_DIR") or cache_folder(), "compiled")
        return (
            folder
            / f"{function.__name__.strip('<>')}-{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}.nbc"
        )


def _field_names(types: Any) -> Iterator[Any]:
    """The text of a named tuple's type leaves them out."""
    for each in types:
        if isinstance(each, numba.types.BaseTuple):
            yield getattr(each, "fields", None)
            yield from _field_names(each)


def fingerprint(*functions: Any) -> str:
    """A hash of these functions' code, and of every function and constant that they reach, in any file."""
    return hashlib.sha256(repr(list(_parts(functions, (), set()))).encode()).hexdigest()[:16]


def _parts(value: Any, names: tuple[str, ...], seen: set[int]) -> Iterator[Any]:
    """`names` are those that the code around `value` uses: all that it can read from a module."""
    if isinstance(value, numba.core.dispatcher.Dispatcher):
        yield sorted(value.targetoptions.items())
    if isinstance(value, DUFunc):  # from `numba.vectorize`
        value = value._dispatcher
    value = getattr(value, "py_func", None) or getattr(value, "_defn", value)  # a kernel, or an intrinsic
    if isinstance(value, ModuleType | FunctionType) and _is_from_library(value):
        yield value.__name__
    elif isinstance(value, FunctionType):
        if id(value) not in seen:
            seen.add(id(value))
            yield from _function_parts(value, seen)
        yield value.__module__, value.__name__
    elif isinstance(value, ModuleType):
        for name in filter(vars(value).__contains__, names):
            yield from _parts(vars(value)[name], tuple(other for other in names if other != name), seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames, value.co_argcount
        yield from _parts(value.co_consts, names, seen)
    elif isinstance(value, tuple | list):
        yield len(value), getattr(value, "_fields", None)
        for item in value:
            yield from _parts(item, names, seen)
    elif isinstance(value, EnumType):
        yield repr(dict(value.__members__))
    elif isinstance(value, JitClassType):
        kind = value.class_type
        properties = [accessor for pair in kind.jit_props.values() for accessor in pair.values()]
        members = [*kind.jit_methods.values(), *kind.jit_static_methods.values(), *properties]
        yield from _parts([repr(kind.struct), members], names, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, frozenset):
        yield sorted(map(repr, value))
    else:
        yield repr(value), getattr(value, "_fields", None)


def _function_parts(function: FunctionType, seen: set[int]) -> Iterator[Any]:
    names = tuple(dict.fromkeys(_names(function.__code__)))
    used = [function.__globals__[name] for name in names if name in function.__globals__]
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    return _parts((function.__code__, function.__defaults__, used, enclosed), names, seen)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _is_from_library(value: ModuleType | FunctionType) -> bool:
    module = value.__name__ if isinstance(value, ModuleType) else value.__module__ or ""
    return module.partition(".")[0] in _LIBRARIES
