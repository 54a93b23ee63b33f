"""A comparison as tables, in text and in HTML."""

import html
import io
import textwrap
from typing import NamedTuple

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from pargym.envs.lookup import game_class, make_game
from pargym.evaluation.comparing.results import PolicyResult, Results
from pargym.evaluation.comparing.statistics import Interval
from pargym.literals import as_typed

WIDTH = 80

_MISTAKES_SHOWN = 2
_FEW_EPISODES = 20
_NOTHING = "-"
_RULED_HEAD = box.Box("    \n    \n -  \n    \n    \n    \n    \n    \n", ascii=True)


class Section(NamedTuple):
    title: str
    rows: list[dict[str, str]]


def as_text(comparison: Results, against: str | None) -> str:
    console = Console(file=io.StringIO(), width=WIDTH, color_system=None, force_jupyter=False)
    console.print(Text(heading(comparison)))
    for title, rows in _sections(comparison, against):
        table = Table(box=_RULED_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
        for index, header in enumerate(rows[0]):
            table.add_column(header, justify="right" if index else "left", no_wrap=index > 0, overflow="fold")
        for row in rows:
            table.add_row(*map(Text, row.values()))
        console.print(Text(f"\n{title}" if title else ""))
        console.print(table)
    lines = [line.rstrip() for line in console.file.getvalue().splitlines()]  # type: ignore[attr-defined]
    notes = [textwrap.fill(note, WIDTH, subsequent_indent="  ") for note in _notes(comparison, against)]
    return "\n".join([*lines, "", *notes]).rstrip()


def as_html(comparison: Results, against: str | None) -> str:
    def tag(name: str, text: str) -> str:
        return f"<{name}>{html.escape(text)}</{name}>"

    parts = [tag("p", heading(comparison))]
    for title, rows in _sections(comparison, against):
        head = "".join(tag("th", header) for header in rows[0])
        body = "".join(f"<tr>{''.join(tag('td', cell) for cell in row.values())}</tr>" for row in rows)
        parts.append(
            f"<table>{tag('caption', title)}<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        )
    parts += [tag("p", note) for note in _notes(comparison, against)]
    # The classes keep a notebook from reading a name with dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def heading(comparison: Results) -> str:
    """The game, the options that are not its defaults, and the seeds."""
    options, seeds = comparison.env_kwargs, comparison.seeds
    defaults = game_class(comparison.env)().options()
    defaults["max_steps"] = make_game(comparison.env, options | {"max_steps": None}).max_steps
    changed = [
        f"{key}={as_typed(value)}"
        for key, value in options.items()
        if value != defaults[key] and key != "observation"
    ]
    episodes = "1 episode" if len(seeds) == 1 else f"{len(seeds):,} episodes"
    return f"{' '.join([comparison.env, *changed])}: {episodes} from seed {seeds[0]}"


def printable(text: str) -> str:
    """With line breaks and a terminal's control codes spelt out."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def _sections(comparison: Results, against: str | None) -> list[Section]:
    results = comparison.policies
    digits = _digits(max(abs(result.mean) for result in results))
    sections = [
        Section("", [_return_row(comparison, result, against, digits) for result in results]),
        Section("", [_conduct_row(result) for result in results]),
        Section("Groups", [_group_row(result, digits) for result in results if result.runs > 1]),
        Section(
            "Costliest mistakes", [row for result in results for row in _mistake_rows(comparison, result)]
        ),
    ]
    return [Section(title, _without_empty_columns(rows)) for title, rows in sections if rows]


def _without_empty_columns(rows: list[dict[str, str]]) -> list[dict[str, str]]:
    kept = [
        key for index, key in enumerate(rows[0]) if not index or any(row[key] != _NOTHING for row in rows)
    ]
    return [{key: row[key] for key in kept} for row in rows]


def _return_row(
    comparison: Results, result: PolicyResult, against: str | None, digits: int
) -> dict[str, str]:
    difference = _NOTHING
    if against is not None and against != result.name:
        mean, interval = comparison.difference(result.name, against)
        difference = f"{mean:+z.{digits}f}" + (f" {_span(interval, digits)}" if interval else "")
    return {
        "policy": printable(result.name) + " (par)" * (result.name == comparison.par),
        "return": f"{result.mean:z.{digits}f}",
        "95% interval": _span(result.interval, digits),
        "score": _number(result.score, "z.2f"),
        "difference": difference,
    }


def _conduct_row(result: PolicyResult) -> dict[str, str]:
    interval = result.success_interval
    regret = None if result.regrets is None else float(result.regrets.mean())
    return {
        "policy": printable(result.name),
        "success": _percent(result.successes.mean())
        + (f" [{_percent(interval[0])[:-1]}, {_percent(interval[1])[:-1]}]" if interval else ""),
        "length": f"{result.lengths.mean():.1f}",
        "illegal": f"{result.illegal_moves.mean():.1f}",
        "truncated": _percent(result.truncations.mean()),
        "regret": _number(regret, f".{_digits(regret or 0)}f"),
        "optimal": _NOTHING if result.optimal_share is None else _percent(result.optimal_share),
    }


def _group_row(result: PolicyResult, digits: int) -> dict[str, str]:
    means = result.returns.mean(axis=1)
    figures = {
        "mean": result.mean,
        "interquartile mean": result.interquartile_mean,
        "worst run": means.min(),
        "best run": means.max(),
    }
    shown = {header: _number(value, f"z.{digits}f") for header, value in figures.items()}
    return {"policy": printable(result.name), "runs": str(result.runs), **shown}


def _mistake_rows(comparison: Results, result: PolicyResult) -> list[dict[str, str]]:
    actions = make_game(comparison.env, comparison.env_kwargs).action_names
    return [
        {
            "policy": printable(result.name),
            "run": str(mistake.run) if result.runs > 1 else _NOTHING,
            "seed": str(mistake.seed),
            "step": str(mistake.step),
            "took": actions[mistake.action],
            "best": actions[mistake.best_action],
            "regret": f"{mistake.regret:.{_digits(mistake.regret)}f}",
        }
        for mistake in (result.mistakes or [])[: 1 if result.deterministic else _MISTAKES_SHOWN]
    ]


def _notes(comparison: Results, against: str | None) -> list[str]:
    results, notes = comparison.policies, []
    if against is not None and len(results) > 1:
        notes.append(f"Differences are from {against}, paired by seed.")
    if same := [result.name for result in results if result.deterministic]:
        notes.append(f"No interval for {', '.join(same)}: deterministic in a game without chance.")
    if single := [result.name for result in results if result.runs == 1 and result.solver is None]:
        notes.append(f"A single run says nothing about training variance: {', '.join(single)}.")
    if any(result.runs > 1 for result in results):
        notes.append("A group's intervals are Student's t over its runs' means.")
    if len(comparison.seeds) < _FEW_EPISODES and not all(result.deterministic for result in results):
        notes.append(f"With fewer than {_FEW_EPISODES} episodes, a bootstrap interval is too narrow.")
    if any(result.mistakes for result in results):
        notes.append("To see a mistake: pargym watch ENV POLICY --seed SEED --step STEP --explain")
    return [printable(note) for note in (*notes, *comparison.notes)]


def _digits(size: float) -> int:
    return 0 if size >= 1000 else 1 if size >= 100 else 2


def _number(value: float | None, form: str) -> str:
    return _NOTHING if value is None else format(value, form)


def _span(interval: Interval | None, digits: int) -> str:
    return _NOTHING if interval is None else f"[{interval[0]:z.{digits}f}, {interval[1]:z.{digits}f}]"


def _percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    if 0.99 < share < 1 or 0 < share < 0.01:
        return f"{min(max(share, 0.001), 0.999):.1%}"
    return f"{share:.0%}"
