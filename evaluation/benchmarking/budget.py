"""A run's budget of env steps."""

import mmap
import os
import secrets
import threading
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from pargym.errors import UsageError

ALLOWANCE = 1.05  # a learner may finish the rollout that it is in

_COUNTER_BYTES = 8
_STEPS_A_CHECK = 4096  # of all the counters, which takes longer than a step


class OverBudgetError(UsageError):
    """A method went on stepping its envs past the task's budget."""


class UncountedLearningError(UsageError):
    """A policy learnt from scored episodes, and that could not be undone."""


@dataclass(frozen=True)
class Budget:
    """Counts the steps of all a run's envs, in whatever threads and processes they are.

    Each thread counts in a small file of its own in `folder`, so none waits for another, and a copy of an
    env, forked or pickled, goes on counting. The file's name begins with the `spender`: the call that made
    the env.
    """

    steps: int
    folder: Path
    spender: str = ""

    @property
    def limit(self) -> float:
        return self.steps * ALLOWANCE

    @property
    def spent(self) -> int:
        return self._by_spender().total()

    def spend(self, steps: int) -> None:
        """Count steps, and stop a learner that is plainly over. `check` has the last word."""
        key = self.folder, self.spender, os.getpid(), threading.get_ident()
        counter = _counters.get(key) or _counters.setdefault(key, self._new_counter())
        total = int.from_bytes(counter[:], "little") + steps
        counter[:] = total.to_bytes(_COUNTER_BYTES, "little")
        if total > self.limit or total % _STEPS_A_CHECK < steps:
            self.check()

    def check(self) -> None:
        if (spent := self._by_spender()).total() > self.limit:
            parts = ", ".join(f"{steps:,} in task.{spender}" for spender, steps in spent.most_common())
            raise OverBudgetError(
                f"the method's steps ({parts}) pass its budget of {self.steps:,} by more than "
                f"{ALLOWANCE - 1:.0%}. Stop when task.steps_taken reaches task.steps, and evaluate with "
                "task.record, which is free. Stable-Baselines3 stops only after a whole rollout, of "
                "n_steps in each env, unless learn gets callback=task.callback()"
            )

    def _by_spender(self) -> Counter[str]:
        spent = Counter[str]()
        for path in self.folder.iterdir():
            spent[path.stem] += int.from_bytes(path.read_bytes(), "little")
        return spent

    def close(self) -> None:
        for key in [key for key in _counters if key[0] == self.folder]:
            _counters.pop(key).close()

    def _new_counter(self) -> mmap.mmap:
        if not self.folder.is_dir():
            raise UsageError("a task's envs work only while its method runs, and on the same machine")
        with (self.folder / f"{self.spender}.{secrets.token_hex(8)}").open("w+b", buffering=0) as file:
            file.write(bytes(_COUNTER_BYTES))
            return mmap.mmap(file.fileno(), _COUNTER_BYTES)


_counters: dict[tuple[Path, str, int, int], mmap.mmap] = {}
