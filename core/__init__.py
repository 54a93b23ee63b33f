"""Gymnasium environments in which every game has a par. Importing this registers their ids."""

from typing import TYPE_CHECKING

from pargym.errors import UsageError as UsageError
from pargym.games import register_installed
from pargym.lazy_imports import export_lazily
from pargym.registry import register as register
from pargym.version import VERSION

if TYPE_CHECKING:
    from pargym.agents.storage.loading import load_agent as load_agent
    from pargym.agents.training.train import train as train
    from pargym.agents.vec_env import make_vec_env as make_vec_env
    from pargym.envs.text.wrapper import text_game as text_game
    from pargym.evaluation.benchmarking.benchmark import benchmark as benchmark
    from pargym.evaluation.benchmarking.report import Report as Report
    from pargym.evaluation.benchmarking.task_spec import TaskSpec as TaskSpec
    from pargym.evaluation.comparing.compare import compare as compare
    from pargym.evaluation.comparing.comparison import Comparison as Comparison
    from pargym.evaluation.regret.wrappers import record_regret as record_regret
    from pargym.evaluation.tables.table import Table as Table
    from pargym.evaluation.tables.tabulate import tabulate as tabulate
    from pargym.evaluation.text_task import TextTask as TextTask
    from pargym.evaluation.tracking.tracker import Tracker as Tracker
    from pargym.policies.greedy import greedy as greedy
    from pargym.policies.settings import Policy as Policy
    from pargym.policies.text.policy import TextPolicy as TextPolicy
    from pargym.solvers.catalog import list_solvers as list_solvers, make_solver as make_solver
    from pargym.viewer.watch import watch as watch

__version__ = VERSION

export_lazily(__name__)
register_installed()
