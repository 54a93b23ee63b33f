"""From episodes to figures. A figure that would mislead is withheld, with a note that says why."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pargym.envs.sources.source import EnvSource
from pargym.evaluation import statistics
from pargym.evaluation.comparing.lineup import Lineup, solver_label
from pargym.evaluation.comparing.playing import Played, Schedule
from pargym.evaluation.comparing.results import EPISODE_FIELDS, Mistake, PolicyResult, sample_of
from pargym.evaluation.reports.notes import overruled_note
from pargym.evaluation.statistics import Bounds
from pargym.literals import jsonable
from pargym.policies.player import UNREADABLE, Player
from pargym.policies.text.player import cache_of
from pargym.rollouts.failures import KINDS, Failure
from pargym.rollouts.recording import Episodes
from pargym.rollouts.scale import Scale, why_no_regret, why_no_score, why_past_par
from pargym.solvers.base import ExactSolver
from pargym.solvers.from_table import TableOptimal

MISTAKES_KEPT = 5


def sum_up(
    source: EnvSource, lineup: Lineup, plan: Schedule, played: dict[str, list[Played]]
) -> tuple[list[PolicyResult], list[str]]:
    """Each policy's result, and the notes."""
    returns = [run.episodes.returns for runs in played.values() for run in runs]
    seen = float(min(each.min() for each in returns)), float(max(each.max() for each in returns))
    results = []
    for name, runs in played.items():
        group, own = lineup.players[name], np.array([run.episodes.returns for run in runs])
        solver = group[0].solver if lineup.judge and solver_label(group) else None
        results.append(_result(source, group, runs, lineup.judge, _bounds(source, plan, solver, own, seen)))
    unscored = _withheld(played, why_no_score)
    notes = _overruled_notes(played) + _notes("score", unscored)
    if lineup.judge:
        flattered = _withheld(played, partial(why_no_regret, source.game))
        notes += _notes("regret", {name: why for name, why in flattered.items() if name not in unscored})
    if flat := [r.name for r in results if r.interval is None and not r.deterministic and r.returns.size > 1]:
        notes.append(f"No interval for {', '.join(flat)}: these episodes show nothing of how returns vary.")
    if lineup.par is None or lineup.random is None or lineup.par in unscored:
        return results, notes
    named = {result.name: result for result in results}
    random, par = named[lineup.random], named[lineup.par]
    if (scale := Scale.between(random.mean, par.mean)) is None:
        notes.append(f"No scores: {par.name} did no better than {random.name} here, so there is no scale.")
        return results, notes
    if not statistics.are_apart(sample_of(random), sample_of(par)):
        notes.append(
            f"The scores mean little: {par.name} is not clearly above {random.name} on these episodes."
        )
    past_par = {k: why for k, why in _past_par(source, lineup, played, scale).items() if k not in unscored}
    unscored, notes = unscored | past_par, notes + _notes("score", past_par)
    return [each if each.name in unscored else _scored(each, scale, random, par) for each in results], notes


def _overruled_notes(played: dict[str, list[Played]]) -> list[str]:
    notes = []
    for name, runs in played.items():
        if overruled := sum(run.episodes.overruled.sum() for run in runs):
            notes.append(overruled_note(name, overruled / sum(run.episodes.lengths.sum() for run in runs)))
    return notes


def _withheld(played: dict[str, list[Played]], why_not: Callable[[Episodes], str | None]) -> dict[str, str]:
    return {name: why for name, runs in played.items() for run in runs if (why := why_not(run.episodes))}


def _past_par(
    source: EnvSource, lineup: Lineup, played: dict[str, list[Played]], scale: Scale
) -> dict[str, str]:
    if not (lineup.par and lineup.judge and solver_label(lineup.players[lineup.par]) == lineup.judge):
        return {}
    (par,) = played[lineup.par]
    return {
        name: why
        for name, runs in played.items()
        for run in runs
        if (why := why_past_par(source, run.episodes, par.episodes, scale, exact=run.exact and par.exact))
    }


def _notes(figure: str, reasons: dict[str, str]) -> list[str]:
    return [
        f"No {figure} for {', '.join(name for name in reasons if reasons[name] == why)}: {why}."
        for why in dict.fromkeys(reasons.values())
    ]


