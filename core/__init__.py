"""Gymnasium environments in which every game has a par. Importing this registers their ids."""

from typing import TYPE_CHECKING

from pargym.errors import UsageError
from pargym.facade import lazy_names
from pargym.games import register_installed
from pargym.registry import register
from pargym.version import VERSION

if TYPE_CHECKING:
    from pargym.agents.storage.loading import load_agent
    from pargym.agents.training.train import train
    from pargym.agents.vec_env import make_vec_env
    from pargym.envs.text.wrapper import text_game
    from pargym.evaluation.benchmarking.benchmark import benchmark
    from pargym.evaluation.benchmarking.report import Report
    from pargym.evaluation.comparing.compare import compare
    from pargym.evaluation.comparing.comparison import Comparison
    from pargym.evaluation.game_table import tabulate
    from pargym.evaluation.regret.wrappers import record_regret
    from pargym.evaluation.tracker import Tracker
    from pargym.rollouts.policy import Policy
    from pargym.rollouts.text_policy import TextPolicy
    from pargym.solvers.catalog import list_solvers, make_solver
    from pargym.viewer.watch import watch

__all__ = [
    "Comparison",
    "Policy",
    "Report",
    "TextPolicy",
    "Tracker",
    "UsageError",
    "__version__",
    "benchmark",
    "compare",
    "list_solvers",
    "load_agent",
    "make_solver",
    "make_vec_env",
    "record_regret",
    "register",
    "tabulate",
    "text_game",
    "train",
    "watch",
]

_HOMES = {
    "Comparison": "pargym.evaluation.comparing.comparison",
    "Policy": "pargym.rollouts.policy",
    "Report": "pargym.evaluation.benchmarking.report",
    "TextPolicy": "pargym.rollouts.text_policy",
    "Tracker": "pargym.evaluation.tracker",
    "benchmark": "pargym.evaluation.benchmarking.benchmark",
    "compare": "pargym.evaluation.comparing.compare",
    "list_solvers": "pargym.solvers.catalog",
    "load_agent": "pargym.agents.storage.loading",
    "make_solver": "pargym.solvers.catalog",
    "make_vec_env": "pargym.agents.vec_env",
    "record_regret": "pargym.evaluation.regret.wrappers",
    "tabulate": "pargym.evaluation.game_table",
    "text_game": "pargym.envs.text.wrapper",
    "train": "pargym.agents.training.train",
    "watch": "pargym.viewer.watch",
}

if not TYPE_CHECKING:  # hidden, so that editors still flag a misspelt name
    __getattr__, __dir__ = lazy_names(__name__, _HOMES)

__version__ = VERSION

register_installed()
