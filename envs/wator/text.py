"""A sea as text: `.` water, `f` fish, `S` shark and `@` the player, a line a row."""

import re
from typing import Any

import numpy as np

from pargym.envs.wator.options import MAX_SIDE, MIN_SIDE
from pargym.errors import UsageError, invalid
from pargym.types import Array

SYMBOLS = b".fS@"

_KINDS = bytes.maketrans(b".fFsS@", bytes([0, 1, 1, 2, 2, 3]))
_SYMBOLS = bytes.maketrans(bytes(range(len(SYMBOLS))), SYMBOLS)


def to_text(kinds: Array) -> str:
    return b"\n".join(row.tobytes().translate(_SYMBOLS) for row in kinds.astype(np.uint8)).decode()


def to_kinds(text: Any, *, player: bool) -> Array:
    """Rows of kinds. Letter case, blank lines around the sea and spaces around its rows do not count."""
    if not isinstance(text, str):
        raise invalid("world", text, "text")
    lines = text.removeprefix("\N{BYTE ORDER MARK}").splitlines()
    filled = [number for number, line in enumerate(lines) if line.strip()]
    if not filled:
        raise UsageError("the world is empty; write rows of . (water), f (fish) and S (shark)")
    stranger = re.compile(r"[^.fFsS@]" if player else r"[^.fFsS]")
    width, rows = len(lines[filled[0]].strip()), []
    for number in range(filled[0], filled[-1] + 1):
        row = lines[number].strip()
        indent = lines[number].find(row)
        if found := stranger.search(row):
            raise UsageError(
                f"line {number + 1}, column {indent + found.start() + 1}: {found.group()!r} is not a cell; "
                f"use . (water), f (fish){', @ (the player)' * player} and S (shark)"
            )
        if len(row) != width:
            raise UsageError(
                f"line {number + 1}, column {indent + min(len(row), width) + 1}: "
                f"this row has {len(row)} cells and the first has {width}; make them equally long"
            )
        rows.append(row.encode().translate(_KINDS))
    if not (MIN_SIDE <= width <= MAX_SIDE and MIN_SIDE <= len(rows) <= MAX_SIDE):
        raise UsageError(
            f"the world is {width:,} wide and {len(rows):,} high; each must be {MIN_SIDE} to {MAX_SIDE:,}"
        )
    return np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), width)
