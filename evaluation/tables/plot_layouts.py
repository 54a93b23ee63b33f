"""Where each observation stands in a table's picture."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from pargym.envs.hanoi.game import Hanoi
from pargym.errors import UsageError, invalid
from pargym.tabular.model import Board
from pargym.types import Array

_MAX_PANELS = 8
_UP, _RIGHT, _DOWN, _LEFT, _NONE = (0, -1), (1, 0), (0, 1), (-1, 0), (0, 0)  # with the first row on top
_PEG_CORNERS = np.array([(0.5, 3**0.5 / 2), (0, 0), (1, 0)])


@dataclass(frozen=True)
class Layout:
    """A place for each observation. Neighbours are 1 apart, and NaN leaves an observation out."""

    points: Array  # (x, y)
    panels: Array | int = 0
    titles: Sequence[str] = ("",)  # of the panels
    is_grid: bool = True  # of square cells at whole numbers. Otherwise it is a graph.
    is_map: bool | None = False  # whether the first row is on top. None: only if the actions are arrows.
    axes: Sequence[tuple[str, Array]] = ()  # for x and y, a name and what each whole number stands for
    arrows: Sequence[tuple[int, int]] = ()  # each action's direction, where it is known
    notes: dict[tuple[int, int], str] = field(default_factory=dict)  # by cell
    walls: Sequence[Any] = ()  # line segments


def default_layout(env: Any, numbers: Array, names: Sequence[str]) -> Layout:
    """`env` is a game, a `Board` or None. `numbers` has a row for each observation, under `names`."""
    if isinstance(env, Hanoi) and env.pegs == 3:
        return _sierpinski(numbers.astype(np.int64))
    if isinstance(env, Board) and env.tiles:
        return _toy_text(env, numbers[:, 0].astype(np.int64))
    varying = np.flatnonzero(np.ptp(numbers, axis=0)).tolist() or list(range(numbers.shape[1]))[:1]
    counts = {k: len(np.unique(numbers[:, k])) for k in varying[:4]}
    panels, titles = np.zeros(len(numbers), np.int64), [""]
    if len(varying) == 3 and counts[split := min(reversed(varying), key=counts.__getitem__)] <= _MAX_PANELS:
        varying.remove(split)
        values, panels = np.unique(numbers[:, split], return_inverse=True)
        titles = [f"{names[split]} = {value:g}" for value in values]
    if len(varying) not in (1, 2) or not np.isfinite(numbers).all():
        raise UsageError(
            "plot draws observations of one or two numbers, or of three if one has few values; for these, "
            "give layout=, a function from an observation to its (x, y)"
        )
    points, axes = np.zeros((len(numbers), 2)), []
    for axis, k in enumerate(reversed(varying)):  # as in a matrix, the first number is the row
        points[:, axis], ticks = _evenly(numbers[:, k]) or np.unique(numbers[:, k], return_inverse=True)[::-1]
        axes.append((names[k], ticks))
    return Layout(points, panels, titles, is_map=None, axes=axes)


def grid_layout(cells: Array, origins: Array, ends: Array, chances: Array) -> Layout | None:
    """For a maze that numbers its cells row by row: most moves add 1 or its width, and none wraps round."""
    moved = origins != ends
    origins, ends, chances = origins[moved], ends[moved], chances[moved]
    lengths, kinds = np.unique(abs(ends - origins), return_inverse=True)
    shares = np.bincount(kinds, chances) / max(chances.sum(), 1)
    if len(lengths) < 2 or lengths[0] != 1 or (cells < 0).any():
        return None
    width, vertical = lengths[1 + shares[1:].argmax()], shares[1:].max()
    sideways = kinds == 0
    if min(shares[0], vertical) < 0.15 or shares[0] + vertical < 0.75:
        return None
    if (origins[sideways] // width != ends[sideways] // width).any():
        return None
    return Layout(np.c_[cells % width, cells // width], is_map=True)


def given_layout(layout: Callable[[Any], Any], observations: Sequence[Any]) -> Layout:
    points = np.full((len(observations), 2), np.nan)
    for k, observation in enumerate(observations):
        if (point := layout(observation)) is not None:
            pair = np.array(point, dtype=object)
            if pair.shape != (2,) or not all(
                isinstance(n, Real | np.bool_) and np.isfinite(float(n)) for n in pair
            ):
                raise invalid("what layout returns", point, "two finite numbers (x, y), or None")
            points[k] = point
    if not (shown := ~np.isnan(points).any(axis=1)).any():
        raise UsageError("layout returned None for every observation, so there is nothing to plot")
    x, y = map(_evenly, points[shown].T)
    if x and y:
        points[shown] = np.c_[x[0], y[0]]
        return Layout(points, axes=[("", x[1]), ("", y[1])])
    distinct = np.unique(points[shown], axis=0)
    return Layout(points / np.median(KDTree(distinct).query(distinct, [2])[0]), is_grid=False)


def _evenly(values: Array) -> tuple[Array, Array] | None:
    """Each value's place on an evenly spaced axis with few gaps, and that axis, if there is one."""
    distinct = np.unique(values)
    step = np.diff(distinct).min() if len(distinct) > 1 else 1
    places = (values - distinct[0]) / step
    if places.max() > 3 * len(distinct) or not np.allclose(places, places.round(), atol=0.01):
        return None
    return places.round(), distinct[0] + step * np.arange(round(places.max()) + 1)


def _sierpinski(pegs: Array) -> Layout:
    """The largest disk picks a corner's triangle. Inside it, the other two pegs change corners."""
    corners, points = np.tile(np.arange(3), (len(pegs), 1)), np.zeros((len(pegs), 2))
    for disk in reversed(range(pegs.shape[1])):
        corner = corners[np.arange(len(pegs)), pegs[:, disk]]
        points += 2**disk * _PEG_CORNERS[corner]
        corners = (2 * corner[:, None] - corners) % 3
    return Layout(points, is_grid=False)


def _toy_text(board: Board, states: Array) -> Layout:
    tiles = np.array([list(line) for line in board.tiles])
    if board.kind == "TaxiEnv":
        row, column, passenger, goal = np.unravel_index(states, (5, 5, 5, 4))
        points = np.where((passenger == goal)[:, None], np.nan, np.c_[column, row])
        titles = [f"{at} to {to}" for to in "RGYB" for at in (*"RGYB", "in the taxi") if at != to]
        inner = np.argwhere(tiles[1:, 2:-1:2] == "|")
        return Layout(
            points,
            4 * goal + passenger - (passenger > goal),
            titles,
            is_map=True,
            arrows=(_DOWN, _UP, _RIGHT, _LEFT, _NONE, _NONE),
            notes={(x, y): name for name in "RGYB" for y, x in np.argwhere(tiles[1:, 1::2] == name)},
            walls=[[(x + 0.5, y - 0.5), (x + 0.5, y + 0.5)] for y, x in inner],
        )
    width, words = tiles.shape[1], {"H": "hole", "G": "goal", "C": "cliff"}
    arrows = (_LEFT, _DOWN, _RIGHT, _UP) if board.kind == "FrozenLakeEnv" else (_UP, _RIGHT, _DOWN, _LEFT)
    notes = {(x, y): word for tile, word in words.items() for y, x in np.argwhere(tiles == tile)}
    return Layout(np.c_[states % width, states // width], is_map=True, arrows=arrows, notes=notes)
