"""Asking a policy, and an exact solver, about a move."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from pargym.envs.drawing import view_of
from pargym.envs.game import Game
from pargym.hints import Array
from pargym.registry import loaded
from pargym.rollouts.player import Player
from pargym.solvers import exact_name, make_solver
from pargym.viewer.lane import Turn
from pargym.viewer.overlay import Overlay

MOVES_SHOWN = 40


class Ratings(NamedTuple):
    """A number for each action."""

    title: str
    values: Array
    are_chances: bool = False


class Verdict(NamedTuple):
    regret: float
    best_action: int
    was_optimal: bool


class Explanation(NamedTuple):
    overlay: Overlay | None
    ratings: Ratings | None
    verdicts: list[Verdict]  # on the last few moves, if an exact solver applies


class Explainer:
    def __init__(self, game: Game) -> None:
        self._game = game
        self._verdict = lru_cache(maxsize=1024)(self._judge)  # each is shown in many steps

    def explain(self, player: Player, turns: Sequence[Turn]) -> Explanation:
        """Explain the last of these turns."""
        make_overlay = loaded(view_of(self._game).overlay)
        overlay = make_overlay(view_of(self._game), player.policy, turns) if make_overlay else None
        judged = [turn for turn in turns if turn.after and self._exact]
        verdicts = [self._verdict(tuple(turn.snapshot.compact.tolist()), turn.action) for turn in judged]
        rated = not turns[-1].is_last and not (overlay and player.solver)
        return Explanation(
            overlay, _ratings(player.policy, turns[-1].snapshot.compact) if rated else None, verdicts
        )

    @cached_property
    def _exact(self) -> Any:
        name = exact_name(self._game)
        return None if name is None else make_solver(name, self._game)

    def _judge(self, compact: tuple[int, ...], action: int) -> Verdict:
        verdicts = self._exact.judge(np.array([compact], np.int64), np.array([action]))
        return Verdict(*(column.item() for column in verdicts))


def _ratings(policy: Any, compact: Array) -> Ratings | None:
    if hasattr(policy, "preferences"):
        kind, values = policy.preferences(compact)
        return Ratings(f"The agent's {kind}", values, kind == "probabilities")
    if hasattr(policy, "action_values"):
        return Ratings("Best return after each move", policy.action_values(compact))
    if hasattr(policy, "move_values"):
        return Ratings("Each move's heuristic value", policy.move_values(compact))
    return None
