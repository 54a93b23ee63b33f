"""Choosing who judges the moves of some episodes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pargym.envs.sources.source import EnvSource
from pargym.policies.solver import SolverPlayer
from pargym.registry import registration
from pargym.rollouts.episodes import play
from pargym.solvers.references import references_of


class Choice(NamedTuple):
    """An exact solver, or None. `why_not` has the reason where the env has one that may not judge."""

    judge: Any
    why_not: str | None = None


def choose_judge(
    source: EnvSource, seeds: Any, positions: Sequence[Any] | None = None, *, may_be_slow: bool = False
) -> Choice:
    """The env's exact solver, if its values hold in these episodes, and it does not take minutes."""
    references = references_of(source)
    if (name := references.exact) is None:
        return Choice(None)
    if not (may_be_slow or references.is_quick(name)):
        return Choice(None, f"they need {name}, which takes minutes at this size (name it to get them)")
    judge = references.make(name)
    if _is_cut_short(source, judge, seeds, positions):
        return Choice(
            None,
            "the step limit stops the exact solver from finishing, so its play need not be the best "
            "within that limit; raise max_steps",
        )
    return Choice(judge)


def _is_cut_short(source: EnvSource, judge: Any, seeds: Any, positions: Sequence[Any] | None) -> bool:
    """Most of the games' solvers know nothing of the step limit."""
    if (game := source.game) is None or (judge.plans_for(source.step_limit) and not source.wrappers):
        return False
    if source.is_native:
        # Our own games' usual limits leave ample room, and a tall tower would take long to show it.
        ample = registration(game.id).is_ours and game.default_max_steps()
        if game.max_steps is None or (ample and game.max_steps >= ample):
            return False
        seeds = seeds if game.has_chance or positions else seeds[:1]
    played = play(source, SolverPlayer.of(judge), seeds, positions=positions)
    return bool((played.truncations & ~played.successes).any())
