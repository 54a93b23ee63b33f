"""The picture of a learning curve."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from pargym.agents.training.points import Point
from pargym.rollouts.scale import Scale

_LEGEND_WIDTH = 46  # in characters
_LOWEST_SCORE = -1  # that is shown, as long as some point is above it


def plot_curve(
    title: str, points: Sequence[Point], baselines: Mapping[str, float], notes: Mapping[str, str]
) -> Any:
    """A figure with a panel for the validation return, for the regret and for the training return.

    Training has a panel of its own because its episodes may be easier than those that par played.
    """
    from matplotlib.figure import Figure

    others = [field for field in ("regret", "training_return") if _known(points, field)]
    figure = Figure(figsize=(max(6.5, 4.5 * (1 + len(others))), 4.4))
    figure.suptitle(title, parse_math=False)
    side = 0.9 / figure.get_figwidth()  # set here, since an automatic layout would double the drawing time
    margins = {"left": side, "right": 1 - side * (0.3 if others else 1), "bottom": 0.27, "top": 0.85}
    row = figure.subplots(
        1, 1 + len(others), sharex=True, squeeze=False, gridspec_kw=margins | {"wspace": 0.45}
    )[0]
    panels = dict(zip(["mean", *others], row, strict=True))
    dots = {"marker": "o", "markersize": 4}

    axes = panels["mean"]
    label = f"the policy, {notes.get('validation', 'on the validation seeds')}"
    draw_curve(axes, points, "mean", label=label, **dots)
    draw_baselines(axes, baselines, notes)
    axes.set_title("Validation", fontsize="medium")
    if scale := Scale.of(baselines):
        axes.secondary_yaxis("right", functions=(scale.score, scale.mean)).set_ylabel("score")
    if axes := panels.get("regret"):
        draw_curve(axes, points, "regret", label="what its moves lost; 0 is perfect play", color="C3", **dots)
        axes.set_title("Regret", fontsize="medium")
        axes.set(ylabel="mean regret of an episode", ylim=(0, None))
    means = [point.mean for point in points if point.mean is not None and math.isfinite(point.mean)]
    if scale and means and min(means) < (floor := scale.mean(_LOWEST_SCORE)) < max(means):
        # With no step limit, an early policy's return can be so low that the rest would look flat.
        panels["mean"].set_ylim(floor, max(*means, scale.par) + (scale.par - floor) / 20)
        if axes := panels.get("regret"):
            axes.set_ylim(0, scale.par - floor)
    if axes := panels.get("training_return"):
        label = _label("recent episodes, while exploring", notes.get("training"))
        draw_curve(axes, points, "training_return", label=label, color="C1")
        axes.set_title("Training", fontsize="medium")
    for axes in row:
        axes.set_xlim(left=0)
        legend = axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), frameon=False, fontsize="small")
        for text in legend.get_texts():
            text.set_parse_math(False)
    return figure


def draw_curve(axes: Any, points: Sequence[Point], field: str, **style: Any) -> None:
    """Plot one field against the steps, over the points that have it."""
    from matplotlib.ticker import EngFormatter

    known = _known(points, field)
    axes.plot([point.step for point in known], [getattr(point, field) for point in known], **style)
    axes.set(xlabel="steps", ylabel="mean return")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)


def draw_baselines(axes: Any, baselines: Mapping[str, float], notes: Mapping[str, str] = {}) -> None:
    """A level line for each mean return."""
    for name, value in baselines.items():
        color, dashes = ("0.5", ":") if name == "random" else ("0.1", "--")
        label = _label(name, notes.get(name))
        axes.axhline(value, label=label, color=color, linestyle=dashes, linewidth=1.2, zorder=1)


def _known(points: Sequence[Point], field: str) -> list[Point]:
    return [point for point in points if getattr(point, field) is not None]


def _label(name: str, note: str | None) -> str:
    return textwrap.fill(f"{name} ({note})" if note else name, _LEGEND_WIDTH)
