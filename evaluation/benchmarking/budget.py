"""A run's budget of env steps."""

import mmap
import os
import secrets
import threading
from dataclasses import dataclass
from pathlib import Path

from pargym.errors import UsageError

ALLOWANCE = 1.05  # a learner may finish the rollout that it is in

_COUNTER_BYTES = 8


class OverBudgetError(UsageError):
    """A method went on stepping its envs past the task's budget."""


@dataclass(frozen=True)
class Budget:
    """Counts the steps of all a run's envs, in whatever threads and processes they are.

    Each thread counts in a small file of its own in `folder`, so none waits for another, and a copy of an
    env, forked or pickled, goes on counting.
    """

    steps: int
    folder: Path

    @property
    def spent(self) -> int:
        return sum(int.from_bytes(path.read_bytes(), "little") for path in self.folder.iterdir())

    def spend(self, steps: int) -> None:
        """Count steps, and stop a learner that is plainly over. `check` has the last word."""
        key = self.folder, os.getpid(), threading.get_ident()
        counter = _counters.get(key) or _counters.setdefault(key, self._new_counter())
        total = int.from_bytes(counter[:], "little") + steps
        counter[:] = total.to_bytes(_COUNTER_BYTES, "little")
        if total > self.steps * ALLOWANCE:
            self.check()

    def check(self) -> None:
        if (spent := self.spent) > self.steps * ALLOWANCE:
            raise OverBudgetError(
                f"the method took {spent:,} steps, which passes its budget of {self.steps:,} by more than "
                f"{ALLOWANCE - 1:.0%}; stop at task.steps, counting the steps of all envs"
            )

    def close(self) -> None:
        for key in [key for key in _counters if key[0] == self.folder]:
            _counters.pop(key).close()

    def _new_counter(self) -> mmap.mmap:
        if not self.folder.is_dir():
            raise UsageError("a task's envs work only while its method runs, and on the same machine")
        with (self.folder / secrets.token_hex(8)).open("w+b", buffering=0) as file:
            file.write(bytes(_COUNTER_BYTES))
            return mmap.mmap(file.fileno(), _COUNTER_BYTES)


_counters: dict[tuple[Path, int, int], mmap.mmap] = {}
