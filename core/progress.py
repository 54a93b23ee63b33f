"""Progress bars. They go to standard error, and only on a terminal."""

import threading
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


@dataclass(frozen=True)
class Bar:
    _task: TaskID

    def advance(self, amount: float = 1) -> None:
        _display.advance(self._task, amount)

    def update(self, completed: float | None = None, note: str = "") -> None:
        _display.update(self._task, completed=completed, note=note)


@contextmanager
def progress(description: str, total: float | None, *, shown: bool = True) -> Iterator[Bar]:
    """A bar for the block's duration. Bars may nest, and be opened from any thread."""
    with _lock:
        task = _display.add_task(description, total=total, note="", visible=shown)
        if shown and _display.console.is_terminal:
            _display.start()
    try:
        yield Bar(task)
    finally:
        with _lock:
            _display.remove_task(task)
            if not _display.tasks and _display.live.is_started:
                _display.stop()
