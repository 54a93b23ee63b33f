"""Training, comparing and watching. Each name loads its libraries when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pargym.agents.comparing import Comparison, compare
    from pargym.agents.loading import load_agent
    from pargym.agents.training import train
    from pargym.agents.vec_env import make_vec_env
    from pargym.agents.watching import watch

__all__ = ["Comparison", "compare", "load_agent", "make_vec_env", "train", "watch"]

_HOMES = {
    "Comparison": "comparing",
    "compare": "comparing",
    "load_agent": "loading",
    "make_vec_env": "vec_env",
    "train": "training",
    "watch": "watching",
}

if not TYPE_CHECKING:  # hidden, so that editors still flag a misspelt name

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
