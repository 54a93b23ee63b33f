"""Values as people type them after KEY=."""

import ast
import types
import typing
from collections.abc import Iterable, Mapping
from typing import Any

from pargym.errors import UsageError, invalid

_WORDS = {"none": None, "true": True, "false": False}
_DESCRIPTIONS = {int: "an integer", float: "a number"}


def parse_settings(pairs: Iterable[str], kinds: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """KEY=VALUE texts, each read as the type that `kinds` gives its key, or else as what it looks like."""
    settings = {}
    for pair in pairs:
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not key or not equals:
            raise UsageError(f"{pair!r} is not of the form KEY=VALUE")
        settings[key] = _read(key, text, kinds[key]) if kinds and key in kinds else _guess(text)
    return settings


def as_typed(value: Any) -> str:
    """An option's value as `parse_settings` reads it."""
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return "none" if value is None else str(value)


def _read(key: str, text: str, kind: Any) -> Any:
    if isinstance(kind, types.UnionType):  # with None
        return None if text.lower() == "none" else _read(key, text, typing.get_args(kind)[0])
    if typing.get_origin(kind) is tuple:
        return tuple(_read(key, item.strip(), typing.get_args(kind)[0]) for item in text.split(","))
    if kind not in (int, float, str):
        return _guess(text)
    try:
        return kind(text)
    except ValueError:
        raise invalid(key, text, _DESCRIPTIONS[kind]) from None


def _guess(text: str) -> Any:
    try:
        return _WORDS[text.lower()] if text.lower() in _WORDS else ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def jsonable(value: Any) -> Any:
    """`json.dumps`'s `default`: NumPy's values as Python's, and anything else as its `repr`."""
    return value.tolist() if hasattr(value, "tolist") else repr(value)
