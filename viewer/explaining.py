"""Asking a policy, and a solver that can judge it, about a move."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from pargym.envs.game import Game
from pargym.envs.sources.source import EnvSource
from pargym.errors import UsageError
from pargym.policies.player import Player
from pargym.registry import loaded
from pargym.rollouts.judging import choose_judge
from pargym.solvers.base import ExactSolver
from pargym.solvers.catalog import judge_of
from pargym.solvers.estimating import EstimatingSolver
from pargym.types import Array
from pargym.viewer.other_envs import OtherEnv, view_of
from pargym.viewer.overlay import Overlay
from pargym.viewer.replay import Turn

MOVES_SHOWN = 40


class Ratings(NamedTuple):
    """A number for each action."""

    title: str
    values: Array
    are_chances: bool = False


class Verdict(NamedTuple):
    regret: float
    best_action: int
    was_optimal: bool  # or where the regret is an estimate, whether it was no blunder


class Explanation(NamedTuple):
    overlay: Overlay | None
    ratings: Ratings | None
    verdicts: list[Verdict]  # on the last few moves, if the game has a judge
    estimator: str | None  # the judge's name, if it is not exact
    mistake: Verdict | None  # on the move about to be made, if it is one


class Explainer:
    def __init__(self, source: EnvSource, seed: int, start: Any) -> None:
        self._source, self._game, self._episode = source, OtherEnv.of(source), ([seed], start and [start])
        self._first_action = source.first_action
        self._verdict = lru_cache(maxsize=1024)(self._ask_judge)  # each is shown in many steps

    def explain(self, player: Player, turns: Sequence[Turn]) -> Explanation:
        """Explain the last of these turns."""
        make_overlay = loaded(view_of(self._game).overlay)
        overlay = (
            make_overlay(view_of(self._game), player.policy, turns)
            if make_overlay and not player.talks
            else None
        )
        rated = not turns[-1].is_last and not (overlay and player.solver) and self._game.action_names
        return Explanation(
            overlay,
            _ratings(player, turns[-1]) if rated else None,
            [verdict for turn in turns if (verdict := self.verdict(turn))],
            self.judge.name if isinstance(self.judge, EstimatingSolver) else None,
            self.mistake(turns[-1]),
        )

    def verdict(self, turn: Turn) -> Verdict | None:
        if turn.after is None or self.judge is None:
            return None
        position = tuple(turn.snapshot.state.tolist()), turn.snapshot.steps
        if turn.is_voided:  # it leaves the position as it was
            return Verdict(-turn.reward, self._verdict(*position, 0).best_action, False)
        return self._verdict(*position, turn.action)

    def mistake(self, turn: Turn) -> Verdict | None:
        verdict = self.verdict(turn)
        return None if verdict is None or verdict.was_optimal else verdict

    @cached_property
    def judge(self) -> Any:
        """The exact solver or, in a game that has none, one that estimates."""
        source = self._source
        judge, why_not = choose_judge(source, *self._episode, may_be_slow=True)
        return judge_of(source) if source.game and not (judge or why_not) else judge

    def _ask_judge(self, state: tuple[int, ...], steps: int, action: int) -> Verdict:
        judge = self.judge.at_step(steps) if isinstance(self.judge, ExactSolver) else self.judge
        verdicts = judge.judge(np.array([state], np.int64), np.array([action + self._first_action]))
        regret, best_action, was_optimal = (column.item() for column in verdicts)
        return Verdict(regret, best_action - self._first_action, was_optimal)


def _ratings(player: Player, turn: Turn) -> Ratings | None:
    policy, compact = player.policy, turn.snapshot.compact
    masks = turn.snapshot.info["action_mask"][None] != 0
    if not player.has_memory and (answer := player.preferences(turn.seen, masks)) is not None:
        return _checked(answer, player, turn.snapshot.game)
    if hasattr(policy, "values_in"):
        return Ratings("Best return after each move", policy.values_in(compact[None])[0])
    if player.solver and turn.snapshot.game.hides(turn.snapshot.steps):
        return None
    if hasattr(policy, "action_values"):
        policy = policy.at_step(turn.snapshot.steps) if player.solver else policy
        return Ratings("Best return after each move", policy.action_values(compact))
    if isinstance(policy, EstimatingSolver):
        return Ratings("Estimated return after each move", policy.move_values(compact))
    if hasattr(policy, "move_values"):
        return Ratings("Each move's heuristic value", policy.move_values(compact))
    return None


def _checked(answer: Any, player: Player, game: Game) -> Ratings:
    """What an agent, or a user's own policy, says of the observation that it was given."""
    try:
        kind, given = answer
        values = np.array(given.tolist() if hasattr(given, "tolist") else given, float).reshape(
            len(game.action_names)
        )
        if kind in ("probabilities", "values"):
            return Ratings(f"The agent's {kind}", values, kind == "probabilities")
    except (TypeError, ValueError):
        pass
    raise UsageError(
        f'preferences() of the policy {player.name!r} must return "probabilities" or "values", '
        f"and then {len(game.action_names)} numbers, one for each action"
    )
