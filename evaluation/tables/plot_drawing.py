"""The textbook's picture of a policy: values in colour, an action in each position, and mistakes in red."""

import io
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pargym.evaluation.reports.plot_style import PAPER_STYLE
from pargym.evaluation.tables.plot_layouts import Layout
from pargym.tabular.mdp import Matrix
from pargym.types import Array

_INK, _RED, _FINAL, _NO_VALUE = "#1b1b1b", "#d7191c", "#d9d9d9", "#fdd9b5"
_COLOURS = ListedColormap(mpl.colormaps["GnBu"](np.linspace(0.03, 0.72, 256))).with_extremes(bad=_NO_VALUE)
_WIDTH, _HEIGHT, _LARGEST_CELL, _SMALLEST_LABEL = 10.5, 6.0, 1.1, 0.2  # inches
_LONGEST_STRIP = 24  # a longer row of cells becomes a chart
_TAG_SIZE = (0.7, 0.4)  # inches that a tag keeps free of others
_MARKS = 1000  # how many mistakes are outlined
_TIES = "Where several actions tie for best, all are shown."
_TAGS = 6  # how many mistakes show their cost in figures


@dataclass(frozen=True)
class PolicyMap:
    """A policy in N positions. `moves` is (N * A, N), as in an Mdp."""

    title: str
    notes: Sequence[str]
    action_names: Sequence[str]
    values: Array
    chances: Array  # (N, A)
    shows_ties: bool  # whether the chances only mark the best actions
    losses: Array
    best_actions: Array
    terminal: Array
    starts: Array
    moves: Matrix


def draw(policy: PolicyMap, layout: Layout) -> Figure:
    return _Picture(policy, layout).figure


class NotebookFigure(Figure):
    """A notebook shows a plain figure only once pyplot has been imported."""

    def draw(self, renderer: Any) -> None:
        """Ticks are made as it is drawn, and a name with dollar signs on one must stay text then too."""
        with mpl.rc_context(PAPER_STYLE):
            super().draw(renderer)

    def _repr_png_(self) -> bytes:
        self.savefig(picture := io.BytesIO(), format="png")
        return picture.getvalue()


