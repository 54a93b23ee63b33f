"""A hash of a method's code, by which stored results are known to be still its own."""

import dis
import hashlib
import sys
from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

_PLAIN = (type(None), bool, int, float, complex, str, bytes, range, Path)


def fingerprint(method: Any) -> str:
    """Hash the method, the user's functions and classes that it names, and their settings.

    It reads the compiled code, so comments and layout do not count, and a notebook's function has one too.
    A list, dict or object that the code merely names is taken for a setting only if its name is in capitals,
    since others, such as a log, change as the method runs.
    """
    return hashlib.sha256("\n".join(_parts(method, set(), setting=True)).encode()).hexdigest()[:16]


def _parts(value: Any, seen: set[int], *, setting: bool) -> Iterator[str]:
    if isinstance(value, _PLAIN) or (setting and hasattr(value, "tolist")):
        yield repr(value.tolist() if hasattr(value, "tolist") else value)
    elif isinstance(value, frozenset) or (setting and isinstance(value, set)):
        yield from sorted("".join(_parts(each, seen, setting=True)) for each in value)
    elif isinstance(value, tuple) or (setting and isinstance(value, list | Mapping)):
        yield "("
        for each in value.items() if isinstance(value, Mapping) else value:
            yield from _parts(each, seen, setting=setting)
        yield ")"
    elif id(value) not in seen:
        seen.add(id(value))
        yield from _object_parts(value, seen, setting=setting)


def _object_parts(value: Any, seen: set[int], *, setting: bool) -> Iterator[str]:
    if isinstance(value, partial):
        yield from _parts((value.func, value.args, value.keywords), seen, setting=True)
    elif isinstance(value, MethodType):
        yield from _parts((value.__func__, value.__self__), seen, setting=True)
    elif isinstance(value, staticmethod | classmethod | property):
        yield from _parts(getattr(value, "fget", None) or value.__func__, seen, setting=True)  # type: ignore[union-attr]
    elif isinstance(value, CodeType):
        yield from (value.co_code.hex(), *value.co_names)
        yield from _parts(value.co_consts, seen, setting=True)
    elif isinstance(value, FunctionType) and (len(seen) == 1 or _is_users(value)):
        yield from _function_parts(value, seen)
    elif isinstance(value, type) and _is_users(value):
        own = [each for name, each in vars(value).items() if callable(each) or not name.startswith("_")]
        yield from _parts((value.__bases__, *own), seen, setting=False)
    elif hasattr(value, "__wrapped__"):  # under a library's decorator
        yield from _parts(value.__wrapped__, seen, setting=True)
    elif isinstance(value, FunctionType | type):
        yield value.__qualname__
    elif not isinstance(value, ModuleType) and (setting or is_dataclass(value)):
        yield from _parts((type(value), *getattr(value, "__dict__", {}).values()), seen, setting=False)


def _function_parts(function: FunctionType, seen: set[int]) -> Iterator[str]:
    code = function.__code__
    yield from _parts((code, function.__defaults__, function.__kwdefaults__), seen, setting=True)
    visible = dict(function.__globals__)
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        try:
            visible[name] = cell.cell_contents
        except ValueError:  # not assigned yet
            continue
    steps = list(_instructions(code))
    assigned = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    names = sorted({step.argval for step in steps if step.opname.startswith("LOAD_") and _is_name(step)})
    outside = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    for name in sorted(visible.keys() & (outside | set(code.co_freevars)) - assigned):
        value = visible[name]
        if isinstance(value, ModuleType) and _is_users(value):
            value = tuple(vars(value)[each] for each in names if each in vars(value))
        yield from _parts(value, seen, setting=name.isupper())


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _is_name(step: dis.Instruction) -> bool:
    return step.opcode in dis.hasname


def _is_users(thing: Any) -> bool:
    """Whether it was written beside the method, and not installed with a library."""
    name = (thing.__name__ if isinstance(thing, ModuleType) else thing.__module__) or "__main__"
    if name.partition(".")[0] in ("pargym", *sys.stdlib_module_names):
        return False
    file = Path(getattr(sys.modules.get(name), "__file__", None) or "")
    return name == "__main__" or {"site-packages", "dist-packages"}.isdisjoint(file.parts)
