"""Playing a policy on given seeds, each episode to its end."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np

from pargym.envs.game import Game
from pargym.policies.deciders import decider_class, draws_globally
from pargym.policies.player import Player
from pargym.randomness.global_rng import preserved_global_rng
from pargym.rollouts.arena import Arena
from pargym.rollouts.recording import EpisodeRecorder, Episodes, Judge
from pargym.rollouts.rollout import BaseRollout, EnvRollout, Rollout, side_by_side

_ENVS_SIDE_BY_SIDE = 32
_STEPS_A_REPORT = 64
_USUAL_LENGTH = 2000  # a guess at a long episode, to show progress where there is no step limit


def play(
    where: Game | Arena,
    player: Player,
    seeds: Any,
    judge: Judge | None = None,
    on_ended: Callable[[float], None] = lambda count: None,
    *,
    positions: Sequence[Any] | None = None,
    trace: bool = False,
) -> Episodes:
    """Play an episode on each seed, from the env's own starts or from `positions`.

    With a `judge`, also weigh every move. `on_ended` is told of progress in episodes, and in parts of long
    ones. The caller's global random generators are left as they were.
    """
    arena, seeds = Arena.of(where), np.asarray(seeds, np.uint64)
    recorder = EpisodeRecorder(seeds, judge, trace)
    game = arena.game.replace(observation="compact") if arena.game and arena.is_native else None
    with preserved_global_rng() if draws_globally(player) or game is None else nullcontext():
        for rows in _batches(arena, player, len(seeds)):
            starts = seeds[rows], None if positions is None else positions[rows]
            rollout = Rollout(game, player, *starts) if game else EnvRollout(arena, player, *starts)
            _finish(rollout, recorder, rows.start, arena.step_limit, on_ended)
    return recorder.close()


def batch_size(where: Game | Arena, player: Player) -> int:
    """How many episodes this player may play side by side."""
    arena = Arena.of(where)
    if decider_class(player).plays_alone:
        return 1
    return side_by_side(arena.game) if arena.game and arena.is_native else _ENVS_SIDE_BY_SIDE


def _batches(arena: Arena, player: Player, count: int) -> Iterator[slice]:
    # Where an episode may never end, the first plays alone, so that this is found out sooner.
    alone, size = int(arena.game is None and arena.step_limit is None), batch_size(arena, player)
    yield from [slice(0, 1)] * alone
    yield from (slice(first, first + size) for first in range(alone, count, size))


def _finish(
    rollout: BaseRollout,
    recorder: EpisodeRecorder,
    first: int,
    limit: int | None,
    advance: Callable[[float], None],
) -> None:
    count, reported = len(rollout.seeds), 0.0
    while len(rollout.live):
        recorder.add(first, rollout.move(rollout.decide()))
        if rollout.step % _STEPS_A_REPORT == 0 or not len(rollout.live):
            share_left = 1 - rollout.step / limit if limit else 1 / (1 + rollout.step / _USUAL_LENGTH)
            done = count - len(rollout.live) * max(share_left, 0)
            advance(done - reported)
            reported = done
    recorder.end(first, rollout.endings())
