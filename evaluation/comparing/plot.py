"""The distribution of each policy's returns, as a figure for a paper."""

import textwrap
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pargym.evaluation.comparing.results import PolicyResult, Results
from pargym.evaluation.comparing.table import heading
from pargym.evaluation.reports.documents import printable
from pargym.evaluation.reports.plot_style import PAPER_STYLE

_AGENT, _SOLVER, _PAR = "#0072B2", "#777777", "#D55E00"
_MAX_DOTS = 400


def draw(comparison: Results, path: Path) -> None:
    results = comparison.policies
    names = [textwrap.fill(printable(result.name), 28) for result in results]
    row_height = max(0.5, 0.17 * max(len(name.splitlines()) for name in names))
    with mpl.rc_context(PAPER_STYLE):
        figure = Figure(figsize=(6.5, 1.4 + row_height * len(results)), layout="constrained")
        axes = figure.subplots()
        for row, result in enumerate(results):
            _draw_policy(axes, row, result)
        if comparison.par is not None:
            label = f"par: {printable(comparison[comparison.par].solver or comparison.par)}"
            axes.axvline(
                comparison[comparison.par].mean,
                color=_PAR,
                linestyle="--",
                linewidth=1,
                label=textwrap.fill(label, 24),
            )
        axes.set_yticks(range(len(results)), names)
        axes.set_ylim(len(results) - 0.5, -0.5)
        axes.set_xlabel("return")
        means = [result.mean for result in results]
        if min(result.returns.min() for result in results) > 0 and max(means) > 20 * min(means):
            axes.set_xscale("log")
            axes.set_xlabel("return (log scale)")
            axes.xaxis.set_major_formatter("{x:,.0f}")
        figure.suptitle(textwrap.fill(heading(comparison), 90), fontsize=9)
        handles, labels = axes.get_legend_handles_labels()
        legend = dict(zip(labels, handles, strict=True))
        figure.legend(legend.values(), legend, loc="outside lower center", ncols=4, frameon=False)
        figure.savefig(path, dpi=200)


def _draw_policy(axes: Axes, row: int, result: PolicyResult) -> None:
    returns, colour = result.returns.ravel(), _SOLVER if result.solver else _AGENT
    line = {"color": colour}
    axes.boxplot(
        returns,
        positions=[row],
        orientation="horizontal",
        widths=0.6,
        whis=(0, 100),
        boxprops=line,
        whiskerprops=line,
        capprops=line,
        medianprops=line,
        label="quartiles and range",
    )
    random = np.random.default_rng(0)
    dots = random.permutation(returns)[:_MAX_DOTS]
    axes.scatter(
        dots, row + random.uniform(-0.22, 0.22, len(dots)), s=7, color=colour, alpha=0.35, linewidths=0
    )
    if result.interval is not None:
        axes.plot(result.interval, (row, row), color="black", linewidth=2, label="95% interval of the mean")
    axes.plot(result.mean, row, "D", color="white", markeredgecolor="black", markersize=4, label="mean")
