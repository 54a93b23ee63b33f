"""Shims: stand-ins for classes and built-in functions, which behave as those do but for one case.

`float(x)` and `len(x)` must return real numbers, so a draw or a marker cannot pass through them. Where one
is given to such a function, the calling module gets a shim of that name, and the listing begins again.
"""

import builtins
import dis
import threading
from collections.abc import Callable
from functools import cache
from types import CodeType
from typing import Any

import numpy as np

from pargym.listing.plain.signals import Restart, callers, send
from pargym.user_code import is_standard

_FUNCTIONS = {"len", "sum", "min", "max", "sorted", "any", "all", "repr"}
_CLASSES = {"float", "int", "str", "list", "tuple", "set", "frozenset", "dict"}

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
        if real in (int, float, str):
            members["dtype"] = np.dtype(real)  # so that `dtype=float` means the same
        return _ClassShim(real.__name__, (real,), members)

    def function(*args: Any, **options: Any) -> Any:
        result = instead(*args, **options)
        return real(*args, **options) if result is DECLINED else result

    return function


class BuiltinShims:
    """Those of one listing.

    Attributes:
        may_shim_classes: False where the code compares `type(x)` with a class, which a shim would spoil.
    """

    def __init__(self, instead: Callable[..., Any]) -> None:
        self._instead, self.may_shim_classes = instead, True
        self._placed: list[tuple[dict[str, Any], str, Any]] = []  # a module's globals, a name, and why

    def add(self, module: dict[str, Any], names: set[str], reason: Any) -> bool:
        names = (names & (_FUNCTIONS | _CLASSES if self.may_shim_classes else _FUNCTIONS)) - module.keys()
        for name in names:
            module[name] = shim(
                getattr(builtins, name), lambda *args, _=name, **options: self._instead(_, args, options)
            )
            self._placed.append((module, name, reason))
        return bool(names)

    def remove(self, is_needed: Callable[[Any], bool] = lambda reason: False) -> None:
        for module, name, reason in self._placed:
            if not is_needed(reason):
                del module[name]
        self._placed = [each for each in self._placed if is_needed(each[2])]


class _InUse(threading.local):
    shims: BuiltinShims | None = None


in_use = _InUse()


def try_shims(reason: Any) -> None:
    """Begin the listing again, if the calling code uses built-in names that have no shim yet."""
    frame = next(iter(callers()), None)
    if frame is None or in_use.shims is None or is_standard(frame.f_globals):
        return
    is_library = frame.f_globals.get("__name__", "").startswith(("numpy.", "scipy.", "pargym."))
    if not is_library and in_use.shims.add(frame.f_globals, global_names(frame.f_code), reason):
        send(Restart())


@cache
def global_names(code: CodeType) -> set[str]:
    return {each.argval for each in dis.get_instructions(code) if each.opname.endswith(("_GLOBAL", "_NAME"))}
