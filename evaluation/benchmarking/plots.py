"""A report's figures. Make and save them within `PAPER_STYLE`."""

import math
import textwrap
from collections.abc import Callable, Collection, Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from pargym.evaluation.benchmarking.results import SuiteResults
from pargym.evaluation.benchmarking.summary import by_skill, by_task, heading
from pargym.evaluation.reports.documents import number, printable
from pargym.evaluation.statistics import Estimate
from pargym.types import Array

# Okabe and Ito's colours, which colour-blind readers can tell apart. The strong ones are for the user.
_OWN = ("#D55E00", "#000000", "#CC79A7", "#882255", "#332288", "#664422", "#FF2266", "#555555")
_PUBLISHED = ("#56B4E9", "#0072B2", "#009E73", "#E69F00", "#999933")
_DASHES = ("-", "--", ":", "-.")
_GUIDE: Any = {"color": "0.6", "linewidth": 0.8, "linestyle": "--", "zorder": 0}
_WIDTH = 9.5  # inches
_PAPER_WIDTH = 6.5
_PANELS_A_ROW = 6
_LETTERS_A_LINE = 30  # of a name


def overview(results: SuiteResults) -> Figure:
    """Each method's profile and IQM, above each skill against size."""
    heights = _profiles_height(results), 2.2 * _grid(len(results.skills))[0] + _legend_height(results.methods)
    figure = Figure((_WIDTH, sum(heights) + 0.3), layout="constrained")
    upper, lower = figure.subfigures(2, 1, squeeze=False, height_ratios=heights).flat
    draw_profiles(upper, results)
    draw_skills(lower, results)
    figure.suptitle(heading(results))
    _legend(lower, results, results.methods)
    return figure


def page_figures(results: SuiteResults) -> Iterator[Figure]:
    """The profiles, the shares of runs, the skills and the curves."""
    draw_profiles(figure := Figure((_WIDTH, _profiles_height(results)), layout="constrained"), results)
    yield figure
    skills, curves = _grid(len(results.skills))[0], _grid(len(results.specs), 4)[0]
    for draw, height in ((draw_shares, 2.3), (draw_skills, 2.2 * skills), (draw_curves, 1.75 * curves)):
        draw(
            figure := Figure((_WIDTH, height + _legend_height(results.methods)), layout="constrained"),
            results,
        )
        _legend(figure, results, results.methods)
        yield figure


def part_figure(results: SuiteResults, part: str) -> Figure:
    """A figure that is still legible at the width of a paper's text."""
    figure = Figure((_PAPER_WIDTH, _profiles_height(results)), layout="constrained")
    if part == "curves":
        names = [name for name, method in results.methods.items() if method.has_curves]
        columns = 3 if len(results.specs) <= 12 else 4
        rows = _grid(len(results.specs), columns)[0]
        figure.set_figheight(0.5 + 1.5 * rows + _legend_height(names, _PAPER_WIDTH))
        _legend(figure, results, names, _PAPER_WIDTH)
        draw_curves(figure, results, columns)
    elif part == "aggregates":
        estimates = {"IQM": results.iqm, "mean": results.mean, "optimality gap": results.optimality_gap}
        for axes, (label, estimate) in zip(
            figure.subplots(1, 3, sharey=True), estimates.items(), strict=True
        ):
            _draw_bars(axes, results, estimate, par=0 if estimate == results.optimality_gap else 1)
            axes.set_xlabel(label)
            axes.set_yticks(range(len(results.methods)), [_label(name) for name in results.methods])
            axes.set_ylim(len(results.methods) - 0.5, -0.5)
        figure.supxlabel("The lines are 95% intervals.", fontsize=8)
    else:
        label = "in each skill" if part == "profile" else "on each task"
        runs = by_skill(results) if part == "profile" else by_task(results, results.scores)
        figure.set_figwidth(max(_PAPER_WIDTH, 1.5 + 0.36 * len(results.specs) if part == "tasks" else 0))
        _draw_means(figure.subplots(), runs, f"mean score {label}")
    return figure