class _Picture:
    def __init__(self, policy: PolicyMap, layout: Layout) -> None:
        self.policy, self.layout, self.points = policy, layout, layout.points
        self.panels = np.broadcast_to(layout.panels, len(self.points))
        self.actions, placed = policy.chances.argmax(axis=1), ~np.isnan(self.points).any(axis=1)
        self.arrows = self._arrows()
        has_arrows = bool(self.arrows.any())
        self.is_map = has_arrows if layout.is_map is None else layout.is_map
        rows = np.flatnonzero(placed & (has_arrows | ~policy.terminal | policy.terminal[placed].all()))
        places = np.c_[self.panels[rows], self.points[rows]]
        self.shown = np.sort(rows[np.unique(places, axis=0, return_index=True)[1]])  # the earliest of each
        values = policy.values[self.shown][~policy.terminal[self.shown]]
        finite = values[np.isfinite(values)]
        self.scale = ScalarMappable(Normalize(*(_span(finite) if len(finite) else (0, 1))), _COLOURS)
        self.mistakes = self.shown[np.argsort(-policy.losses[self.shown], kind="stable")]
        self.mistakes = self.mistakes[policy.losses[self.mistakes] > 0][:_MARKS]
        self.labels = _short(policy.action_names)

        corners = np.array([*self.points[self.shown], *layout.notes])
        self.low, self.high = corners.min(axis=0), corners.max(axis=0)
        self.key: dict[str, None] = {}  # the sentences of the caption, each once
        self.figure = NotebookFigure(layout="compressed")
        if self.low[1] == self.high[1] and self.high[0] - self.low[0] >= _LONGEST_STRIP and layout.is_grid:
            self._draw_chart()
        else:
            self._draw_panels()
        if len(self.mistakes):
            self._explain("Red: a mistake, the return that it costs in an episode, and a best action.")
        if len(self.mistakes) == _MARKS:
            self._explain(f"Only the {_MARKS:,} costliest are marked.")
        if len(finite) < len(values):
            self._explain("Orange: no finite value, since play may never end.")
        if covered := len(rows) - len(self.shown):
            self._explain(f"Not shown: {covered:,} observations whose places earlier ones have.")
        letters = int(self.figure.get_figwidth() * 9)
        self.figure.suptitle(textwrap.fill(policy.title, letters), fontsize=13, fontweight="bold")
        self.figure.supxlabel(
            textwrap.fill(" ".join([*self.key, *policy.notes]), letters * 4 // 3), fontsize=10
        )

    def _explain(self, sentence: str) -> None:
        self.key[sentence] = None

    def _arrows(self) -> Array:
        """(N, A, 2): the way in which each action goes, or 0 for one that is better told by its name."""
        count, width = self.policy.chances.shape
        if self.layout.arrows:
            return np.broadcast_to(np.array(self.layout.arrows, float), (count, width, 2))
        entries = self.policy.moves.tocoo()
        origins, actions = np.divmod(entries.row, width)
        ways = np.nan_to_num(self.points[entries.col] - self.points[origins])
        ways[self.panels[entries.col] != self.panels[origins]] = 0
        lengths = np.hypot(*ways.T)
        arrows = np.zeros((count, width, 2))
        if not self.layout.is_grid:  # each move has a way of its own, unless it is a matter of chance
            sure = (entries.data > 1 - 1e-9) & (lengths > 0)
            arrows[origins[sure], actions[sure]] = ways[sure] / lengths[sure, None]
            return arrows
        for action in range(width):  # it has one way, if it mostly leads to a neighbour on one side
            moving = (actions == action) & (lengths > 0)
            chances, near = entries.data[moving], lengths[moving] < 1.5
            mean = (chances * near) @ ways[moving]
            if chances @ near > 0.6 * chances.sum() and np.hypot(*mean) > 0.2 * chances.sum():
                way = (mean / abs(mean).max()).round()
                arrows[:, action] = way / np.hypot(*way)
        ways = arrows[0][arrows[0].any(axis=1)]
        return arrows * (len(np.unique(ways, axis=0)) == len(ways) > 1)

    def _draw_panels(self) -> None:
        titles, size = self.layout.titles, self.high - self.low + 1
        shapes = np.array([(columns, -(-len(titles) // columns)) for columns in range(len(titles), 0, -1)])
        cells = ((_WIDTH, _HEIGHT) / (shapes * size)).min(axis=1).clip(max=_LARGEST_CELL)
        shape, self.cell = shapes[cells.argmax()], cells.max()
        width, height = self.cell * size * shape + 0.4 * shape * (len(titles) > 1)
        self.figure.set_size_inches(max(width + 2, 7), max(height, 1) + 1.6)
        grid = self.figure.subplots(shape[1], shape[0], squeeze=False)
        for panel, axes in enumerate(grid.flat):
            if panel < len(titles):
                self._draw_panel(axes, self.shown[self.panels[self.shown] == panel])
                axes.set_title(titles[panel], fontsize=11)
            else:
                axes.set_axis_off()
        if np.isfinite(self.policy.values[self.shown][~self.policy.terminal[self.shown]]).any():
            self.figure.colorbar(
                self.scale, ax=grid, label="value", fraction=0.04, pad=0.02, aspect=6 * height
            )

    def _draw_panel(self, axes: Axes, rows: Array) -> None:
        policy, layout, font = self.policy, self.layout, min(12, 17 * self.cell + 3)
        colours = self.scale.to_rgba(np.ma.masked_invalid(policy.values[rows]))
        colours[policy.terminal[rows]] = mpl.colors.to_rgba(_FINAL)
        playing = rows[~policy.terminal[rows]]
        (self._draw_cells if layout.is_grid else self._draw_graph)(axes, rows, colours)
        self._draw_actions(axes, playing)
        if len(playing) < len(rows) and not layout.notes:
            self._explain("Grey: the episode is over.")
        up = -1 if self.is_map else 1
        for (x, y), note in layout.notes.items():
            shift = 0.32 * (len(note) == 1)  # a landmark leaves the cell's middle free
            axes.text(x - shift, y + up * shift, note, size=font, color="#555555", ha="center", va="center")
        if self.cell >= 0.6 and layout.is_grid:
            decimals = np.clip(2 - np.log10(np.abs(self.scale.get_clim()).max()) // 1, 0, 6)
            for (x, y), value in zip(self.points[playing], policy.values[playing], strict=True):
                text = _signs(f"{value:z.{decimals:.0f}f}")
                axes.text(x, y - up * 0.45, text, size=font - 2, ha="center", va="bottom")
        if np.count_nonzero(policy.starts) == 1 and self.cell >= _SMALLEST_LABEL:
            start = self.points[rows[policy.starts[rows] > 0]]
            axes.plot(*(start + np.array([-0.34, 0.3 * up])).T, "*", color=_INK, markersize=font, zorder=4)
            self._explain("★ start.")
        tags = np.zeros((0, 2))
        for row in self.mistakes[np.isin(self.mistakes, rows)]:
            covers = (abs(tags - self.points[row]) * self.cell < _TAG_SIZE).all(axis=1).any()
            if tagged := row in self.mistakes[:_TAGS] and not covers:
                tags = np.vstack([tags, self.points[row]])
            self._mark(axes, row, tagged=tagged)
        (left, bottom), (right, top) = self.low - 0.5, self.high + 0.5
        axes.set(xlim=(left, right), ylim=(bottom, top)[::up], aspect="equal", xticks=[], yticks=[])
        axes.spines[:].set_visible(False)
        for axis, (name, values) in zip((axes.xaxis, axes.yaxis), layout.axes, strict=False):
            _label_axis(axis, name, values)

    def _draw_cells(self, axes: Axes, rows: Array, colours: Array) -> None:
        (left, bottom), (right, top) = self.low - 0.5, self.high + 0.5
        x, y = (self.points[rows] - self.low).astype(np.int64).T
        picture = np.zeros((round(top - bottom), round(right - left), 4))
        for column, row in self.layout.notes:
            picture[row - int(self.low[1]), column - int(self.low[0])] = mpl.colors.to_rgba(_FINAL)
        picture[y, x] = colours
        axes.imshow(picture, origin="lower", extent=(left, right, bottom, top), interpolation="nearest")
        if self.cell >= _SMALLEST_LABEL:
            axes.hlines(np.arange(bottom, top + 1), left, right, "white", linewidth=1)
            axes.vlines(np.arange(left, right + 1), bottom, top, "white", linewidth=1)
        walls = list(self.layout.walls)
        if not self.arrows.any():  # a line between the regions of two actions, as textbooks draw
            taken = np.full(picture.shape[:2], np.nan)
            taken[y, x] = self.actions[rows]
            for axis, ends in ((0, [(-0.5, 0.5), (0.5, 0.5)]), (1, [(0.5, -0.5), (0.5, 0.5)])):
                walls += list(
                    np.argwhere(abs(np.diff(taken, axis=axis)) > 0)[:, None, ::-1] + self.low + ends
                )
        axes.add_collection(LineCollection(walls, colors=_INK, linewidths=2, capstyle="round", clip_on=False))

    def _draw_graph(self, axes: Axes, rows: Array, colours: Array) -> None:
        entries = self.policy.moves.tocoo()
        ends = np.unique(np.sort(np.c_[entries.row // len(self.labels), entries.col]), axis=0)
        axes.add_collection(LineCollection(list(self.points[ends]), colors="#aaaaaa", linewidths=1, zorder=0))
        places: Any = {"offsets": self.points[rows], "offset_transform": axes.transData, "units": "xy"}
        edges: Any = {"edgecolors": "#888888", "linewidths": min(0.6, 2 * self.cell)}
        axes.add_collection(EllipseCollection(0.8, 0.8, 0, facecolors=colours, **places, **edges))

    def _draw_actions(self, axes: Axes, rows: Array) -> None:
        """Where cells are too small for that, in only some of them."""
        if self.cell < _SMALLEST_LABEL / 2 and not self.layout.is_grid:
            return
        stride = int(np.ceil(_SMALLEST_LABEL / self.cell)) if self.layout.is_grid else 1
        if stride > 1:
            rows = rows[((self.points[rows] - self.low) % stride == stride // 2).all(axis=1)]
            self._explain(f"Actions are shown in one cell of each {stride} by {stride}.")
        chances = self.policy.chances[rows]
        if (chances.max(axis=1) < 0.999).any():
            self._explain(
                _TIES
                if self.policy.shows_ties
                else "A longer arrow, or a darker letter, is a more likely action."
            )
        has_arrow: Any = self.arrows[rows].any(axis=2)
        which, actions = np.nonzero(self._drawn(rows) & has_arrow)
        ways, likely = self.arrows[rows[which], actions], chances[which, actions, None]
        sure = likely >= 0.999
        if self.policy.shows_ties:
            likely = np.full_like(likely, 0.6)
        ways = ways * stride * np.where(sure, 0.5, 0.18 + 0.2 * likely)
        tails = self.points[rows[which]] - ways / 2 * sure
        self._draw_arrows(axes, tails, ways, _INK, stride * (1 if sure.all() else 0.55))
        font = min(18, 36 * self.cell * stride)
        for row, own, arrowed in zip(rows, chances, has_arrow, strict=True):
            named = np.flatnonzero((own == own.max()) & ~arrowed)[: None if self.policy.shows_ties else 1]
            if len(named):
                lines = textwrap.wrap(" ".join(map(self._label, named)), 5)
                size = font if len(named) == 1 else 0.55 * font / max(1, len(lines) / 2)
                alpha = 1 if self.policy.shows_ties else 0.3 + 0.7 * min(1, own.max())
                axes.annotate(
                    "\n".join(lines),
                    self.points[row],
                    size=size,
                    ha="center",
                    va="center_baseline",
                    alpha=alpha,
                )

    def _drawn(self, rows: Array) -> Array:
        """(N, A): the actions that are likely enough to show."""
        return self.policy.chances[rows] > (0 if self.policy.shows_ties else 0.02)

    def _label(self, action: int) -> str:
        if (label := self.labels[action]) != (name := self.policy.action_names[action]):
            self._explain(f"{label}: {name}.")
        return label

    def _draw_arrows(self, axes: Axes, tails: Array, ways: Array, colour: str, weight: float = 1) -> None:
        shape: Any = {"width": 0.05 * weight, "headwidth": 4, "headlength": 3.5, "headaxislength": 3.2}
        scale: Any = {"units": "xy", "angles": "xy", "scale_units": "xy", "scale": 1}
        axes.quiver(*tails.T, *ways.T, color=colour, zorder=3, **shape, **scale)

    def _mark(self, axes: Axes, row: int, *, tagged: bool) -> None:
        (x, y), best = self.points[row], self.policy.best_actions[row]
        loss, largest = self.policy.losses[[row, self.mistakes[0]]]
        style: Any = {"fill": False, "color": _RED, "zorder": 3, "clip_on": False}
        style["linewidth"] = 0.8 + min(3.5, 8 * self.cell) * (1 if loss == largest else loss / largest) ** 0.5
        square = mpl.patches.Rectangle((x - 0.46, y - 0.46), 0.92, 0.92, **style)
        axes.add_patch(square if self.layout.is_grid else mpl.patches.Circle((x, y), 0.43, **style))
        if (way := self.arrows[row, best]).any() and (tagged or loss > 0.05 * largest):
            self._draw_arrows(axes, (self.points[row] + 0.04 * way)[None], 0.29 * way[None], _RED)
        if tagged:
            name = "" if way.any() else f" {self._label(best)}"
            above = max(0.38, 0.62 - 0.3 * self.cell) * (-1 if self.is_map else 1)  # inside a large cell
            _tag(axes, (x, y + above), _number(-loss, 2 + (loss >= 10)) + name)

    def _draw_chart(self) -> None:
        """For observations of one number: the values above, and the actions below."""
        policy, rows = self.policy, self.shown[~self.policy.terminal[self.shown]]
        self.figure.set_size_inches(_WIDTH, _HEIGHT)
        above, below = self.figure.subplots(2, sharex=True)
        x, values = self.points[rows, 0], np.ma.masked_invalid(policy.values[rows])
        above.scatter(x, values, c=self.scale.to_rgba(values), edgecolors=_INK, linewidths=0.4)
        which, actions = np.nonzero(self._drawn(rows))
        sizes = 12 if policy.shows_ties else 20 * policy.chances[rows[which], actions]
        below.scatter(x[which], actions, s=sizes, color=_INK)
        if policy.shows_ties and len(which) > len(rows):
            self._explain(_TIES)
        x, best = self.points[self.mistakes, 0], policy.best_actions[self.mistakes]
        below.vlines(x, self.actions[self.mistakes], best, _RED, linewidth=1)
        below.scatter(x, best, facecolors="white", edgecolors=_RED, zorder=3)
        for row, place in zip(self.mistakes[:_TAGS], np.c_[x, best + 0.4], strict=False):
            _tag(below, place, _number(-policy.losses[row]))
        above.set_ylabel("value")
        _label_axis(below.xaxis, *self.layout.axes[0])
        _label_axis(below.yaxis, "action", policy.action_names)


def _short(names: Sequence[str]) -> Sequence[str]:
    """Names that fit in a cell: themselves, their initials, or else their numbers."""
    choices = names, [name[:1].upper() for name in names], list(map(str, range(len(names))))
    return next((c for c in choices if len(set(c)) == len(c) and max(map(len, c)) <= 2), choices[-1])


def _label_axis(axis: Any, name: str, values: Any) -> None:
    axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda k, _: _number(values[int(k)], 6) if 0 <= k < len(values) else "")
    axis.set_label_text(name)


def _tag(axes: Axes, place: Any, text: str) -> None:
    box = {"boxstyle": "round,pad=0.15", "facecolor": _RED, "edgecolor": "white", "linewidth": 0.6}
    axes.annotate(
        text,
        place,
        annotation_clip=False,
        size=9,
        color="white",
        weight="bold",
        ha="center",
        va="center",
        bbox=box,
        zorder=5,
    )


def _number(value: Any, digits: int = 2) -> str:
    return (
        value
        if isinstance(value, str)
        else _signs(np.format_float_positional(value, digits, fractional=False, trim="-"))
    )


def _signs(number: str) -> str:
    return number.replace("inf", "\N{INFINITY}").replace("-", "\N{MINUS SIGN}")


def _span(values: Array) -> tuple[float, float]:
    margin = 0.5 * (np.ptp(values) < 1e-9)
    return values.min() - margin, values.max() + margin
