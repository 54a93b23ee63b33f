"""Which episodes a comparison plays, and playing them in jobs."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from pargym.envs.sources.positions import parse_positions
from pargym.envs.sources.source import EnvSource
from pargym.errors import UsageError, integer, invalid
from pargym.evaluation.comparing.lineup import Lineup
from pargym.evaluation.comparing.trace import WriteMoves
from pargym.jobs.runner import run_jobs
from pargym.policies.player import Player
from pargym.progress import progress
from pargym.randomness.seeds import DEFAULT_SEED
from pargym.randomness.streams import check_seed, consecutive_seeds, hashed
from pargym.rollouts.all_starts import dealt_positions, seeds_for_all
from pargym.rollouts.batch_rollout import side_by_side
from pargym.rollouts.episodes import play
from pargym.rollouts.recording import Episodes
from pargym.solvers.references import references_of
from pargym.types import Array

DEFAULT_EPISODES = 100
MAX_EPISODES = 1_000_000

# A network's rounding may depend on its batch, so these do not follow the number of workers.
_EPISODES_A_JOB = 128
_SOLVER_EPISODES_A_CLUSTER_JOB = 32
_MOST_SOLVER_EPISODES_A_JOB = 2048


@dataclass(frozen=True)
class Schedule:
    """A seed for each episode. `positions` are those that the user has `given`, once checked."""

    seeds: Array
    all_starts: bool = False
    positions: list[Any] | None = None
    given: list[Any] | None = None


class Played(NamedTuple):
    episodes: Episodes
    exact: bool  # whether the mean owes nothing to luck


def schedule(source: EnvSource, episodes: Any, seed: Any, positions: Any) -> Schedule:
    if positions is not None:
        if not isinstance(positions, list | tuple) or not positions:
            raise invalid("positions", positions, "a list of one or more dicts, as reset(options=) takes")
        checked = parse_positions(source, {f"positions[{k}]": each for k, each in enumerate(positions)})
        count = integer("the number of positions", len(checked), 1, MAX_EPISODES)
        if episodes not in (DEFAULT_EPISODES, count):
            raise invalid("episodes", episodes, "left out, since the positions set their number")
        return Schedule(consecutive_seeds(seed, count), positions=checked, given=list(positions))
    if seeds := source.own_seeds:
        if episodes not in (DEFAULT_EPISODES, len(seeds)) or seed != DEFAULT_SEED:
            raise UsageError(
                "this table took its starts from given seeds, which are played; leave out episodes and seed"
            )
        return Schedule(np.array(seeds, np.uint64))
    if not isinstance(episodes, str):
        return Schedule(consecutive_seeds(seed, integer("episodes", episodes, 1, MAX_EPISODES)))
    if episodes != "all":
        raise invalid("episodes", episodes, 'a number, or "all"')
    if source.game is None or not source.is_native:
        raise UsageError(
            'episodes="all" needs one of pargym\'s games with no wrappers, since any other env may add '
            "chance of its own; give a number of episodes"
        )
    return Schedule(seeds_for_all(source.game, check_seed(seed)), all_starts=True)


def play_all(
    source: EnvSource,
    lineup: Lineup,
    plan: Schedule,
    jobs: int,
    ray: str | None,
    write_moves: WriteMoves | None,
) -> dict[str, list[Played]]:
    """Each policy's runs."""
    owners, calls = [], []
    for name, group in lineup.players.items():
        for run, player in enumerate(group):
            size = _job_size(source, player, len(plan.seeds), jobs, ray)
            for first in range(0, len(plan.seeds), size):
                rows = slice(first, first + size)
                part = Schedule(plan.seeds[rows], plan.all_starts, plan.positions and plan.positions[rows])
                owners.append((name, run))
                calls.append((source, player, part, lineup.judge, write_moves is not None))

    parts: dict[tuple[str, int], list[Played]] = {owner: [] for owner in owners}
    with progress("Comparing", len(lineup.everyone) * len(plan.seeds)) as bar:
        for owner, played in zip(owners, _in_order(calls, jobs, ray, bar.advance), strict=True):
            if write_moves:
                write_moves(*owner, played.episodes.trace)
            parts[owner].append(played._replace(episodes=replace(played.episodes, trace={})))
    return {
        name: [_joined(source, player, plan, parts[name, run]) for run, player in enumerate(group)]
        for name, group in lineup.players.items()
    }


def _job_size(source: EnvSource, player: Player, count: int, jobs: int, ray: str | None) -> int:
    at_once = side_by_side(source.game) if source.game else _EPISODES_A_JOB
    if not player.solver:
        return min(_EPISODES_A_JOB, at_once)
    if ray:
        return min(_SOLVER_EPISODES_A_CLUSTER_JOB, at_once)
    share = math.ceil(count / (1 if jobs == 1 else 8 * jobs))  # several jobs for each worker move the bar
    return min(share, _MOST_SOLVER_EPISODES_A_JOB)


def _in_order(
    calls: list[tuple[Any, ...]], jobs: int, ray: str | None, advance: Callable[[float], None]
) -> Iterator[Played]:
    if jobs == 1 and ray is None:  # here the bar can move within an episode
        yield from (_job(*call, advance) for call in calls)
        return
    early, due = {}, 0
    for index, played in run_jobs(_job, calls, jobs=jobs, ray=ray):
        advance(len(played.episodes.seeds))
        early[index] = played
        while due in early:
            yield early.pop(due)
            due += 1


def _job(
    source: EnvSource, player: Player, part: Schedule, judge: str | None, trace: bool, *on_progress: Any
) -> Played:
    solver = references_of(source).make(judge) if judge else None
    episodes = play(
        source,
        player,
        part.seeds,
        solver,
        *on_progress,
        positions=part.positions,
        trace=trace,
        count_overruled=True,
    )
    exact = part.all_starts and not player.samples and not player.talks
    if exact and player.is_users_own and source.game:
        # The same starts on other seeds, so that whatever the policy draws comes out differently.
        again = play(source, player, hashed(part.seeds), positions=dealt_positions(source.game, part.seeds))
        exact = np.array_equal(again.action_prints, episodes.action_prints)
    return Played(episodes, exact)


def _joined(source: EnvSource, player: Player, plan: Schedule, parts: list[Played]) -> Played:
    episodes = Episodes.joined([part.episodes for part in parts])
    if source.game and source.is_native and not source.game.has_chance and plan.positions is None:
        # There is one start, so every episode is a second pass of the first.
        prints = episodes.action_prints
        repeated = (prints == prints[0]).all() and (len(prints) > 1 or not player.is_users_own)
        return Played(episodes, bool(repeated) and not player.samples)
    return Played(episodes, all(part.exact for part in parts))
