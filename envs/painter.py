"""Drawing a game's `Picture` for a batch of compact observations, and reading one back."""

from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces

from pargym.compiling.decorators import kernel
from pargym.envs.copying import copy_run
from pargym.envs.picture import SIDE, Picture
from pargym.errors import UsageError
from pargym.jobs.threads import share
from pargym.types import Array, unsigned

Stamp = tuple[Array, Array]  # the flat places at which a value's marks change the background, and to what


class Painter:
    """A checked picture, as tables. Each value of each entry is a column, as in the one-hot form."""

    def __init__(self, picture: Picture, levels: Array, form: str) -> None:
        self.shape = picture._background.shape
        self.dtype: Any = np.uint8 if form == "pixels" else np.float32
        self._highest = 255 if form == "pixels" else 1
        if len(self.shape) != 3 or (form == "pixels" and self.shape != (SIDE, SIDE, 3)):
            wanted = f"({SIDE}, {SIDE}, 3)" if form == "pixels" else "(planes, rows, cols)"
            raise UsageError(f"a picture for {form!r} has the shape {wanted}, got {self.shape}")
        self._background = self._in_range(picture._background.ravel())
        self.nbytes = self._background.nbytes
        stamps = self._stamps(picture, levels)
        _require_distinct(stamps, len(self._background))
        self._columns = np.concatenate([[0], np.cumsum(levels)])
        self._runs = _runs([stamp for entry in stamps for stamp in entry])

        # An entry whose stamps are single dots is drawn with no branch, which makes a grid twice as fast.
        sizes = np.array([max(len(places) for places, _ in entry) for entry in stamps])
        self._dotted, self._wide = np.flatnonzero(sizes == 1), np.flatnonzero(sizes > 1)
        self._dots = np.zeros(levels.sum(), np.uint32), np.zeros(levels.sum(), self.dtype)
        for entry in self._dotted:
            own = next(places for places, _ in stamps[entry] if len(places))
            for column, stamp in enumerate(stamps[entry], self._columns[entry]):
                dot = stamp if len(stamp[0]) else (own, self._background[own])
                self._dots[0][column], self._dots[1][column] = dot[0][0], dot[1][0]

    def space(self) -> spaces.Box:
        return spaces.Box(0, self._highest, self.shape, self.dtype)

    def draw(self, compact: Array, threads: int = 1) -> Array:
        """The pictures of a checked batch of compact observations."""
        flat = np.empty((len(compact), len(self._background)), self.dtype)
        tables = self._background, self._columns, self._dotted, *self._dots, self._wide, *self._runs
        share(partial(_draw, *tables, compact, flat), len(compact), threads)
        return flat.reshape(-1, *self.shape)

    def read(self, pictures: Array) -> Array | None:
        """The compact observations that a batch of pictures shows, or None if one shows none exactly."""
        with np.errstate(invalid="ignore"):
            flat = np.require(pictures.reshape(-1, len(self._background)), self.dtype, ["C", "W"])
        compact = np.zeros((len(flat), len(self._columns) - 1), np.int64)
        _read(self._columns, *self._runs, flat, compact)
        seen = pictures if self.dtype == np.uint8 else flat.reshape(pictures.shape)  # a grid may be rounded
        return compact if np.array_equal(self.draw(compact), seen) else None

    def _stamps(self, picture: Picture, levels: Array) -> list[list[Stamp]]:
        stamps = [[(np.empty(0, np.int64), self._background[:0])] * level for level in levels.tolist()]
        for (entry, value), marks in picture._marks.items():
            if not (0 <= entry < len(levels) and 0 <= value < levels[entry]):
                raise UsageError(f"a picture marks value {value} of entry {entry}, which no observation has")
            places, content = (np.concatenate(part)[::-1] for part in zip(*marks, strict=True))
            places, latest = np.unique(places, return_index=True)
            content = self._in_range(content[latest])
            changed = content != self._background[places]
            stamps[entry][value] = places[changed], content[changed]
        return stamps

    def _in_range(self, numbers: Array) -> Array:
        if not ((numbers >= 0) & (numbers <= self._highest)).all():
            raise UsageError(f"this picture's numbers must be from 0 to {self._highest}")
        return numbers.astype(self.dtype)


def _require_distinct(stamps: list[list[Stamp]], size: int) -> None:
    owners = np.full(size, -1)
    for entry, values in enumerate(stamps):
        looks: dict[tuple[bytes, bytes], int] = {}
        for value, (places, content) in enumerate(values):
            if (twin := looks.setdefault((places.tobytes(), content.tobytes()), value)) != value:
                raise UsageError(f"values {twin} and {value} of entry {entry} look alike; mark them apart")
        used = np.concatenate([places for places, _ in values])
        if (other := owners[used].max(initial=-1)) >= 0:
            raise UsageError(f"the marks of entries {other} and {entry} overlap; give each a part to itself")
        owners[used] = entry


def _runs(stamps: list[Stamp]) -> tuple[Array, Array, Array, Array]:
    """The stamps as runs of neighbouring places.

    Returns each column's first run, each run's first place, where each run's content begins, and that
    content. The first and the third have one more item, for the end.
    """
    places, content = map(np.concatenate, zip(*stamps, strict=True))
    edges = np.cumsum([0, *(len(each) for each, _ in stamps)])
    begins = np.union1d(edges, np.flatnonzero(np.diff(places) != 1) + 1)
    return np.searchsorted(begins, edges), places[begins[:-1]], begins, content


@kernel(allocates=False)
def _draw(
    background: Array,
    columns: Array,
    dotted: Array,
    dot_places: Array,
    dot_content: Array,
    wide: Array,
    first_run: Array,
    places: Array,
    begins: Array,
    content: Array,
    compact: Array,
    pictures: Array,
    start: int,
    stop: int,
) -> None:
    for i in range(unsigned(start), unsigned(stop)):
        picture, values = pictures[i], compact[i]
        copy_run(picture, 0, background, 0, len(background))
        for k in range(len(dotted)):
            entry = unsigned(dotted[k])
            dot = unsigned(columns[entry] + values[entry])
            picture[dot_places[dot]] = dot_content[dot]
        for k in range(len(wide)):
            column = columns[wide[k]] + values[wide[k]]
            for run in range(first_run[column], first_run[column + 1]):
                copy_run(picture, places[run], content, begins[run], begins[run + 1] - begins[run])


@kernel(allocates=False)
def _read(
    columns: Array,
    first_run: Array,
    places: Array,
    begins: Array,
    content: Array,
    flat: Array,
    compact: Array,
) -> None:
    """Each entry has the largest of its stamps that is there: any other is a part of that one."""
    for i in range(len(flat)):
        for entry in range(len(columns) - 1):
            largest = -1
            for column in range(columns[entry], columns[entry + 1]):
                run, end, there = first_run[column], first_run[column + 1], True
                size = begins[end] - begins[run]
                while there and run < end:
                    for k in range(begins[run + 1] - begins[run]):
                        there &= flat[i, places[run] + k] == content[begins[run] + k]
                    run += 1
                if there and size > largest:
                    largest, compact[i, entry] = size, column - columns[entry]
