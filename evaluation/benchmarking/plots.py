"""A report's figures."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from pargym.evaluation.benchmarking.results import SuiteResults
from pargym.evaluation.benchmarking.summary import heading
from pargym.evaluation.reports.documents import printable
from pargym.evaluation.reports.plot_style import PAPER_STYLE
from pargym.types import Array

# Okabe and Ito's colours, which colour-blind readers can tell apart. The strong ones are for the user.
_OWN = ("#D55E00", "#000000", "#CC79A7", "#E69F00", "#882255")
_PUBLISHED = ("#56B4E9", "#0072B2", "#009E73")
_DASHES = ("-", "--", ":", "-.")
_GUIDE: Any = {"color": "0.6", "linewidth": 0.8, "linestyle": "--", "zorder": 0}
_WIDTH = 9.5  # inches
_CURVES_A_ROW = 4


def save_overview(results: SuiteResults, path: Path) -> None:
    """The aggregates and the profiles, above each skill against size."""
    with mpl.rc_context(PAPER_STYLE):
        top = _aggregates_height(results)
        figure = Figure((_WIDTH, top + 2.7), layout="constrained")
        upper, lower = figure.subfigures(2, 1, squeeze=False, height_ratios=(top, 2.4)).flat
        draw_aggregates(upper, results)
        draw_skills(lower, results)
        figure.suptitle(heading(results))
        _legend(figure, results)
        figure.savefig(path, dpi=200)


def page_figures(results: SuiteResults) -> Iterator[Figure]:
    """The aggregates, the skills and the curves. Use them within `PAPER_STYLE`."""
    rows = math.ceil(len(results.specs) / _curve_columns(results))
    parts = ((draw_aggregates, _aggregates_height(results)), (draw_skills, 2.4), (draw_curves, 1.75 * rows))
    for draw, height in parts:
        figure = Figure((_WIDTH, height + 0.3), layout="constrained")
        draw(figure, results)
        _legend(figure, results)
        yield figure


def draw_aggregates(figure: Any, results: SuiteResults) -> None:
    bars, profiles = figure.subplots(1, 2)
    for row, (name, style) in enumerate(_styles(results).items()):
        value, interval = results.iqm(name)
        if math.isnan(value):
            bars.text(0.02, row, "no score", va="center", color="0.4")
            continue
        bars.barh(row, value, 0.55, color=style["color"])
        bars.plot(interval, (row, row), color="0.25", linewidth=1.2, marker="|")
        end = float(np.nanmax([value, interval[1], 0]))
        label = bars.annotate(f"{value:z.2f}", (end, row), (6, 0), textcoords="offset points", va="center")
        label.set_bbox({"color": "white", "pad": 1})  # over par's line
        scores = np.sort(results.scores[name], axis=None)
        shares = np.linspace(1, 0, len(scores) + 1)
        profiles.step([min(scores[0], 0), *scores], shares, where="post", **style)
    bars.set_yticks(range(len(results.methods)), [_label(name) for name in results.methods])
    bars.set(ylim=(len(results.methods) - 0.5, -0.5), xlabel="IQM of the scores, with its 95% interval")
    bars.set_xlim(min(0, bars.get_xlim()[0]), max(1.1, bars.get_xlim()[1]))
    profiles.set(xlabel="score", ylabel="share of runs above it", ylim=(0, 1.03))
    profiles.set_xlim(0, max(1.05, profiles.get_xlim()[1]))
    for axes in (bars, profiles):
        axes.axvline(1, **_GUIDE)
        axes.annotate(
            "par", (1, 1), xycoords=("data", "axes fraction"), ha="center", va="bottom", color="0.4"
        )


def draw_skills(figure: Any, results: SuiteResults) -> None:
    """A line joins each method's means, and a dot is a run."""
    panels = figure.subplots(1, len(results.skills), sharey=True, squeeze=False)[0]
    styles = _styles(results)
    for axes, (skill, columns) in zip(panels, results.skills.items(), strict=True):
        for index, (name, style) in enumerate(styles.items()):
            scores = results.scores[name][:, columns]
            xs = np.arange(len(columns)) + 0.3 * (index + 0.5) / len(styles) - 0.15
            axes.plot(xs, scores.mean(axis=0), marker="o", markersize=4, **style)
            axes.plot(xs, scores.T, ".", markersize=3, alpha=0.4, color=style["color"])
        sizes = [results.specs[column].size.replace(",", "").replace(" ", "\n") for column in columns]
        axes.set_xticks(range(len(columns)), sizes, fontsize=7)
        axes.set_xlim(-0.5, len(columns) - 0.5)
        _frame(axes, skill)
    panels[0].set_ylabel("score")


def draw_curves(figure: Any, results: SuiteResults) -> None:
    """The mean over a method's runs, in a band from its worst to its best."""
    columns = _curve_columns(results)
    grid = figure.subplots(math.ceil(len(results.specs) / columns), columns, sharey=True, squeeze=False)
    for axes, spec in zip(grid.flat, results.specs, strict=False):
        for name, style in _styles(results).items():
            runs = results.methods[name].runs
            if curves := [np.array(run.curve) for run in runs if run.task == spec.name and run.curve]:
                steps, scores = _aligned(curves)
                axes.plot(steps, scores.mean(axis=0), marker="." * (len(steps) == 1), **style)
                axes.fill_between(steps, scores.min(0), scores.max(0), color=style["color"], alpha=0.15, lw=0)
        axes.set_xlim(0, spec.steps * 1.05)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        _frame(axes, spec.name)
    for axes in grid.flat[len(results.specs) :]:
        axes.remove()
    for axes in grid[:, 0]:
        axes.set_ylabel("validation score")


def _aligned(curves: list[Array]) -> tuple[Array, Array]:
    """Runs may record at different steps, so each is read at the steps of the one with the most points."""
    steps = max(curves, key=len)[:, 0]
    return steps, np.array([np.interp(steps, *curve.T) for curve in curves])


def _frame(axes: Axes, title: str) -> None:
    axes.set_title(title, fontsize=9)
    for level in (0, 1):
        axes.axhline(level, **_GUIDE)


def _styles(results: SuiteResults) -> dict[str, dict[str, Any]]:
    styles = {}
    for published, colours in ((False, _OWN), (True, _PUBLISHED)):
        names = [name for name, method in results.methods.items() if method.published == published]
        for index, name in enumerate(names):
            dashes = _DASHES[index // len(colours) % len(_DASHES)]
            width = 1.2 if published else 2
            styles[name] = {"color": colours[index % len(colours)], "linestyle": dashes, "linewidth": width}
    return {name: styles[name] for name in results.methods}


def _legend(figure: Figure, results: SuiteResults) -> None:
    lines = [Line2D([], [], **style) for style in _styles(results).values()]
    legend = figure.legend(lines, ["x"] * len(lines), loc="outside lower center", ncols=5, frameon=False)
    for text, name in zip(legend.get_texts(), results.methods, strict=True):
        text.set_text(_label(name))  # given above, a name that begins with _ would be left out


def _label(name: str) -> str:
    text = printable(name)
    return text if len(text) <= 28 else f"{text[:13]}…{text[-14:]}"


def _aggregates_height(results: SuiteResults) -> float:
    return max(2.3, 0.7 + 0.3 * len(results.methods))


def _curve_columns(results: SuiteResults) -> int:
    return len(results.specs) if len(results.specs) <= _CURVES_A_ROW + 1 else _CURVES_A_ROW
