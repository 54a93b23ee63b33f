"""Choosing how the moves of a running env are judged."""

from typing import Any

from pargym.envs.lookup import make_game
from pargym.envs.sources.source import EnvSource, game_or_source
from pargym.errors import UsageError, invalid
from pargym.evaluation.regret.game_tracking import GameRegretTracker
from pargym.evaluation.regret.table_tracking import TableRegretTracker
from pargym.evaluation.tables.table import Table
from pargym.solvers.references import references_of
from pargym.types import Array


def regret_tracker(
    env: Any, table: Any, size: int, *, restarts_at_once: bool
) -> GameRegretTracker | TableRegretTracker:
    if table is not None and not isinstance(table, Table):
        raise invalid("table", table, "what pargym.tabulate gives")
    found = game_or_source(env if table is None else table)
    if not isinstance(found, EnvSource):
        if table is not None and make_game(env).rule_options() != found.rule_options():
            raise UsageError("the table is of another game or options than the env; leave it out")
        return GameRegretTracker(env, size, restarts_at_once=restarts_at_once)
    if references_of(found).exact is None:
        raise UsageError(f"record_regret needs the table of {found.id}; give table=pargym.tabulate(env)")
    return TableRegretTracker(env, found, size, restarts_at_once=restarts_at_once)


def best_action(best_actions: Array, index: int) -> Any:
    """One env's, as an int unless it is compound."""
    return best_actions.item(index) if best_actions.ndim == 1 else best_actions[index].copy()
