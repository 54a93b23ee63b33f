"""The one loop that plays a policy on given seeds, each episode to its end."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from functools import cache
from typing import Any

import numpy as np

from pargym.envs.game import Game
from pargym.envs.sources.source import EnvSource
from pargym.policies.function import FunctionPlayer
from pargym.policies.player import Player
from pargym.randomness.global_rng import preserved_global_rng
from pargym.rollouts.batch_rollout import BatchRollout, side_by_side
from pargym.rollouts.env_rollout import EnvRollout
from pargym.rollouts.function_rollout import FunctionRollout
from pargym.rollouts.recording import EpisodeRecorder, Episodes, Judge
from pargym.rollouts.rollout import Rollout

_ENVS_SIDE_BY_SIDE = 32
_EPISODES_IN_TURN = 64
_SECONDS_A_REPORT = 0.02
_USUAL_LENGTH = 2000  # a guess at a long episode, to show progress where there is no step limit


def play(
    where: Game | EnvSource,
    player: Player,
    seeds: Any,
    judge: Judge | None = None,
    on_progress: Callable[[float], None] = lambda count: None,
    *,
    positions: Sequence[Any] | None = None,
    trace: bool = False,
    count_overruled: bool = False,
    after_episode: Callable[[], object] | None = None,
) -> Episodes:
    """Play an episode on each seed, from the env's own starts or from `positions`.

    With a `judge`, also weigh every move. `on_progress` is told of each advance, in episodes and in parts of
    them. With `after_episode`, the episodes are played one at a time, and it is called after each. The
    caller's global random generators are left as they were.
    """
    source, seeds = EnvSource.of(where), np.asarray(seeds, np.uint64)
    recorder, reported, due = EpisodeRecorder(seeds, judge, trace), 0.0, 0.0

    def report(first: int, rollout: Rollout, steps_under_way: float) -> None:
        nonlocal reported, due
        if time.monotonic() >= due:
            limit, step = source.step_limit, rollout.step + steps_under_way
            share_left = max(1 - step / limit, 0) if limit else 1 / (1 + step / _USUAL_LENGTH)
            left = rollout.waiting + (len(rollout.live) - rollout.waiting) * share_left
            done = max(reported, first + len(rollout.seeds) - left)
            on_progress(done - reported)
            reported, due = done, time.monotonic() + _SECONDS_A_REPORT

    with preserved_global_rng() if player.draws_globally or not source.is_native else nullcontext():
        for first, rollout in rollouts(source, player, seeds, positions, after_episode):
            rollout.on_progress = lambda steps: report(first, rollout, steps)  # noqa: B023  (used in this turn)
            if count_overruled and player.tells_overruled:
                rollout.overruled = np.zeros(len(rollout.seeds))
            while len(rollout.live):
                recorder.add(first, rollout.advance(_SECONDS_A_REPORT))
                report(first, rollout, 0)
            recorder.end(first, rollout.endings(), rollout.overruled)
    on_progress(len(seeds) - reported)
    return recorder.close()


def rollouts(
    source: EnvSource,
    player: Player,
    seeds: Any,
    positions: Sequence[Any] | None = None,
    after_episode: Callable[[], object] | None = None,
) -> Iterator[tuple[int, Rollout]]:
    """As few rollouts as can hold the episodes, one at a time, each with the index of its first seed."""
    game = source.game if source.is_native and not player.wrappers else None
    alone = player.plays_alone or after_episode is not None
    size = 1 if alone else side_by_side(game) if game else _ENVS_SIDE_BY_SIDE
    make: Any = (lambda encoding: source.make(encoding).unwrapped) if game else source.make
    if alone and source.is_reusable and not player.wrappers:
        make = cache(make)  # making an env can take longer than playing an episode
        size = _EPISODES_IN_TURN if player.is_plain_function else 1
    # Where an episode may never end, the first plays alone, so that this is found out sooner.
    firsts = [0, *range(1 if source.game is None and source.step_limit is None else size, len(seeds), size)]
    for first, stop in zip(firsts, [*firsts[1:], len(seeds)], strict=True):
        starts = seeds[first:stop], positions and positions[first:stop]
        if isinstance(player, FunctionPlayer):
            yield first, FunctionRollout(source, player, *starts, make, after_episode)
        elif game:
            yield first, BatchRollout(game, player, *starts)
        else:
            yield first, EnvRollout(source, player, *starts, make)
        if after_episode:
            after_episode()
