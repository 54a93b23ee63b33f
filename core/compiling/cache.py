"""A disk cache for compiled code that is never stale, and whose damage costs only time.

Numba's own watches just the file of the function that was called, and trusts an index that a crash can
leave behind. Here a file's name is a hash of all the code in it, so there is no index and nothing to renew.
Code that the hash may not describe is never stored.
"""

import contextlib
import hashlib
import os
import pickle
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import llvmlite
import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from pargym.compiling.fingerprints import Reach, fingerprint
from pargym.compiling.inlining import InlineFunction
from pargym.errors import UsageError
from pargym.files import atomic, cache_folder
from pargym.version import VERSION

_CHECKSUM_BYTES = 32
_COMPILED_AS = WeakKeyDictionary[Any, str]()  # a function's fingerprint when this process compiled it


class CompileCache(NullCache):
    """One function's compiled forms, each in a file of its own."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher, self._may_save = dispatcher, False

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        function, reach = self._dispatcher.py_func, Reach(self._dispatcher)
        # Numba names the machine code after this, and closures that differ must not share a name.
        function.__qualname__ = f"{function.__name__}_{reach.fingerprint}"
        _COMPILED_AS.setdefault(self._dispatcher, reach.fingerprint)
        target_context.refresh()
        with contextlib.suppress(Exception):  # unpickling can raise anything, as when a class has changed
            stored = self._path(sig, target_context.codegen()).read_bytes()
            checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if reach.is_certain and hashlib.sha256(content).digest() == checksum:
                return CompileResult._rebuild(target_context, *pickle.loads(content))
        up_to_date = [_is_up_to_date(each) for each in reach.dispatchers]
        self._may_save = reach.is_certain and all(up_to_date)
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        # Dynamic globals are addresses that are good only in this process.
        if cres.library.has_dynamic_globals or not self._may_save:
            return
        failures = OSError, UsageError, pickle.PicklingError
        with contextlib.suppress(*failures), atomic(self._path(sig, cres.codegen)) as partial:
            content = dumps(cres._reduce())
            partial.write_bytes(hashlib.sha256(content).digest() + content)

    def _path(self, signature: Any, codegen: Any) -> Path:
        function = self._dispatcher.py_func
        versions = VERSION, sys.version, numba.__version__, llvmlite.__version__, np.__version__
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


def _is_up_to_date(dispatcher: Any) -> bool:
    """Whether a caller would get code for the function as it is now. Numba compiles a function only once."""
    now = fingerprint(dispatcher)
    if isinstance(dispatcher, InlineFunction):
        if _COMPILED_AS.get(dispatcher) != now:
            dispatcher.forget_code()
            _COMPILED_AS[dispatcher] = now
        return True
    if not dispatcher.overloads:
        _COMPILED_AS[dispatcher] = now
    has_numbas_cache = not isinstance(dispatcher._cache, NullCache)
    return _COMPILED_AS.get(dispatcher) == now and not has_numbas_cache
