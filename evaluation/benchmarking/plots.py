"""A report's figures."""

import math
import textwrap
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
from pargym.evaluation.reports.documents import number, printable
from pargym.evaluation.reports.plot_style import PAPER_STYLE
from pargym.types import Array

# Okabe and Ito's colours, which colour-blind readers can tell apart. The strong ones are for the user.
_OWN = ("#D55E00", "#000000", "#CC79A7", "#882255", "#332288", "#664422", "#FF2266", "#555555")
_PUBLISHED = ("#56B4E9", "#0072B2", "#009E73", "#E69F00", "#999933")
_DASHES = ("-", "--", ":", "-.")
_GUIDE: Any = {"color": "0.6", "linewidth": 0.8, "linestyle": "--", "zorder": 0}
_WIDTH = 9.5  # inches
_PANELS_A_ROW = 6
_LETTERS_A_LINE = 30  # of a name


def save_overview(results: SuiteResults, path: Path) -> None:
    """Each method's profile and IQM, above each skill against size."""
    with mpl.rc_context(PAPER_STYLE):
        heights = _profiles_height(results), 2.2 * _grid(len(results.skills))[0] + _legend_height(results)
        figure = Figure((_WIDTH, sum(heights) + 0.3), layout="constrained")
        upper, lower = figure.subfigures(2, 1, squeeze=False, height_ratios=heights).flat
        draw_profiles(upper, results)
        draw_skills(lower, results)
        figure.suptitle(heading(results))
        _legend(lower, results)
        figure.savefig(path, dpi=200)


def page_figures(results: SuiteResults) -> Iterator[Figure]:
    """The profiles, the shares of runs, the skills and the curves. Use them within `PAPER_STYLE`."""
    draw_profiles(figure := Figure((_WIDTH, _profiles_height(results)), layout="constrained"), results)
    yield figure
    skills, curves = _grid(len(results.skills))[0], _grid(len(results.specs), 4)[0]
    for draw, height in ((draw_shares, 2.3), (draw_skills, 2.2 * skills), (draw_curves, 1.75 * curves)):
        draw(figure := Figure((_WIDTH, height + _legend_height(results)), layout="constrained"), results)
        _legend(figure, results)
        yield figure


def draw_profiles(figure: Any, results: SuiteResults) -> None:
    """A row for each method: its mean score in each skill, and then its IQM."""
    skills, bars = figure.subplots(1, 2, sharey=True, width_ratios=(2 + len(results.skills), 3))
    means = np.array([list(profile.values()) for profile in results.profiles.values()])
    skills.imshow(means.reshape(-1, len(results.skills)), "Blues", vmin=0, vmax=1.1, aspect="auto")
    for (row, column), mean in np.ndenumerate(means):
        colour = "white" if mean > 0.6 else "black"
        skills.text(column, row, number(mean, 2), ha="center", va="center", color=colour)
    skills.set_xticks(range(len(results.skills)), [_label(skill, 14) for skill in results.skills], fontsize=8)
    skills.set_yticks(range(len(results.methods)), [_label(name) for name in results.methods])
    skills.tick_params(length=0, labeltop=True, labelbottom=False)
    skills.spines[:].set_visible(False)
    skills.set_xlabel("mean score in each skill")
    for row, (name, style) in enumerate(_styles(results).items()):
        value, interval = results.iqm(name)
        if math.isnan(value):
            bars.text(0.02, row, "no score", va="center", color="0.4")
            continue
        bars.barh(row, value, 0.55, color=style["color"])
        bars.plot(interval, (row, row), color="0.4", linewidth=1.2, marker="|")
        end = float(np.nanmax([value, interval[1], 0]))
        label = bars.annotate(number(value, 2), (end, row), (6, 0), textcoords="offset points", va="center")
        label.set_bbox({"color": "white", "pad": 1})  # over par's line
    bars.set(
        xlim=(min(0, bars.get_xlim()[0]), max(1.1, bars.get_xlim()[1])), xlabel="IQM, with its 95% interval"
    )
    bars.tick_params(left=False)
    _mark_par(bars)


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


def draw_curves(figure: Any, results: SuiteResults) -> None:
    """The mean over a method's runs, in a band from its worst to its best."""
    for axes, spec in zip(
        _panels(figure, len(results.specs), 4, "validation score"), results.specs, strict=True
    ):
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


def _mark_par(axes: Axes) -> None:
    axes.axvline(1, **_GUIDE)
    axes.annotate("par", (1, 1), xycoords=("data", "axes fraction"), ha="center", va="bottom", color="0.4")


def _legend(figure: Any, results: SuiteResults) -> None:
    lines = [Line2D([], [], **style) for style in _styles(results).values()]
    columns = _legend_columns(results)
    legend = figure.legend(
        lines, ["x"] * len(lines), loc="outside lower center", ncols=columns, frameon=False
    )
    for text, name in zip(legend.get_texts(), results.methods, strict=True):
        text.set_text(_label(name))  # given above, a name that begins with _ would be left out


def _label(name: str, width: int = _LETTERS_A_LINE) -> str:
    """The whole name, in as many lines as it takes: two long names may differ anywhere."""
    return textwrap.fill(printable(name), width)


def _lines(results: SuiteResults) -> int:
    return max((_label(name).count("\n") + 1 for name in results.methods), default=1)


def _profiles_height(results: SuiteResults) -> float:
    return 1 + (0.15 + 0.16 * _lines(results)) * len(results.methods)


def _legend_columns(results: SuiteResults) -> int:
    return 6 if max(map(len, results.methods), default=0) <= 14 else 3


def _legend_height(results: SuiteResults) -> float:
    return 0.1 + (0.06 + 0.15 * _lines(results)) * math.ceil(len(results.methods) / _legend_columns(results))
