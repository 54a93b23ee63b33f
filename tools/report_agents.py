"""Print a table of docs/agents.md and draw its curves: report_agents.py RUNS PICTURE."""

import math
import sys
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from pargym import Comparison, compare
from pargym.agents.storage.runs import Run, find_runs
from pargym.agents.training.curve_plot import draw_baselines, draw_curve
from pargym.agents.training.points import read_curve
from pargym.agents.training.session import brief
from pargym.solvers import par_name

# Each folder of runs: its title, the options it is measured with, and any other solver to measure.
GROUPS: dict[str, tuple[str, dict[str, Any], list[str]]] = {
    "hanoi": ("Hanoi, 4 disks", {}, []),
    "hanoi-5": ("Hanoi, 5 disks", {}, []),
    "hanoi-6": ("Hanoi, 6 disks", {}, []),
    "hanoi-7": ("Hanoi, 7 disks", {}, []),
    "bricrobo": ("BricRobo", {"split": "test"}, ["maze"]),
    "wator": ("Wa-Tor", {}, []),
    "slide2048": ("2048", {}, []),
}
EPISODES = 1000
SEED = 1_001_000_000  # past `compare`'s usual episodes, on which trials of the presets were scored
HEADER = ("Game", "Steps", "CPU time", "Each seed", "Mean (95% interval)", "Score")


def measure(folder: Path, options: dict[str, Any], others: list[str]) -> Comparison:
    game = Run.read(find_runs(folder)[0]).game.replace(**options)
    solvers = {name: name for name in ("random", *others, par_name(game)) if name}
    episodes: dict[str, Any] = (
        {"episodes": EPISODES, "seed": SEED} if game.chance_in_play else {"episodes": "all"}
    )
    return compare(game, {"agent": folder, **solvers}, **episodes)


def table_row(title: str, runs: list[Run], result: Comparison) -> tuple[str, ...]:
    agent = result["agent"]
    interval = " ({} to {})".format(*map(brief, agent.interval)) if agent.interval else ""
    return (
        title,
        f"{runs[0].steps / 1e6:.1f}M",
        f"{max(run.cpu_seconds for run in runs):.0f} s",
        "; ".join(map(brief, agent.returns.mean(axis=1))),
        brief(agent.mean) + interval,
        f"{agent.score:.2f}",
    )


def draw(axes: Any, title: str, folder: Path, result: Comparison) -> None:
    for run_folder in find_runs(folder):
        run = Run.read(run_folder)
        style = {"label": f"seed {run.seed}", "marker": "o", "markersize": 3, "linewidth": 1.2}
        draw_curve(axes, read_curve(run_folder, run), "mean", **style)
    draw_baselines(axes, {"par": result[str(result.par)].mean, "random": result["random"].mean})
    axes.set_title(title)


def report(root: Path, picture: Path) -> None:
    groups = {name: group for name, group in GROUPS.items() if (root / name).is_dir()}
    lines = math.ceil(len(groups) / 3)
    figure = Figure(figsize=(11, 3 * lines), layout="constrained")
    rows = [HEADER, ("---",) * len(HEADER)]
    for place, (name, (title, options, others)) in enumerate(groups.items(), 1):
        axes = figure.add_subplot(lines, 3, place)
        result = measure(root / name, options, others)
        print(result, end="\n\n")
        rows.append(table_row(title, list(map(Run.read, find_runs(root / name))), result))
        draw(axes, title, root / name, result)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)
    figure.savefig(picture, dpi=100)
    print("\n".join(f"| {' | '.join(row)} |" for row in rows))


if __name__ == "__main__":
    report(Path(sys.argv[1]), Path(sys.argv[2]))
