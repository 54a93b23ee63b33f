"""Shims: stand-ins for classes and built-in functions, which behave as those do but for one case.

`float(x)` and `len(x)` must return real numbers, so a draw or a marker cannot pass through them. Where one
is given to such a function, the calling module gets a shim of that name, and the listing begins again.
"""

import builtins
import dis
import threading
from collections.abc import Callable
from functools import cache
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from pargym.listing.plain.signals import Restart, callers, send
from pargym.user_code import is_standard

_FUNCTIONS = {"len", "sum", "min", "max", "sorted", "any", "all", "repr"}
_CLASSES = {"float", "int", "str", "list", "tuple", "set", "frozenset", "dict"}
_NUMPY_FLOATS = {"float32", "float64"}

DECLINED: Any = object()  # A shim's own case returns this to leave the call to the real thing.


class _ClassShim(type):
    """The class of shims of classes. A class that is derived from one is an ordinary class."""

    _real: Any

    def __call__(cls, *args: Any, **options: Any) -> Any:
        if "_instead" not in vars(cls):
            return super().__call__(*args, **options)
        result = vars(cls)["_instead"](*args, **options)
        return cls._real(*args, **options) if result is DECLINED else result

    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, cls._real) if "_instead" in vars(cls) else super().__instancecheck__(value)

    def __subclasscheck__(cls, other: type) -> bool:
        return issubclass(other, cls._real) if "_instead" in vars(cls) else super().__subclasscheck__(other)


def shim(real: Any, instead: Callable[..., Any]) -> Any:
    if isinstance(real, type):
        members = {"_instead": instead, "_real": real, "__module__": real.__module__}
        if real in (int, float, str, np.float32, np.float64):
            members["dtype"] = np.dtype(real)  # so that `dtype=float` means the same
        return _ClassShim(real.__name__, (real,), members)

    def function(*args: Any, **options: Any) -> Any:
        result = instead(*args, **options)
        return real(*args, **options) if result is DECLINED else result

    return function


class BuiltinShims:
    """Those of one listing.

    Attributes:
        compared: Names that the code may compare with `type(x)`, which a shim would spoil.
    """

    def __init__(self, instead: Callable[..., Any]) -> None:
        self._instead, self.compared = instead, set[str]()
        self._placed: list[tuple[dict[str, Any], str, Any]] = []  # a module's globals, a name, and why

    def add(self, module: dict[str, Any], code: CodeType, reason: Any) -> bool:
        """Shim the built-in names that the code uses, and NumPy's floats. It says whether any is new."""
        names, count = global_names(code), len(self._placed)
        for name in (names & (_FUNCTIONS | (_CLASSES - self.compared))) - module.keys():
            module[name] = self._shim(builtins, name)
            self._placed.append((module, name, reason))
        for name in names if _NUMPY_FLOATS & {*code.co_names} else ():
            if module.get(name) is np:
                module[name] = like_module(np, {each: self._shim(np, each) for each in _NUMPY_FLOATS})
                self._placed.append((module, name, reason))
        return len(self._placed) > count

    def remove(self, is_needed: Callable[[Any], bool] = lambda reason: False) -> None:
        for module, name, reason in self._placed:
            if not is_needed(reason):
                del module[name]
                if not hasattr(builtins, name):
                    module[name] = np
        self._placed = [each for each in self._placed if is_needed(each[2])]

    def _shim(self, module: ModuleType, name: str) -> Any:
        return shim(getattr(module, name), lambda *args, **options: self._instead(name, args, options))


def like_module(module: ModuleType, changes: dict[str, Any]) -> ModuleType:
    twin = ModuleType(module.__name__)
    vars(twin).update(vars(module) | changes)
    return twin


class _InUse(threading.local):
    shims: BuiltinShims | None = None


in_use = _InUse()


def try_shims(reason: Any) -> None:
    """Begin the listing again, if the calling code uses built-in names that have no shim yet."""
    frame = next(iter(callers()), None)
    if frame is None or in_use.shims is None or is_standard(frame.f_globals):
        return
    is_library = frame.f_globals.get("__name__", "").startswith(("numpy.", "scipy.", "pargym."))
    if not is_library and in_use.shims.add(frame.f_globals, frame.f_code, reason):
        send(Restart())


@cache
def global_names(code: CodeType) -> set[str]:
    return {each.argval for each in dis.get_instructions(code) if each.opname.endswith(("_GLOBAL", "_NAME"))}
