"""A report as one HTML file, which needs no network. Make it within `PAPER_STYLE`."""

import base64
import html
import io
from collections.abc import Iterable

from matplotlib.figure import Figure

from pargym.evaluation.benchmarking import plots, summary
from pargym.evaluation.benchmarking.results import SuiteResults
from pargym.evaluation.benchmarking.runs import TaskRun
from pargym.evaluation.benchmarking.suites import MeasuredTask
from pargym.evaluation.reports.commands import watch_command
from pargym.evaluation.reports.documents import Section, html_table, number, tag

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #20242a; background: white; max-width: 60rem;
  margin: 2.5rem auto; padding: 0 1.2rem }
h1 { font-size: 1.9rem; margin-bottom: 0 }
h2 { font-size: 1.3rem; margin: 2.6rem 0 .3rem; padding-top: 1rem; border-top: 1px solid #dde1e6 }
p { margin: .4rem 0; color: #4a515b; overflow-wrap: anywhere }
img { width: 100%; margin: .8rem 0 }
.tables { display: flex; flex-wrap: wrap; gap: 0 3rem; align-items: start; overflow-x: auto }
table { border-collapse: collapse; margin: 1rem 0; font-size: .92rem; font-variant-numeric: tabular-nums }
caption { text-align: left; font-weight: 600 }
th, td { padding: .25rem .8rem; text-align: right }
th:first-child, td:first-child, .words th, .words td { text-align: left }
th, td:first-child { max-width: 20rem; overflow-wrap: break-word }
td + td { white-space: nowrap }
small { color: #6a727d }
table:has(th:nth-child(9)) small { display: block }
table:has(th:nth-child(12)) { font-size: .8rem }
table:has(th:nth-child(12)) :is(th, td) { padding: .25rem .3rem }
th { border-bottom: 2px solid #20242a }
tbody tr:nth-child(even) { background: #f3f5f7 }
pre { background: #f3f5f7; padding: .5rem .8rem; margin: .2rem 0 .6rem; font-size: .82rem;
  white-space: pre-wrap; overflow-wrap: anywhere }
summary { cursor: pointer; margin: .4rem 0 }
"""


def as_page(results: SuiteResults) -> str:
    profiles, shares, skills, curves = map(_image, plots.page_figures(results))
    body = [
        tag("p", summary.heading(results) + " Par is the task's reference player."),
        tag("p", summary.KEY),
        profiles.format("Each method's mean score in each skill, and its IQM over all the tasks"),
        _tables([summary.overall(results)]),
        *(tag("p", note) for note in summary.notes(results)),
        tag("h2", "Skills"),
        tag(
            "p", "Each skill is a ladder of sizes. A line joins a method's means, and a small dot is one run."
        ),
        skills.format("Each skill's scores against the size of the task"),
        _tables([summary.skills(results)] if summary.has_ladders(results) else []),
        tag("h2", "Method against method"),
        shares.format("The share of each method's runs above each score"),
        _tables([summary.improvement(results)]),
        tag("h2", "Learning curves"),
        tag("p", "Scores on 32 validation episodes against env steps, from the worst run to the best."),
        curves.format("The learning curves on each task"),
        tag("h2", "Tasks"),
        _tables([summary.scores(results), summary.regrets(results)]),
        _tables([Section("What the tasks are", list(map(_task_row, results.specs)))], "words"),
        *_worst_episodes(results),
        *_failures(results),
        tag("h2", "Versions"),
        *(tag("p", f"{name}: {_versions(method.runs)}") for name, method in results.methods.items()),
    ]
    return _page(results, body)


def part_as_page(results: SuiteResults, table: Section | None, figure: Figure) -> str:
    about = table.caption if table else summary.heading(results)
    body = [tag("p", about), _image(figure).format("The figure"), _tables([table] if table else [])]
    return _page(results, [*body, *(tag("p", note) for note in summary.notes(results))])


def _page(results: SuiteResults, body: list[str]) -> str:
    title = f"pargym benchmark: {results.suite}"
    body = [tag("h1", title), *body]
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">' + tag("title", title)
    return f'<!doctype html>\n<html lang="en">{head}<style>{_STYLE}</style>\n' + "\n".join(body) + "</html>"


def _image(figure: Figure) -> str:
    """The tag, with a place for its description."""
    figure.savefig(drawing := io.BytesIO(), format="svg", metadata={"Date": None})
    return f'<img alt="{{}}" src="data:image/svg+xml;base64,{base64.b64encode(drawing.getvalue()).decode()}">'


def _tables(sections: Iterable[Section], kind: str = "") -> str:
    tables = "".join(html_table(section) for section in sections if section.rows)
    return f'<div class="tables {kind}">{tables}</div>'


def _task_row(spec: MeasuredTask) -> dict[str, str]:
    return {
        "task": spec.name,
        "env": spec.env if spec.is_users_own else f"{spec.env}, {spec.size}",
        "steps": f"{spec.steps:,}",
        "scored on": "every start" if spec.episodes == "all" else f"{spec.episodes:,} episodes",
        "by": "efficiency" if spec.by_efficiency else "return",
        "random": number(spec.random_mean, 2),
        "par": f"{number(spec.par_mean, 2)} ({spec.par})",
    }


def _worst_episodes(results: SuiteResults) -> list[str]:
    parts = []
    for name, method in results.methods.items():
        commands = ""
        for spec in (spec for spec in results.specs if not spec.is_users_own):
            if kept := [run for run in method.runs if run.task == spec.name and run.policy]:
                run = min(kept, key=lambda run: spec.score(run) or 0)
                line = watch_command(
                    spec.env, str(run.policy), spec.env_kwargs | spec.test_kwargs, "--seed", run.worst_seed
                )
                commands += tag("p", f"{spec.name}, run {run.seed}") + tag("pre", line)
        parts += [f"<details>{tag('summary', name)}{commands}</details>"] * bool(commands)
    advice = "Each command shows the worst episode of a task's worst run, with a verdict on its moves."
    return [tag("h2", "Watch it fail"), tag("p", advice), *parts] if parts else []


def _failures(results: SuiteResults) -> list[str]:
    parts = [
        f"<details>{tag('summary', f'{name} on {run.task}, seed {run.seed}: {run.error}')}"
        f"<pre>{html.escape(run.traceback or '')}</pre></details>"
        for name, runs in results.failures.items()
        for run in runs
    ]
    return [tag("h2", "Runs without a score"), *parts] if parts else []


def _versions(runs: list[TaskRun]) -> str:
    used = dict.fromkeys(f"{library} {version}" for run in runs for library, version in run.versions.items())
    return ", ".join(used)
