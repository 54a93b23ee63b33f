"""Numba, set up once: a disk cache that is never stale, and a word while it compiles."""

import contextlib
import hashlib
import importlib.util
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache

F = TypeVar("F", bound=Callable[..., Any])

_LAYERS = ("pargym", "pargym.envs", "pargym.solvers", "pargym.agents")
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compile a function that Python calls. It is cached on disk, and runs without the GIL."""
    return _cached(function, "")


def kernel_for(variant: str) -> Callable[[F], F]:
    """`kernel` under a name, which the user is told while it compiles. Quick helpers go without one.

    A closure needs a name that tells apart all that it may close over.
    """
    return lambda function: _cached(function, variant)


def inline(function: F) -> F:
    """Compile a function into the kernels that call it.

    It may not allocate or return an array. In return it counts no references, which would
    otherwise cost more than a whole step of a small game.
    """
    return cast(F, numba.njit(function, forceinline=True, _nrt=False, **_OPTIONS))


def lean(function: F) -> F:
    """`kernel` under the terms of `inline`, for loops that take a view of an array each turn."""
    return _cached(function, "", _nrt=False)


def lean_for(variant: str) -> Callable[[F], F]:
    """`lean` under a name, as in `kernel_for`."""
    return lambda function: _cached(function, variant, _nrt=False)


def _cached(function: F, variant: str, **options: bool) -> F:
    # Numba names cache files and symbols after this, and by itself watches only the function's own file.
    stamp = source_stamp(function.__module__)
    function.__qualname__ = "_".join(filter(None, (function.__name__, variant, stamp)))
    compiled = numba.njit(function, nogil=True, **_OPTIONS, **options)
    with contextlib.suppress(RuntimeError):  # no folder is writable: compile in every process
        compiled._cache = _NamedCache(function, variant)
    return cast(F, compiled)


class _NamedCache(FunctionCache):
    """Trusts the function's name, where numba would hash a closure anew in each process."""

    def __init__(self, function: Callable[..., Any], subject: str) -> None:
        super().__init__(function)
        self.subject = subject

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        return signature, codegen.magic_tuple(), numba.config.BOUNDSCHECK

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk costs the cache, not the run
            super().save_overload(signature, result)


def source_stamp(module: str) -> str:
    """A hash of all the compiled code that `module` can reach: its layer's and those below."""
    depth = max((i for i, layer in enumerate(_LAYERS) if f"{module}.".startswith(f"{layer}.")), default=0)
    return hashlib.sha256(b"".join(map(_compiled_sources, _LAYERS[: depth + 1]))).hexdigest()[:10]


@cache
def _compiled_sources(layer: str) -> bytes:
    spec = importlib.util.find_spec(layer)
    assert spec is not None
    assert spec.origin is not None
    find = Path.glob if layer == "pargym" else Path.rglob  # once installed, the other layers lie inside
    sources = (path.read_bytes() for path in sorted(find(Path(spec.origin).parent, "*.py")))
    return hashlib.sha256(b"".join(text for text in sources if b"pargym.compiler" in text)).digest()


class _Announcer(event.Listener):
    """Says what a first use is waiting for. Numba raises the event only when its cache misses."""

    def __init__(self) -> None:
        self._depth = 0
        self._said: set[str] = set()

    def on_start(self, started: Any) -> None:
        self._depth += 1
        dispatcher = started.data["dispatcher"]
        if self._depth == 1 and isinstance(getattr(dispatcher, "_cache", None), _NamedCache):
            what = dispatcher._cache.subject
            if what and what not in self._said:
                self._said.add(what)
                print(f"pargym: compiling {what}, on first use only ...", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        self._depth -= 1


event.register("numba:compile", _Announcer())
