"""Timing cases in alternating rounds, so that a machine's drift falls on all alike."""

import json
import platform
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.metadata import version
from statistics import median
from typing import Any

from pargym.files import PathLike, atomic
from pargym.jobs.threads import usable_cores
from pargym.progress import progress

FORMAT = 1

# Works for about this many seconds, and returns how much it did in each.
Meter = Callable[[float], float]


@dataclass(frozen=True)
class Case:
    name: str
    meter: Meter
    against: str | None = None  # the case whose rate, in the same round, is the unit
    unit: str = "steps"


def meter(call: Callable[[], object], amount: int) -> Meter:
    """For a call that does `amount` of work."""

    def measure(seconds: float) -> float:
        calls, start = 0, time.perf_counter()
        while not calls or time.perf_counter() - start < seconds:
            call()
            calls += 1
        return calls * amount / (time.perf_counter() - start)

    return measure


def time_cases(cases: Iterable[Case], rounds: int, seconds: float) -> dict[str, Any]:
    """A report that JSON can hold. A first round, which compiles and warms up, does not count."""
    cases = list(cases)
    rates: dict[str, list[float]] = {case.name: [] for case in cases}
    with progress("Timing", (rounds + 1) * len(cases)) as bar:
        for round_ in range(rounds + 1):
            for case in cases if round_ % 2 else reversed(cases):
                case.meter(seconds / 10)  # refills the processor's cache
                rate = case.meter(seconds)
                rates[case.name] += [rate] if round_ else []
                bar.advance()

    def result(case: Case) -> dict[str, Any]:
        own = rates[case.name]
        ratios = case.against and _spread([a / b for a, b in zip(own, rates[case.against], strict=True)])
        return {
            "name": case.name,
            "unit": case.unit,
            "rate": _spread(own),
            "against": case.against,
            "ratio": ratios,
        }

    return {
        "format": FORMAT,
        "machine": {
            "system": platform.platform(),
            "cores": usable_cores(),
            "python": platform.python_version(),
        },
        "versions": {name: version(name) for name in ("pargym", "gymnasium", "numpy", "numba")},
        "rounds": rounds,
        "seconds": seconds,
        "results": list(map(result, cases)),
    }


def _spread(values: list[float]) -> dict[str, float]:
    return {"median": median(values), "min": min(values), "max": max(values)}


def as_text(report: dict[str, Any]) -> str:
    """Each unit heads the cases that are measured against it."""
    lines = [f"{'':44}{'a second':>19}{'ratio':>7}  range over {report['rounds']} rounds"]
    for unit in (result for result in report["results"] if result["against"] is None):
        lines.append("")
        for result in (unit, *(r for r in report["results"] if r["against"] == unit["name"])):
            ratio = result["ratio"]
            name = f"  {result['name']}" if ratio else result["name"]
            rate = float(f"{result['rate']['median']:.3g}")
            line = f"{name:42}{rate:12,.0f} {result['unit']:8}"
            lines.append(line + ("{median:7.2f}  {min:.2f} to {max:.2f}".format(**ratio) if ratio else ""))
    return "\n".join(line.rstrip() for line in lines)


def save(report: dict[str, Any], path: PathLike) -> None:
    with atomic(path) as partial:
        partial.write_text(json.dumps(report, indent=1) + "\n", encoding="utf-8")
