"""Choosing who plays, playing the episodes, and summing them up."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pargym.envs.game import Game
from pargym.envs.lookup import make_game
from pargym.errors import UsageError, integer
from pargym.evaluation.comparing import statistics
from pargym.evaluation.comparing.comparison import Comparison
from pargym.evaluation.comparing.results import EPISODE_FIELDS, PolicyResult, costliest
from pargym.evaluation.policies import resolve, resolve_all, unused_name
from pargym.hints import Array
from pargym.jobs import MAX_JOBS, run_jobs
from pargym.progress import progress
from pargym.rollouts.episodes import play
from pargym.rollouts.given_env import check_given_env
from pargym.rollouts.ledger import Episodes
from pargym.rollouts.player import Player
from pargym.rollouts.rollout import side_by_side
from pargym.rollouts.seeds import DEFAULT_SEED
from pargym.solvers import exact_name, is_quick, list_solvers, make_solver, par_name
from pargym.solvers.base import Random
from pargym.streams import consecutive_seeds
from pargym.version import VERSION

MAX_EPISODES = 1_000_000

# A network's rounding may depend on its batch, so these do not follow the number of workers.
_EPISODES_A_JOB = 128
_SOLVER_EPISODES_A_CLUSTER_JOB = 32

Lineup = dict[str, list[Player]]


def compare(
    env: Any,
    policies: Any = None,
    *,
    episodes: int = 100,
    seed: int = DEFAULT_SEED,
    env_kwargs: Mapping[str, Any] | None = None,
    jobs: int = 1,
    ray: str | None = None,
) -> Comparison:
    """Play every policy on the seeds `seed`, `seed + 1`, ..., each episode to its end.

    `policies` is a list, or a dict that names them, in which a list is a group: one method trained
    with several seeds. Where none is a solver, the game's solvers are added.
    """
    notes, game = check_given_env(env), make_game(env, env_kwargs)
    result = run(game, *line_up(game, policies), episodes=episodes, seed=seed, jobs=jobs, ray=ray)
    return replace(result, notes=notes + result.notes)


def line_up(game: Game, policies: Any) -> tuple[Lineup, list[str]]:
    """Who plays, and the solvers that were left out as too slow."""
    lineup = resolve_all([] if policies is None else policies, game)
    if any(player.solver for players in lineup.values() for player in players):
        return lineup, []
    slow = [name for name in list_solvers(game) if not is_quick(name, game)]
    for name in list_solvers(game):
        if name not in slow:
            lineup[unused_name(name, lineup)] = [resolve(name, game)]
    if not lineup:
        raise UsageError(f"every solver takes minutes at this size; name those you want: {', '.join(slow)}")
    return lineup, slow


def run(
    game: Game, lineup: Lineup, slow: list[str], *, episodes: int, seed: int, jobs: int, ray: str | None
) -> Comparison:
    seeds = consecutive_seeds(seed, integer("episodes", episodes, 1, MAX_EPISODES))
    notes = _leaks(game, lineup)
    for note in notes:
        warnings.warn(note, stacklevel=3)
    if slow := [name for name in slow if name not in lineup]:
        notes.append(f"Left out, as taking minutes at this size (name one to add it): {', '.join(slow)}.")

    judge = exact_name(game)
    if judge and not is_quick(judge, game) and not _played_as(lineup, judge):
        notes.append(
            f"No regrets: they need {judge}, which takes minutes at this size (name it to get them)."
        )
        judge = None

    everyone = [player for players in lineup.values() for player in players]
    played = iter(_play_all(game, everyone, seeds, judge, integer("jobs", jobs, 1, MAX_JOBS), ray))
    results = [
        _sum_up(game, name, players, [next(played) for _ in players], judged=judge is not None)
        for name, players in lineup.items()
    ]
    if stalled := [result.name for result in results if judge and result.regrets is None]:
        notes.append(
            f"No regret for {', '.join(stalled)}: episodes were cut short with illegal moves, "
            "which have no regret, so the figure would hide all the play that was given up."
        )

    par = _played_as(lineup, par_name(game)) or _played_as(lineup, exact_name(game))
    results = _scored(results, par, _played_as(lineup, Random.name))
    return Comparison(game.id, game.options(), seeds.tolist(), results, par, notes, VERSION)


def _leaks(game: Game, lineup: Lineup) -> list[str]:
    leaks = {}
    for name, players in lineup.items():
        for player in players:
            trained_on = player.trained_on
            if not player.solver and isinstance(trained_on, Game) and (leak := game.leak_from(trained_on)):
                leaks[name] = f"Warning: {name} {leak}."
    return list(leaks.values())


def _solver_label(players: list[Player]) -> str | None:
    solver = players[0].solver
    return solver.label if solver and len(players) == 1 else None


def _played_as(lineup: Lineup, solver: str | None) -> str | None:
    """The name under which that solver plays with its default settings. A name alone proves nothing."""
    return next(
        (name for name, players in lineup.items() if solver and _solver_label(players) == solver), None
    )


def _play_all(
    game: Game, players: list[Player], seeds: Array, judge: str | None, jobs: int, ray: str | None
) -> list[Episodes]:
    owners, arguments = [], []
    for owner, player in enumerate(players):
        size = _EPISODES_A_JOB
        if player.solver:
            size = _SOLVER_EPISODES_A_CLUSTER_JOB if ray else math.ceil(len(seeds) / jobs)
        size = min(size, side_by_side(game))
        for first in range(0, len(seeds), size):
            owners.append(owner)
            arguments.append((game, player, seeds[first : first + size], judge))

    done: dict[int, Episodes] = {}
    with progress("Comparing", len(players) * len(seeds)) as bar:
        if jobs == 1 and ray is None:  # here the bar can move with each episode
            done = {index: _job(*each, bar.advance) for index, each in enumerate(arguments)}
        else:
            for index, episodes in run_jobs(_job, arguments, jobs=jobs, ray=ray):
                done[index] = episodes
                bar.advance(len(episodes.returns))
    parts: list[list[Episodes]] = [[] for _ in players]
    for index, owner in enumerate(owners):
        parts[owner].append(done[index])
    return list(map(Episodes.joined, parts))


def _job(game: Game, player: Player, seeds: Array, judge: str | None, *on_ended: Any) -> Episodes:
    exact: Any = make_solver(judge, game) if judge else None
    return play(game, player, seeds, exact, *on_ended)


def _sum_up(
    game: Game, name: str, players: list[Player], runs: list[Episodes], *, judged: bool
) -> PolicyResult:
    def gathered(field: str) -> Array:
        rows = [getattr(run, field) for run in runs]
        return np.array(rows if players[0].in_group else rows[0])

    arrays: dict[str, Any] = {field: gathered(field) for field in EPISODE_FIELDS}
    if game.illegal_moves_are_free and arrays["illegal_moves"][arrays["truncations"]].any():
        judged = False
    solver = players[0].solver
    alike = all(np.ptp(arrays[field]) == 0 for field in ("returns", "lengths", "illegal_moves"))
    deterministic = alike and len(runs) == 1 and not game.has_chance and not (solver and solver.samples)
    return PolicyResult(
        name=name,
        **(arrays if judged else arrays | {"regrets": None}),
        score=None,
        interval=None if deterministic else statistics.mean_interval(arrays["returns"]),
        optimal_share=float(gathered("optimal_moves").sum() / arrays["lengths"].sum()) if judged else None,
        mistakes=costliest(runs) if judged else None,
        solver=_solver_label(players),
        deterministic=deterministic,
    )


def _scored(results: list[PolicyResult], par: str | None, random: str | None) -> list[PolicyResult]:
    means = {result.name: result.mean for result in results}
    if par is None or random is None or means[par] == means[random]:
        return results
    return [replace(r, score=(r.mean - means[random]) / (means[par] - means[random])) for r in results]
