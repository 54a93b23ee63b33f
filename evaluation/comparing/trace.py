"""A comparison's moves, as a line of JSON for each."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from pargym.files import PathLike, atomic
from pargym.literals import jsonable
from pargym.policies.player import UNREADABLE
from pargym.types import Array

WriteMoves = Callable[[str, int, dict[str, Array]], None]  # a policy's name, its run, and its moves

_KEYS = {
    "seeds": "seed",
    "steps": "step",
    "observations": "observation",
    "actions": "action",
    "rewards": "reward",
    "illegal": "illegal",
    "regrets": "regret",
    "best_actions": "best_action",
    "replies": "reply",
}


@contextmanager
def tracing(path: PathLike | None) -> Iterator[WriteMoves | None]:
    """The file appears when the block ends well."""
    if path is None:
        yield None
        return
    with atomic(path) as partial, partial.open("w", encoding="utf-8") as file:

        def write(policy: str, run: int, moves: dict[str, Array]) -> None:
            columns = {key: moves[name].tolist() for name, key in _KEYS.items() if name in moves}
            for row in zip(*columns.values(), strict=True):
                move: dict[str, Any] = {"policy": policy, "run": run, **dict(zip(columns, row, strict=True))}
                if "reply" in move and move["action"] == UNREADABLE:
                    move["action"] = None
                file.write(json.dumps(move, default=jsonable) + "\n")

        yield write