def draw_profiles(figure: Any, results: SuiteResults) -> None:
    """A row for each method: its mean score in each skill, and then its IQM."""
    skills, bars = figure.subplots(1, 2, sharey=True, width_ratios=(2 + len(results.skills), 3))
    _draw_means(skills, by_skill(results), "mean score in each skill")
    _draw_bars(bars, results, results.iqm)
    bars.set_xlabel("IQM, with its 95% interval")


def _draw_means(axes: Axes, runs: dict[str, dict[str, Array]], caption: str) -> None:
    """A row for each method, and a column for each skill or task."""
    labels = list(next(iter(runs.values()), ()))
    means = np.array([[each.mean() for each in row.values()] for row in runs.values()])
    axes.imshow(means.reshape(len(runs), len(labels)), "Blues", vmin=0, vmax=1.1, aspect="auto")
    is_crowded = len(labels) > _PANELS_A_ROW
    for (row, column), mean in np.ndenumerate(means):
        look: Any = {"color": "white" if mean > 0.6 else "black", "fontsize": 7 if is_crowded else 9}
        axes.text(column, row, number(mean, 2), ha="center", va="center", **look)
    slant: Any = {"rotation": 45, "ha": "left", "rotation_mode": "anchor"} if is_crowded else {}
    axes.set_xticks(range(len(labels)), [_label(label, 14) for label in labels], fontsize=8, **slant)
    axes.set_yticks(range(len(runs)), [_label(name) for name in runs])
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    for text in axes.get_xticklabels():
        text.set(**slant)  # the labels on top are not those that were slanted
    axes.spines[:].set_visible(False)
    axes.set_xlabel(caption)


def _draw_bars(
    axes: Axes, results: SuiteResults, estimate: Callable[[str], Estimate], par: float = 1
) -> None:
    for row, (name, style) in enumerate(_styles(results).items()):
        value, interval = estimate(name)
        if math.isnan(value):
            axes.text(0.02, row, "no score", va="center", color="0.4")
            continue
        axes.barh(row, value, 0.55, color=style["color"])
        axes.plot(interval, (row, row), color="0.4", linewidth=1.2, marker="|")
        end = float(np.nanmax([value, interval[1], 0]))
        label = axes.annotate(number(value, 2), (end, row), (6, 0), textcoords="offset points", va="center")
        label.set_bbox({"color": "white", "pad": 1})  # over par's line
    axes.set_xlim(min(0, axes.get_xlim()[0]), max(1.1, axes.get_xlim()[1]))
    axes.tick_params(left=False)
    _mark_par(axes, par)


def draw_shares(figure: Any, results: SuiteResults) -> None:
    """What rliable calls performance profiles."""
    axes = figure.subplots()
    for name, style in _styles(results).items():
        if not np.isnan(scores := np.sort(results.scores[name], axis=None)).any():
            axes.step([min(scores[0], 0), *scores], np.linspace(1, 0, len(scores) + 1), where="post", **style)
    axes.set(xlabel="score", ylabel="share of runs above it", ylim=(0, 1.03))
    axes.set_xlim(0, max(1.05, axes.get_xlim()[1]))
    _mark_par(axes)


def draw_skills(figure: Any, results: SuiteResults) -> None:
    """A line joins each method's means, and a dot is a run."""
    panels = _panels(figure, len(results.skills), _PANELS_A_ROW, "score")
    styles = _styles(results)
    for axes, (skill, columns) in zip(panels, results.skills.items(), strict=True):
        for index, (name, style) in enumerate(styles.items()):
            scores = results.scores[name][:, columns]
            xs = np.arange(len(columns)) + 0.3 * (index + 0.5) / len(styles) - 0.15
            axes.plot(xs, scores.mean(axis=0), marker="o", markersize=4, **style)
            axes.plot(xs, scores.T, ".", markersize=3, alpha=0.4, color=style["color"])
        sizes = [_label(results.specs[column].size, 20) for column in columns]
        slant: Any = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if len(columns) > 1 else {}
        axes.set_xticks(range(len(columns)), sizes, fontsize=7, **slant)
        axes.set_xlim(-0.5, len(columns) - 0.5)
        _frame(axes, skill)


