"""Playing a policy on given seeds, each episode to its end."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from pargym.envs.engine import ILLEGAL, SUCCESS, TRUNCATED
from pargym.envs.game import Game
from pargym.hints import Array
from pargym.rollouts.player import Player
from pargym.rollouts.rollout import Rollout, side_by_side
from pargym.solvers.base import ExactSolver

MISTAKES_KEPT = 5


class Mistake(NamedTuple):
    """A move that lost `regret`. `step` counts the moves before it, as `watch` does."""

    regret: float
    seed: int
    step: int
    action: int
    best_action: int
    run: int = 0  # in a group


def costliest(mistakes: list[Mistake]) -> list[Mistake]:
    return sorted(mistakes, key=lambda m: (-m.regret, m.run, m.seed, m.step))[:MISTAKES_KEPT]


@dataclass
class Episodes:
    """An entry for each seed. The last three mean something only where there was a judge."""

    returns: Array
    lengths: Array
    successes: Array
    truncations: Array
    illegal_moves: Array
    regrets: Array
    optimal_moves: Array
    mistakes: list[Mistake]

    @classmethod
    def joined(cls, parts: "list[Episodes]") -> "Episodes":
        arrays = (np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)[:-1])
        return cls(*arrays, costliest([mistake for part in parts for mistake in part.mistakes]))  # type: ignore[call-arg, arg-type]


def play(
    game: Game,
    player: Player,
    seeds: Any,
    judge: ExactSolver[Any] | None = None,
    on_ended: Callable[[int], None] = lambda count: None,
) -> Episodes:
    """Play an episode on each seed. With a `judge`, also weigh every move."""
    seeds, size = np.asarray(seeds, np.uint64), side_by_side(game)
    rollouts = (Rollout(game, player, seeds[first : first + size]) for first in range(0, len(seeds), size))
    return Episodes.joined([_finish(rollout, judge, on_ended) for rollout in rollouts])


def _finish(rollout: Rollout, judge: ExactSolver[Any] | None, on_ended: Callable[[int], None]) -> Episodes:
    count = len(rollout.seeds)
    returns, regrets = np.zeros((2, count))
    illegal_moves, optimal_moves = np.zeros((2, count), np.int64)
    worst = np.zeros(count, [("regret", "f8"), ("step", "i8"), ("action", "i8"), ("best_action", "i8")])
    while len(live := rollout.live):
        actions = rollout.decide()
        if judge:
            verdicts = judge.judge(rollout.outputs.compact[live], actions)
            regrets[live] += verdicts.regrets
            optimal_moves[live] += verdicts.was_optimal
            for k in np.flatnonzero(verdicts.regrets > worst["regret"][live]):
                worst[live[k]] = verdicts.regrets[k], rollout.step, actions[k], verdicts.best_actions[k]
        outputs = rollout.apply(actions)
        returns[live] += outputs.rewards[live]
        illegal_moves[live] += outputs.flags[ILLEGAL, live]
        if ended := len(live) - len(rollout.live):
            on_ended(ended)

    # One mistake an episode, so that a policy caught in a loop does not fill the list with it.
    rows = zip(rollout.seeds.tolist(), worst.tolist(), strict=True)
    mistakes = costliest([Mistake(regret, seed, *rest) for seed, (regret, *rest) in rows if regret > 0])
    flags, lengths = rollout.outputs.flags, rollout.batch.slots["steps"].copy()
    return Episodes(
        returns, lengths, flags[SUCCESS], flags[TRUNCATED], illegal_moves, regrets, optimal_moves, mistakes
    )
