"""Stored JSON. Each kind of file is a typed record, under a format number."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from pargym.errors import NewerFormatError, UnknownGameError, UsageError, check_format
from pargym.files import PATIENCE, PathLike, atomic
from pargym.literals import jsonable

T = TypeVar("T")

_BAD_CONTENT = (msgspec.DecodeError, ValueError, TypeError, KeyError, OverflowError, RecursionError)


def read_record(path: PathLike, kind: type[T], newest: int, what: str) -> T:
    """The file as a dataclass or Struct of this `kind`, in any format up to `newest`."""
    with blaming(path, what):
        stored = json.loads(Path(path).read_bytes())  # msgspec's own parser refuses an infinite number
        check_format(path, stored["format"], newest)
        return msgspec.convert(stored, kind, dec_hook=_as_array)


def write_record(
    path: PathLike, record: Any, format: int, *, indent: int | None = None, patience: float = PATIENCE
) -> None:
    stored = {"format": format, **msgspec.to_builtins(record, enc_hook=jsonable)}
    with atomic(path, patience=patience) as partial:
        partial.write_text(json.dumps(stored, indent=indent) + "\n", encoding="utf-8")


@contextmanager
def blaming(path: PathLike, what: str, errors: tuple[type[Exception], ...] = _BAD_CONTENT) -> Iterator[None]:
    """Report what the block finds wrong in a file's content as that file's fault. It should hold `what`."""
    try:
        yield
    except (NewerFormatError, UnknownGameError):
        raise
    except errors as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else " ".join(str(error).split())[:200]
        raise UsageError(f"{path} is damaged, or is not {what} ({cause}); restore it from a copy") from error


def _as_array(_kind: Any, stored: Any) -> Any:
    """Arrays of numbers are the only type in a record that msgspec does not know."""
    if (array := np.array(stored)).dtype.kind not in "biuf" or not array.ndim:
        raise ValueError("expected a list of numbers")
    return array
