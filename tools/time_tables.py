"""Time `tabulate` on default BricRobo, and measure its memory. It needs Linux or macOS."""

import resource
import sys
import time
from collections.abc import Callable
from typing import Any

import pargym


def timed(label: str, work: Callable[[], Any]) -> Any:
    started = time.process_time()
    result = work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    print(f"{label:24}{time.process_time() - started:6.1f} s, with at most {peak:.2f} GB so far", flush=True)
    return result


def main() -> None:
    small = pargym.tabulate("BricRobo-v0", env_kwargs={"blocks": 1})  # compiles
    small.optimal_q(0.99), small.evaluate("optimal")
    table = timed("tabulate", lambda: pargym.tabulate("BricRobo-v0"))
    timed("optimal_q(0.99)", lambda: table.optimal_q(0.99))
    timed('evaluate("pretrained")', lambda: table.evaluate("pretrained"))
    print(table)


if __name__ == "__main__":
    main()