def draw_curves(figure: Any, results: SuiteResults, columns: int = 4) -> None:
    """The mean over a method's runs, in a band from its worst to its best."""
    panels = _panels(figure, len(results.specs), columns, "validation score")
    for axes in panels[-_grid(len(panels), columns)[1] :]:
        axes.set_xlabel("env steps")
    for axes, spec in zip(panels, results.specs, strict=True):
        for name, style in _styles(results).items():
            runs = results.methods[name].runs
            if curves := [np.array(run.curve) for run in runs if run.task == spec.name and run.curve]:
                steps, scores = _aligned(curves)
                axes.plot(steps, scores.mean(axis=0), marker="." * (len(steps) == 1), **style)
                axes.fill_between(steps, scores.min(0), scores.max(0), color=style["color"], alpha=0.15, lw=0)
        axes.set_xlim(0, spec.steps * 1.05)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        _frame(axes, spec.name)


def _panels(figure: Any, count: int, most: int, label: str) -> list[Axes]:
    grid = figure.subplots(*_grid(count, most), sharey=True, squeeze=False)
    for axes in grid.flat[count:]:
        axes.remove()
    for axes in grid[:, 0]:
        axes.set_ylabel(label)
    return list(grid.flat[:count])


def _grid(count: int, most: int = _PANELS_A_ROW) -> tuple[int, int]:
    """Rows and columns for this many panels, with at `most` so many in a row."""
    rows = math.ceil(count / most)
    return rows, math.ceil(count / rows)


def _aligned(curves: list[Array]) -> tuple[Array, Array]:
    """Runs may record at different steps, so each is read at the steps of the one with the most points."""
    steps = max(curves, key=len)[:, 0]
    return steps, np.array([np.interp(steps, *curve.T) for curve in curves])


def _frame(axes: Axes, title: str) -> None:
    axes.set_title(_label(title, 22), fontsize=9)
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


def _mark_par(axes: Axes, par: float = 1) -> None:
    axes.axvline(par, **_GUIDE)
    axes.annotate("par", (par, 1), xycoords=("data", "axes fraction"), ha="center", va="bottom", color="0.4")


def _legend(figure: Any, results: SuiteResults, names: Collection[str], width: float = _WIDTH) -> None:
    lines = [Line2D([], [], **_styles(results)[name]) for name in names]
    columns = _legend_columns(names, width)
    legend = figure.legend(
        lines, ["x"] * len(lines), loc="outside lower center", ncols=columns, frameon=False
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(_label(name))  # given above, a name that begins with _ would be left out


def _label(name: str, width: int = _LETTERS_A_LINE) -> str:
    """The whole name, in as many lines as it takes: two long names may differ anywhere."""
    return textwrap.fill(printable(name), width)


def _lines(names: Collection[str]) -> int:
    return max((_label(name).count("\n") + 1 for name in names), default=1)


def _profiles_height(results: SuiteResults) -> float:
    return 1 + (0.15 + 0.16 * _lines(results.methods)) * len(results.methods)


def _legend_columns(names: Collection[str], width: float) -> int:
    letters = min(max(map(len, names), default=0), _LETTERS_A_LINE)
    return min(6, int(width / (0.6 + 0.07 * letters)))


def _legend_height(names: Collection[str], width: float = _WIDTH) -> float:
    return 0.1 + (0.06 + 0.15 * _lines(names)) * math.ceil(len(names) / _legend_columns(names, width))
