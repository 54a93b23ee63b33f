"""`compare`: from a user's arguments to a `Comparison`."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from pargym.envs.sources.source import EnvSource, make_source
from pargym.envs.sources.wrappers import Wrapper
from pargym.errors import integer
from pargym.evaluation.comparing.comparison import Comparison
from pargym.evaluation.comparing.lineup import Lineup, line_up, with_fair_judge
from pargym.evaluation.comparing.playing import DEFAULT_EPISODES, Schedule, play_all, schedule
from pargym.evaluation.comparing.summary import sum_up
from pargym.evaluation.comparing.trace import tracing
from pargym.files import PathLike
from pargym.jobs.runner import MAX_JOBS
from pargym.policies.text.player import announce_calls
from pargym.randomness.seeds import DEFAULT_SEED
from pargym.version import VERSION


def compare(
    env: Any,
    policies: Any = None,
    *,
    episodes: int | str = DEFAULT_EPISODES,
    seed: int = DEFAULT_SEED,
    env_kwargs: Mapping[str, Any] | None = None,
    jobs: int = 1,
    ray: str | None = None,
    par: str | None = None,
    positions: Sequence[Mapping[str, Any]] | None = None,
    wrappers: Sequence[Wrapper] = (),
    trace: PathLike | None = None,
) -> Comparison:
    """Play every policy on the seeds `seed`, `seed + 1`, ..., each episode to its end.

    Args:
        env: The id of one of our games or of any Gymnasium env, an env, a function that makes one, or
            a table. An env is copied, with its wrappers, step limit and starts.
        policies: A list, or a dict that names them. In a dict, a list is a group: one method trained with
            several seeds. Where no policy is a solver, the game's solvers are added.
        episodes: How many each policy plays, up to a million. `"all"` plays every possible start once, in
            a game whose only chance is its start, and so gives exact means.
        seed: The first episode's seed.
        env_kwargs: The env's options.
        jobs: How many worker processes play. It changes no figure.
        ray: The address of a running Ray cluster to play on.
        par: The name of the compared policy that scores 1. By default it is the strongest solver.
        positions: A start for each episode, as `reset(options=)` takes it. They set the number of episodes.
        wrappers: Functions that each wrap an env, innermost first. Every policy plays inside them. Returns
            are the game's own rewards.
        trace: A file that gets a line of JSON for each move.

    Returns:
        Each policy's result, by name.

    Raises:
        UsageError: An argument is wrong, a policy does not fit the env, or it raised or gave no action.

    Example:
        >>> unseen = {"split": "test"}
        >>> result = pargym.compare("BricRobo-v0", ["pretrained"], env_kwargs=unseen, episodes="all")
        >>> round(result["pretrained"].mean, 2)
        20.01
    """
    source = make_source(env, env_kwargs, wrappers)
    plan = schedule(source, episodes, seed, positions)
    return run(source, line_up(source, policies, par), plan, jobs=jobs, ray=ray, trace=trace)


def run(
    source: EnvSource,
    lineup: Lineup,
    plan: Schedule,
    *,
    jobs: int,
    ray: str | None,
    trace: PathLike | None,
) -> Comparison:
    jobs = integer("jobs", jobs, 1, MAX_JOBS)
    for warning in lineup.warnings:
        warnings.warn(warning, stacklevel=3)
    lineup = with_fair_judge(source, lineup, plan.seeds, plan.positions)
    with tracing(trace) as write_moves:
        announce_calls(lineup.everyone, len(plan.seeds), varied=plan.positions is not None)
        played = play_all(source, lineup, plan, jobs, ray, write_moves)
    results, remarks = sum_up(source, lineup, plan, played)
    return Comparison(
        source.id,
        source.options(),
        plan.seeds.tolist(),
        results,
        lineup.par,
        [*lineup.warnings, *lineup.notes, *remarks],
        VERSION,
        is_game=source.game is not None,
        all_starts=plan.all_starts,
        positions=plan.given,
        wrappers=source.wrapper_names(),
        action_names={str(k): name for k, name in source.action_names().items() if name != str(k)},
    )
