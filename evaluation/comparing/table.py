"""A comparison as tables."""

import json
from collections import Counter
from pathlib import Path

from pargym.envs.lookup import game_class, make_game
from pargym.evaluation.comparing.results import PolicyResult, Results
from pargym.evaluation.reports.commands import watch_command
from pargym.evaluation.reports.documents import NOTHING, Document, Section, number, percent, span
from pargym.literals import as_typed, jsonable
from pargym.registry import registration
from pargym.rollouts.failures import KINDS
from pargym.solvers.base import Random

_MISTAKES_SHOWN = 2
_FEW_EPISODES = 20
_LONGEST_POSITION = 32


def document(comparison: Results, against: str | None) -> Document:
    """Differences are from the policy `against`."""
    results = comparison.policies
    digits = _digits(max(abs(result.mean) for result in results))
    scored = [result for result in results if result.score_interval and len(set(result.score_interval)) > 1]
    sections = [
        Section("", [_return_row(comparison, result, against, digits) for result in results]),
        Section("", [_conduct_row(result) for result in results]),
        Section("Scores", [_score_row(result) for result in scored]),
        Section("Groups", [_group_row(result, digits) for result in results if result.runs > 1]),
        Section("Episodes without success", [_failure_row(result) for result in results if result.failures]),
        Section("Replies", [_reply_row(result) for result in results if result.unreadable_share is not None]),
        Section(
            "Costliest mistakes",
            [row for result in _mistaken(comparison) for row in _mistake_rows(comparison, result)],
        ),
    ]
    notes, command = _notes(comparison, against), _watch_command(comparison)
    return Document(heading(comparison), sections, notes, [("To see a mistake:", command)] if command else [])


def heading(comparison: Results) -> str:
    """The env, the options that are not its defaults, and the episodes."""
    options, count = _changed_options(comparison), len(comparison.seeds)
    words = [f"{key}={as_typed(value)}" for key, value in options.items() if key != "observation"]
    if comparison.wrappers:
        words.append(f"in {', '.join(comparison.wrappers)}")
    episodes = "1 episode" if count == 1 else f"{count:,} episodes"
    if comparison.all_starts:
        episodes = f"every start, in {episodes}"
    elif comparison.positions is not None:
        episodes += " on given positions,"
    return f"{' '.join([comparison.env, *words])}: {episodes} from seed {comparison.seeds[0]}"


def _changed_options(comparison: Results) -> dict[str, object]:
    options = comparison.env_kwargs
    if not comparison.is_game:
        return options
    defaults = game_class(comparison.env)().options()
    defaults["max_steps"] = make_game(comparison.env, options | {"max_steps": None}).max_steps
    return {key: value for key, value in options.items() if value != defaults.get(key)}


def _return_row(
    comparison: Results, result: PolicyResult, against: str | None, digits: int
) -> dict[str, str]:
    difference = NOTHING
    if against is not None and against != result.name:
        mean, interval = comparison.difference(result.name, against)
        difference = f"{mean:+z.{digits}f}" + (f" {span(interval, digits)}" if interval else "")
    return {
        "policy": result.name + " (par)" * (result.name == comparison.par),
        "return": f"{result.mean:z.{digits}f}",
        "95% interval": span(result.interval, digits),
        "score": number(result.score, 2),
        "difference": difference,
    }


def _conduct_row(result: PolicyResult) -> dict[str, str]:
    success = NOTHING if result.successes is None else percent(result.successes.mean())
    if interval := result.success_interval:
        success += f" [{percent(interval[0])[:-1]}, {percent(interval[1])[:-1]}]"
    regret = None if result.regrets is None else float(result.regrets.mean())
    return {
        "policy": result.name,
        "success": success,
        "length": f"{result.lengths.mean():.1f}",
        "illegal": NOTHING if result.illegal_moves is None else f"{result.illegal_moves.mean():.1f}",
        "truncated": percent(result.truncations.mean()),
        "regret": number(regret, _digits(regret or 0)),
        "optimal": percent(result.optimal_share),
    }


def _score_row(result: PolicyResult) -> dict[str, str]:
    return {
        "policy": result.name,
        "score": number(result.score, 3),
        "95% interval": span(result.score_interval, 3),
    }


def _group_row(result: PolicyResult, digits: int) -> dict[str, str]:
    means = result.returns.mean(axis=1)
    figures = {
        "mean": result.mean,
        "interquartile mean": result.interquartile_mean,
        "worst run": means.min(),
        "best run": means.max(),
    }
    shown = {header: number(value, digits) for header, value in figures.items()}
    return {"policy": result.name, "runs": str(result.runs), **shown}


