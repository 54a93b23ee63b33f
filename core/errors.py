"""The errors that all layers raise, and the checks behind them."""

import importlib.util
import reprlib
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any


class UsageError(ValueError):
    """A user's mistake. Its message is one line that names the cause and the remedy."""


class MissingExtraError(ImportError):
    """An optional dependency is needed and not installed."""


def require(extra: str, module: str) -> None:
    """Raise, with the install command, unless the top-level `module` of that extra is there."""
    if importlib.util.find_spec(module) is None:
        raise MissingExtraError(
            f'this needs {module}, which is not installed; in the pargym clone, run: pip install ".[{extra}]"'
        )


def refusal(name: str, value: Any, allowed: str) -> UsageError:
    return UsageError(f"{name} must be {allowed}, got {' '.join(reprlib.repr(value).split())}")


def is_integer(value: Any) -> bool:
    return isinstance(value, int | Integral) and not isinstance(value, bool)


def integer(name: str, value: Any, low: int, high: int | None = None) -> int:
    if not is_integer(value) or value < low or (high is not None and value > high):
        span = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
        raise refusal(name, value, f"an integer {span}")
    return int(value)


def fraction(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise refusal(name, value, "a number from 0 to 1")
    return float(value)


def one_of(name: str, value: Any, allowed: Collection[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise refusal(name, value, f"one of {', '.join(map(repr, allowed))}")
    return value
