"""A user's say in how a plain env is listed."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any

from pargym.errors import integer, invalid

MAX_REPLAYS = 10_000_000

StateFunction = Callable[[Any], Hashable]


@dataclass(frozen=True)
class Settings:
    """As `tabulate` takes them. Without `may_copy`, an env that differs each time it is made is refused."""

    state: StateFunction | None = None
    seeds: list[int] | None = None
    max_steps: int | None = None
    max_replays: int = MAX_REPLAYS
    may_copy: bool = True

    @classmethod
    def checked(cls, state: Any, seeds: Any, max_steps: Any, max_replays: Any) -> "Settings":
        if state is not None and not callable(state):
            raise invalid("state", state, "a function of the env, such as lambda env: (env.x, env.y)")
        listed = [integer("a seed", seed, 0) for seed in seeds] if isinstance(seeds, Iterable) else []
        if seeds is not None and not listed:
            raise invalid("seeds", seeds, "a list of one or more integers, such as range(100)")
        max_steps = None if max_steps is None else integer("max_steps", max_steps, 1)
        return cls(state, listed or None, max_steps, integer("max_replays", max_replays, 1))
