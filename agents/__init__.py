"""What learns: models, their storage, and training. The names here are also `pargym`'s own."""

from typing import TYPE_CHECKING

from pargym.facade import lazy_names

if TYPE_CHECKING:
    from pargym.agents.storage.loading import load_agent
    from pargym.agents.training.train import train
    from pargym.agents.vec_env import make_vec_env
    from pargym.evaluation.comparing.compare import compare
    from pargym.evaluation.comparing.comparison import Comparison
    from pargym.viewer.watch import watch

__all__ = [
    "Comparison",
    "compare",
    "load_agent",
    "make_vec_env",
    "train",
    "watch",
]

_HOMES = {
    "Comparison": "pargym.evaluation.comparing.comparison",
    "compare": "pargym.evaluation.comparing.compare",
    "load_agent": "pargym.agents.storage.loading",
    "make_vec_env": "pargym.agents.vec_env",
    "train": "pargym.agents.training.train",
    "watch": "pargym.viewer.watch",
}

if not TYPE_CHECKING:  # hidden, so that editors still flag a misspelt name
    __getattr__, __dir__ = lazy_names(__name__, _HOMES)
