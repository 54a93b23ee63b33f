"""Numba, set up once: the two decorators, a word while it compiles, and a short error when it cannot."""

import os
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast, overload

import numba
from numba.core import event
from numba.core.registry import CPUDispatcher

from pargym.compiling.cache import CompileCache
from pargym.compiling.inlining import InlineFunction
from pargym.errors import UsageError

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_LINES_SHOWN = 3

if numba.config.DISABLE_JIT:  # the rules rely on machine integers that wrap around, and on LLVM's intrinsics
    raise UsageError("pargym's games run only as compiled code; unset NUMBA_DISABLE_JIT")


class CompileError(UsageError):
    """Numba cannot compile a function."""


def inline(function: F) -> F:
    """Compile a function into the kernels that call it. Use it for rules and their helpers.

    The function may not allocate or return an array. In return it counts no references, which would
    otherwise cost more than a whole step of a small game.

    Args:
        function: A function in the subset of Python that numba compiles.

    Returns:
        The compiled function.
    """
    return cast(F, InlineFunction(function, _OPTIONS | {"_nrt": False}))


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(*, name: str = "", allocates: bool = True) -> Callable[[F], F]: ...
def kernel(function: Any = None, /, *, name: str = "", allocates: bool = True) -> Any:
    """Compile a function that Python calls. It is cached on disk, and runs without the GIL.

    Args:
        function: The function, when this is written as `@kernel` with no arguments.
        name: What the user is told is compiling. A function that compiles quickly needs none.
        allocates: False puts the function under the terms of `inline`. That is much faster for a loop
            that takes a view of an array in each turn.

    Returns:
        The compiled function, or a decorator that makes it.
    """
    if function is None:
        return lambda function: _Kernel(function, name, allocates)
    return _Kernel(function, name, allocates)


class _Kernel(CPUDispatcher):
    def __init__(self, function: Callable[..., Any], name: str, allocates: bool) -> None:
        options = _OPTIONS | {"nopython": True, "nogil": True, "boundscheck": None}
        super().__init__(function, targetoptions=options | ({} if allocates else {"_nrt": False}))
        self._cache, self.announced_as, self._allocates = CompileCache(self), name, allocates

    def __reduce__(self) -> tuple[Any, ...]:
        return _Kernel, (self.py_func, self.announced_as, self._allocates)

    def _compile_for_args(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super()._compile_for_args(*args, **kwargs)
        except Exception:
            failure, _LISTENER.failure = _LISTENER.failure, None
            if failure is None or os.environ.get("PARGYM_TRACEBACK"):
                raise
        raise _explained(*failure)


def _explained(function: Any, error: BaseException) -> CompileError:
    code, message = function.__code__, str(error.args[0] if error.args else error)
    line = getattr(getattr(error, "loc", None), "line", code.co_firstlineno)
    lines = [each.strip() for each in message.split("\nFile ")[0].split("During:")[0].splitlines()]
    cause = " ".join([each for each in lines if each and not each.startswith("Failed in ")][:_LINES_SHOWN])
    return CompileError(
        f"cannot compile {code.co_name}() at {code.co_filename}, line {line}: {cause.rstrip('.')}; "
        "set PARGYM_TRACEBACK=1 for numba's whole report"
    )


class _Listener(event.Listener):
    """Numba raises its event only when the cache misses, and for each function that the first one calls."""

    def __init__(self) -> None:
        self.failure: tuple[Any, BaseException] | None = None  # the innermost function that failed, and why
        self._handled: list[BaseException | None] = []  # for each compilation under way, as it began
        self._announced: set[str] = set()

    def on_start(self, started: Any) -> None:
        self._handled.append(sys.exception())
        self.failure = None
        name = getattr(started.data["dispatcher"], "announced_as", "")
        if len(self._handled) == 1 and name and name not in self._announced:
            self._announced.add(name)
            print(f"pargym: compiling {name}, on first use only ...", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        error = sys.exception()  # the event's own is_failed has the wrong sign
        if error is self._handled.pop() or error is None:
            self.failure = None
        elif self.failure is None:
            self.failure = ended.data["dispatcher"].py_func, error


_LISTENER = _Listener()
event.register("numba:compile", _LISTENER)
