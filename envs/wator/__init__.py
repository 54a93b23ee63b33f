"""Dewdney's sea of fish and sharks."""

from typing import TYPE_CHECKING, Any

from pargym.envs.wator.world import World
from pargym.errors import require

if TYPE_CHECKING:
    from pargym.envs.wator.parallel import ParallelWaTor

__all__ = ["World", "parallel_env"]


def parallel_env(**options: Any) -> "ParallelWaTor":
    """Make the version of Wa-Tor in which every shark is an agent. It needs the `pettingzoo` extra.

    Args:
        **options: `render_mode`; `max_agents`, the number of ids in `possible_agents`; and the options of
            `WaTor-v0`, except `player_max_energy`.

    Returns:
        A PettingZoo `ParallelEnv`.

    Raises:
        UsageError: An option is unknown or out of range.
    """
    require("pettingzoo", "pettingzoo")
    from pargym.envs.wator.parallel import ParallelWaTor

    return ParallelWaTor(**options)
