"""`tabulate`: from any env to its table."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

from pargym.envs.sources.source import make_source
from pargym.evaluation.tables.table import Table
from pargym.listing.plain.settings import MAX_REPLAYS, Settings
from pargym.listing.plain.stand_ins import sparing_generators
from pargym.listing.tabulating import tabulated


def tabulate(
    env: Any,
    *,
    env_kwargs: Mapping[str, Any] | None = None,
    state: Callable[[Any], Hashable] | None = None,
    seeds: Iterable[int] | None = None,
    max_steps: int | None = None,
    max_replays: int = MAX_REPLAYS,
) -> Table:
    """List every position that play can reach, final ones included, with all that can follow each move.

    A plain env's own `reset` and `step` are replayed under every outcome of its chance. The table is then
    checked against ordinary play.

    Args:
        env: A pargym game, or any Gymnasium env with finitely many actions: its id, the env, or a function
            that makes it. The env object is left as it was.
        env_kwargs: The env's options.
        state: For a plain env, a function from the unwrapped env to a hashable value that stands for its
            state. By default the state is all that play depends on. The wrappers' state is added either way.
        seeds: For a plain env whose `reset` has too many outcomes to list: the starts are those of these
            seeds, equally likely.
        max_steps: A step limit, in place of that of the `TimeLimit` around the env.
        max_replays: The most calls of a plain env's `reset` and `step` that the listing may take.

    Returns:
        The table.

    Raises:
        UsageError: No true table can be made, and the message says why. The limit is five million positions
            for a pargym game, and 250,000 states or rows for a plain env.

    Example:
        >>> table = pargym.tabulate("Hanoi-v0")
        >>> len(table), round(table.evaluate("random").mean, 2)
        (81, -125.73)
    """
    settings = Settings.checked(state, seeds, max_steps, max_replays)
    with sparing_generators(env):
        source = make_source(env, env_kwargs)
    return Table(tabulated(source, settings))
