"""Progress bars. They go to standard error, and only on a terminal. Elsewhere, some write lines instead."""

import math
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    SpinnerColumn,
    TaskID,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)

_display = Progress(
    SpinnerColumn("line"),  # a sign of life while a long piece of work leaves the bar as it is
    TextColumn("{task.description}", markup=False),
    BarColumn(bar_width=20),
    TaskProgressColumn(),
    TimeRemainingColumn(),
    TextColumn("{task.fields[note]}", markup=False),
    console=Console(stderr=True),
    transient=True,
    redirect_stdout=False,
)
_lock = threading.Lock()

_FIRST_LINE, _BETWEEN_LINES = 5.0, 15.0  # seconds


@dataclass
class Bar:
    _task: TaskID
    _description: str
    _line_due: float

    def advance(self, amount: float = 1) -> None:
        _display.advance(self._task, amount)
        self._log("")

    def update(self, completed: float | None = None, note: str = "") -> None:
        _display.update(self._task, completed=completed, note=note)
        self._log(note)

    def _log(self, note: str) -> None:
        if (now := time.monotonic()) >= self._line_due:
            self._line_due = now + _BETWEEN_LINES
            share = next(task.percentage for task in _display.tasks if task.id == self._task)
            print(f"{self._description}: {note or f'{share:.0f}%'}", file=sys.stderr, flush=True)


@contextmanager
def progress(
    description: str, total: float | None, *, shown: bool = True, logged: bool = False
) -> Iterator[Bar]:
    """A bar for the block's duration. Bars may nest, and be opened from any thread.

    With `logged`, long work also reports where there is no terminal, as in a log or a notebook.
    """
    has_lines = logged and shown and not _display.console.is_terminal
    with _lock:
        task = _display.add_task(description, total=total, note="", visible=shown)
        if shown and _display.console.is_terminal:
            _display.start()
    try:
        yield Bar(task, description, time.monotonic() + _FIRST_LINE if has_lines else math.inf)
    finally:
        with _lock:
            _display.remove_task(task)
            if not _display.tasks and _display.live.is_started:
                _display.stop()
