"""The installed games: our four, and those that other packages name in the entry-point group."""

import warnings
from importlib.metadata import entry_points

from pargym.registry import register

GROUP = "pargym.games"
OUR_GAMES = {"Hanoi-v0": "hanoi", "BricRobo-v0": "bricrobo", "WaTor-v0": "wator", "Slide2048-v0": "slide2048"}
_OUR_EXTRAS = {"WaTor-v0": "pargym.solvers.wator:EXTRAS", "Slide2048-v0": "pargym.solvers.slide2048:EXTRAS"}


def register_installed() -> None:
    for env_id, module in OUR_GAMES.items():
        name = env_id.removesuffix("-v0")
        register(
            env_id,
            f"pargym.envs.{module}.game:{name}",
            solvers=f"pargym.solvers.{module}:LADDER",
            extra_solvers=_OUR_EXTRAS.get(env_id),
            view=f"pargym.envs.{module}.view:{name}View",
            preset=f"pargym.agents.presets.{module}:PRESET",
        )
    for entry in entry_points(group=GROUP):
        try:
            entry.load()
        except Exception as error:  # another package's fault must not spoil the other games
            cause = f"{type(error).__name__}: {error}"
            if "circular import" in cause:
                cause += '; in that module, name the parts of a game as strings, "module:name"'
            warnings.warn(f"the games of {entry.name} ({entry.value}) did not load: {cause}", stacklevel=2)
