"""The sea in a window, beside its populations."""

from contextlib import closing
from functools import partial
from typing import NamedTuple

import numpy as np

from pargym.envs.drawing import Canvas, Point, Rect, Window
from pargym.envs.drawing.colours import ACCENT, BACKDROP, MUTED, PAPER
from pargym.envs.wator.sea import FISH, SHARK
from pargym.envs.wator.view import SeaPicture, draw_legend
from pargym.envs.wator.world import Stats
from pargym.types import Array
from pargym.viewer import widgets
from pargym.viewer.games.wator import draw_populations
from pargym.viewer.simulating.census import Census
from pargym.viewer.widgets import FAREWELL, FPS, LINE, QUIT_KEYS, ZOOM
from pargym.viewer.worker import Worker

_KEYS = {"space": "pause", "→": "step", "↑": "faster", "↓": "slower", "Q": "quit"}
_TICKS_A_SECOND = 10
_TICKS_SHOWN = 300
_MAX_CELLS_A_FRAME = 2**18  # however high the speed, so that closing never waits long

_SEA_CARD = Rect(8, LINE + 8, 560, 594)
_CHART_CARD = Rect(_SEA_CARD.right + 8, _SEA_CARD.top, 340, _SEA_CARD.h)
_SIZE = Point(_CHART_CARD.right + 8, _CHART_CARD.bottom + 8 + LINE)


class _Moment(NamedTuple):
    tick: int
    kinds: Array
    counts: list[Stats]


def show(census: Census, ticks: int | None) -> None:
    """Run the sea for `ticks`, or until the window closes."""
    stride = max(1, _MAX_CELLS_A_FRAME // (census.world.width * census.world.height))
    speed, due, still, paused, touched = 1.0, 0.0, 0.0, False, False
    with closing(Worker()) as worker, closing(Window("Wa-Tor", ZOOM)) as window:
        moment = _advance(census, 0)
        coming = worker.submit(lambda: moment)
        while not window.dismissed and (touched or still < FAREWELL):
            ended = moment.tick == ticks
            status = widgets.end_label(touched, still) if ended else widgets.pace_label(paused, speed)
            _draw(window.canvas(_SIZE), moment, status)
            elapsed = window.present(FPS)
            still += elapsed * ended
            due = min(due + elapsed * speed * _TICKS_A_SECOND * (not paused), stride)
            if coming.done():
                moment = coming.result()
                count = int(due) if ticks is None else min(int(due), ticks - moment.tick)
                if count:
                    coming, due = worker.submit(partial(_advance, census, count)), due - count
            for key in window.inputs():
                touched = True
                if key in QUIT_KEYS:
                    window.dismissed = True
                elif key == "space":
                    paused, due = not paused, 0
                elif key == "right":
                    paused, due = True, due * paused + 1
                elif key in ("up", "down"):
                    speed = widgets.speed_after(key, speed)
        window.close()
        coming.result()  # the census is the caller's again


def _advance(census: Census, ticks: int) -> _Moment:
    for _ in range(ticks):
        census.tick()
    return _Moment(census.ticks, census.world.kinds(), census.counts[-_TICKS_SHOWN - 1 :])


def _draw(canvas: Canvas, moment: _Moment, status: str) -> None:
    height, width = moment.kinds.shape
    widgets.draw_status(canvas, _SIZE.x, f"Wa-Tor · {width:,} by {height:,} · tick {moment.tick:,}", status)
    widgets.draw_keys(canvas.at((0, _SIZE.y - LINE)), _SIZE.x, _KEYS)
    for card in (_SEA_CARD, _CHART_CARD):
        canvas.box(card, PAPER, 10)

    water = Rect(_SEA_CARD.topleft, (_SEA_CARD.w, _SEA_CARD.w)).inflate(-32, -32)
    SeaPicture(width, height, water).draw(canvas, moment.kinds)
    legend = Rect(water.left, water.bottom + 12, water.w, 24)
    draw_legend(canvas, legend, {FISH: "fish wander and breed", SHARK: "sharks eat fish, or starve"})

    room = _CHART_CARD.inflate(-32, -32)
    info_values = [stats._asdict() for stats in moment.counts]
    draw_populations(canvas, Rect(room.topleft, (room.w, 250)), info_values, _TICKS_SHOWN)
    plane = Rect(room.left, room.top + 274, room.w, room.h - 290)
    canvas.box(plane, BACKDROP, 4)
    shares = np.transpose(moment.counts) / np.maximum(np.max(moment.counts, axis=0), 1)[:, None]
    widgets.draw_path(canvas, plane, shares[0], shares[1], ACCENT)
    canvas.text("↑ sharks", plane.move(0, -2).topleft, 13, MUTED, anchor="bottomleft")
    canvas.text("fish →", plane.move(0, 2).bottomright, 13, MUTED, anchor="topright")
