"""Dewdney's sea of fish and sharks."""

from typing import TYPE_CHECKING, Any

from pargym.envs.wator.world import World
from pargym.errors import require

if TYPE_CHECKING:
    from pargym.envs.wator.parallel import ParallelWaTor

__all__ = ["World", "parallel_env"]


def parallel_env(**options: Any) -> "ParallelWaTor":
    """A PettingZoo `ParallelEnv` in which every shark is an agent.

    It takes `render_mode`, `max_agents`, and the options of `WaTor-v0` but for `player_max_energy`.
    """
    require("pettingzoo", "pettingzoo")
    from pargym.envs.wator.parallel import ParallelWaTor

    return ParallelWaTor(**options)
