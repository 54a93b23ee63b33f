"""The errors that all layers raise, and the checks behind them."""

import importlib.util
import math
import platform
import reprlib
import sys
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any


class UsageError(ValueError):
    """A user's mistake. Its message is one line that names the cause and the remedy."""


class ArgumentError(UsageError, TypeError):
    """A user's mistake that Python would call a TypeError: an unknown option, or the wrong kind of object."""


class UnknownGameError(UsageError):
    """No game of this id is registered."""


class NewerFormatError(UsageError):
    """A stored thing is in a format that this release does not know."""


class MissingExtraError(ImportError):
    """An optional dependency is needed and not installed."""


def require(extra: str, module: str) -> None:
    """Raise, with the install command, unless the top-level `module` of that extra is there."""
    if importlib.util.find_spec(module) is None:
        if extra == "train" and (sys.platform, platform.machine()) == ("darwin", "x86_64"):
            raise MissingExtraError(
                "this needs torch 2.4, which is not made for Intel Macs; use pretrained or --algo ntuple, "
                "or on Apple silicon a Python for arm64"
            )
        raise MissingExtraError(
            f'this needs {module}, which is not installed; in the pargym clone, run: pip install ".[{extra}]"'
        )


def invalid(name: str, value: Any, allowed: str) -> UsageError:
    return UsageError(f"{name} must be {allowed}, got {' '.join(reprlib.repr(value).split())}")


def is_integer(value: Any) -> bool:
    return isinstance(value, int | Integral) and not isinstance(value, bool)


def integer(name: str, value: Any, low: int, high: int | None = None) -> int:
    if not is_integer(value) or value < low or (high is not None and value > high):
        span = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
        raise invalid(name, value, f"an integer {span}")
    return int(value)


def fraction(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise invalid(name, value, "a number from 0 to 1")
    return float(value)


def one_of(name: str, value: Any, allowed: Collection[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise invalid(name, value, f"one of {', '.join(map(repr, allowed))}")
    return value


def check_type(name: str, value: Any, example: Any) -> Any:
    """`value` as a plain Python value of the same kind as `example`, if that is a simple one."""
    if isinstance(example, bool | str) and not isinstance(value, type(example)):
        raise invalid(name, value, "text" if isinstance(example, str) else "True or False")
    if is_integer(example):
        if not is_integer(value) or abs(value) >= 2**63:
            raise invalid(name, value, "an integer")
        return int(value)
    if isinstance(example, float):
        if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
            raise invalid(name, value, "a number")
        return float(value)
    return tuple(value) if isinstance(value, list) else value


def check_format(what: object, found: Any, newest: int) -> None:
    """Refuse a stored thing unless its format's version is from 1 to `newest`."""
    if integer(f"the format of {what}", found, 1) > newest:
        raise NewerFormatError(
            f"{what} has format {found!r}, and this pargym reads up to {newest}; upgrade pargym"
        )