def _failure_row(result: PolicyResult) -> dict[str, str]:
    counts = Counter(failure.kind for failure in result.failures or ())
    kinds = {kind: f"{counts[kind]:,}" if counts[kind] else NOTHING for kind in KINDS}
    return {"policy": result.name, "episodes": f"{counts.total():,} of {result.returns.size:,}", **kinds}


def _reply_row(result: PolicyResult) -> dict[str, str]:
    return {
        "policy": result.name,
        "moves": f"{result.lengths.sum():,}",
        "unreadable": percent(result.unreadable_share),
        "from the cache": NOTHING if result.cached_replies is None else f"{result.cached_replies:,}",
    }


def _mistaken(comparison: Results) -> list[PolicyResult]:
    """The policies whose mistakes are shown. Beside others, those of `random` would only be noise."""
    shown = [result for result in comparison.policies if result.solver != Random.name] or comparison.policies
    return [result for result in shown if result.mistakes]


def _mistake_rows(comparison: Results, result: PolicyResult) -> list[dict[str, str]]:
    names = make_game(comparison.env, comparison.env_kwargs).action_names if comparison.is_game else None

    def named(action: int | None) -> str:
        return (
            "unreadable"
            if action is None
            else names[action]
            if names
            else comparison.action_names.get(str(action), str(action))
        )

    all_alike = result.deterministic and result.returns.min() == result.returns.max()
    return [
        {
            "policy": result.name,
            "run": _run_name(result, mistake.run) if result.runs > 1 else NOTHING,
            "seed": str(mistake.seed),
            "step": str(mistake.step),
            "took": named(mistake.action),
            "best": named(mistake.best_action),
            "regret": number(mistake.regret, _digits(mistake.regret)),
            "position": _position(mistake.observation),
        }
        for mistake in (result.mistakes or [])[: 1 if all_alike else _MISTAKES_SHOWN]
    ]


def _run_name(result: PolicyResult, run: int) -> str:
    """The last part of its path, or all of it where two end alike. A run with no path goes by its place."""
    sources = result.sources or [None]
    if None in sources:
        return str(run)
    paths = [Path(str(source)) for source in sources]
    return paths[run].name if len({path.name for path in paths}) == len(paths) else str(sources[run])


def _position(observation: object) -> str:
    """A long one is left to `watch`."""
    text = json.dumps(observation, separators=(",", ":")).replace('"', "")
    return NOTHING if observation is None or len(text) > _LONGEST_POSITION else text


def _watch_command(comparison: Results) -> str | None:
    """What shows the table's first mistake: a command, or Python where no command can name the policy."""
    result = next(iter(_mistaken(comparison)), None)
    if result is None or not result.mistakes or not comparison.is_game or comparison.wrappers:
        return None
    mistake, options = result.mistakes[0], _changed_options(comparison)
    position = comparison.positions and comparison.positions[comparison.seeds.index(mistake.seed)]
    position = json.loads(json.dumps(position, default=jsonable))
    source = result.sources[mistake.run] if result.sources else result.solver
    if source is None:
        given = {"env_kwargs": options, "position": position, "seed": mistake.seed, "step": mistake.step}
        arguments = "".join(f"{key}={value!r}, " for key, value in given.items() if value or value == 0)
        return f"pargym.watch({comparison.env!r}, policy, {arguments}explain=True)"
    short = comparison.env.removesuffix("-v0")
    env = short if registration(short).id == comparison.env else comparison.env
    start = ["--position", json.dumps(position)] if position else []
    return watch_command(env, source, options, *start, "--seed", mistake.seed, "--step", mistake.step)


def _notes(comparison: Results, against: str | None) -> list[str]:
    results, notes = comparison.policies, []
    if against is not None and len(results) > 1:
        notes.append(f"Differences are from {against}, paired by seed.")
    if same := [result.name for result in results if result.deterministic]:
        cause = (
            "exact, over every start" if comparison.all_starts else "deterministic in a game without chance"
        )
        notes.append(f"No interval for {', '.join(same)}: {cause}.")
    trained = [result for result in results if result.solver is None and result.unreadable_share is None]
    if single := [result.name for result in trained if result.runs == 1]:
        notes.append(f"A single run says nothing about training variance: {', '.join(single)}.")
    if len(comparison.seeds) < _FEW_EPISODES and not all(result.deterministic for result in results):
        notes.append(f"With fewer than {_FEW_EPISODES} episodes, an interval is only rough.")
    return [*notes, *comparison.notes]


def _digits(size: float) -> int:
    return 0 if size >= 1000 else 1 if size >= 100 else 2
