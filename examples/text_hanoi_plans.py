"""Grade whole plans for Hanoi from 3 to 10 disks, and plot the step of the first mistake against the size.

    python text_hanoi_plans.py my_module:ask

That names a function from messages to a reply, as in the other two text examples. With no argument, a
stand-in plays. It is no language model: it writes the best plan, and slips once in a hundred moves.
"""

import argparse
import json
import pkgutil
import random
import re
from pathlib import Path

from matplotlib.figure import Figure

import pargym


def best_plan(disks: int, source: str = "A", spare: str = "B", target: str = "C") -> list[str]:
    if disks == 0:
        return []
    return [
        *best_plan(disks - 1, source, target, spare),
        source + target,
        *best_plan(disks - 1, spare, source, target),
    ]


def stand_in(messages: list[dict[str, str]], slips: random.Random = random.Random(0)) -> str:  # noqa: B008
    disks = len(re.findall(r"\d+", messages[-1]["content"]))
    return "Plan: " + ", ".join(move[::-1] if slips.random() < 0.01 else move for move in best_plan(disks))


def first_mistakes(trace: Path, shortest: int) -> list[int | None]:
    """For each of the model's episodes, the number of its first move that was not a best one, if any."""
    episodes: dict[int, list[float]] = {}
    for move in map(json.loads, trace.read_text(encoding="utf-8").splitlines()):
        if move["policy"] == "model":
            episodes.setdefault(move["seed"], []).append(move["regret"])
    found = []
    for regrets in episodes.values():
        stopped_early = len(regrets) + 1 if len(regrets) < shortest else None
        found.append(next((number for number, regret in enumerate(regrets, 1) if regret), stopped_early))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ask", nargs="?", help="module:function")
    parser.add_argument("--episodes", type=int, default=10, help="plans for each size")
    parser.add_argument("--most-disks", type=int, default=10)
    args = parser.parse_args()
    if args.ask:
        policy = pargym.TextPolicy(
            pkgutil.resolve_name(args.ask), plan=True, cache="replies.db", model=args.ask
        )
    else:
        policy = pargym.TextPolicy(stand_in, plan=True)

    figure = Figure(figsize=(6, 3.8), layout="constrained")
    axes, sizes = figure.subplots(), range(3, args.most_disks + 1)
    axes.plot(sizes, [2**disks - 1 for disks in sizes], color="grey", label="length of the best plan")
    for disks in sizes:
        trace = Path(f"plans-{disks}.jsonl")
        lineup = {"model": policy, "optimal": "optimal"}
        pargym.compare("Hanoi-v0", lineup, episodes=args.episodes, env_kwargs={"disks": disks}, trace=trace)
        firsts = first_mistakes(trace, 2**disks - 1)
        wrong, perfect = [first for first in firsts if first], f"{firsts.count(None)}/{len(firsts)}"
        print(f"{disks} disks: {perfect} plans perfect; first mistakes at {sorted(wrong)}")
        label = "first mistake of a plan" if disks == sizes[0] else None
        axes.scatter([disks] * len(wrong), wrong, color="tab:red", alpha=0.6, label=label)
        axes.annotate(perfect, (disks, 1.3 * 2**disks), ha="center", fontsize=8)
    axes.set(xlabel="disks", ylabel="move", yscale="log", ylim=(0.8, 2.5 * 2 ** sizes[-1]), xticks=sizes)
    axes.set_title(
        f"{args.ask or 'A stand-in that slips 1% of the time'}: perfect plans, and first mistakes",
        fontsize=10,
    )
    axes.legend(loc="upper left")
    figure.savefig("first-mistakes.png", dpi=110)


if __name__ == "__main__":
    main()