def _result(
    source: EnvSource, group: list[Player], played: list[Played], judge: str | None, bounds: Bounds
) -> PolicyResult:
    game, runs, label = source.game, [run.episodes for run in played], solver_label(group)

    def gathered(field: str) -> Any:
        rows = [getattr(run, field) for run in runs]
        return np.array(rows if group[0].in_group else rows[0])

    arrays = {field: gathered(field) for field in EPISODE_FIELDS}
    fair = judge is not None and not any(why_no_regret(game, run) for run in runs)
    judged = fair or (judge is not None and gathered("gave_up").any())  # a short plan's moves still count
    steps = max(1, arrays["lengths"].sum())
    applies = {
        "regrets": fair,
        "successes": gathered("told_success").any(),
        "illegal_moves": gathered("had_masks").any(),
    }
    exact = all(run.exact for run in played)
    interval = statistics.mean_interval(statistics.ReturnSample(arrays["returns"], bounds, exact))
    kept: dict[str, Any] = {key: array if applies.get(key, True) else None for key, array in arrays.items()}
    return PolicyResult(
        name=group[0].name,
        **kept,
        score=None,
        interval=None if interval and interval[0] == interval[1] and not exact else interval,
        optimal_share=float(gathered("optimal_moves").sum() / steps) if judged else None,
        mistakes=_costliest(runs) if judged else None,
        solver=label,
        deterministic=exact and len(runs) == 1,
        failures=_failures(runs) if applies["successes"] and (game is None or game.can_succeed) else None,
        unreadable_share=float(gathered("unreadable").sum() / steps)
        if any(each.talks for each in group)
        else None,
        cached_replies=int(gathered("cached_replies").sum()) if any(map(cache_of, group)) else None,
        exact_runs=exact,
        bounds=bounds,
        sources=[player.command_name for player in group],
    )


def _bounds(
    source: EnvSource, plan: Schedule, solver: Any, returns: Any, seen: tuple[float, float]
) -> Bounds:
    """Where the game does not say how bad an episode can be, the worst in the comparison stands in."""
    if isinstance(solver, ExactSolver) and source.is_native:  # it has no rare failure to miss
        return None, None
    if isinstance(solver, TableOptimal) and not source.wrappers and plan.positions is None:
        return statistics.bounds_for_mean(returns, solver.optimum.mean())
    low, high = source.game.return_bounds() if source.game else (None, None)
    if high is None and np.ptp(returns) == 0:
        high = seen[1]
    if low is None and seen[0] < returns.min():
        low = seen[0]
    return (
        None if low is None else min(low, float(returns.min())),
        None if high is None else max(high, float(returns.max())),
    )


def _scored(result: PolicyResult, scale: Scale, random: PolicyResult, par: PolicyResult) -> PolicyResult:
    score = scale.score
    interval: statistics.Interval | None = score(result.mean), score(result.mean)  # the ends of the scale
    if result is not random and result is not par:
        interval = statistics.score_interval(*map(sample_of, (result, random, par)))
    run_scores = score(np.atleast_2d(result.returns).mean(axis=1))
    return replace(result, score=score(result.mean), score_interval=interval, run_scores=run_scores)


def _costliest(runs: list[Episodes]) -> list[Mistake]:
    """The worst move of each of the episodes that lost most, in that order."""
    lost, count = np.concatenate([run.regrets for run in runs]), len(runs[0].seeds)
    mistakes = []
    for index in np.argsort(-lost, kind="stable")[:MISTAKES_KEPT].tolist():
        run, episode = divmod(index, count)
        regret, step, action, best_action = runs[run].worst_moves[episode].tolist()
        if regret > 0:
            action = None if action == UNREADABLE else action
            seen = json.loads(json.dumps(runs[run].worst_observations[episode], default=jsonable))
            mistakes.append(
                Mistake(regret, runs[run].seeds.item(episode), step, action, best_action, run, seen)
            )
    return mistakes


def _failures(runs: list[Episodes]) -> list[Failure]:
    failures = []
    for number, run in enumerate(runs):
        columns = (
            column[~run.successes].tolist() for column in (run.seeds, run.failure_kinds, run.failure_steps)
        )
        failures += [
            Failure(seed, KINDS[kind], step, number) for seed, kind, step in zip(*columns, strict=True)
        ]
    return failures
