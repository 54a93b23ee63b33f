"""Print 2048's ladder as a Markdown table, and draw it.

Usage: ladder_2048.py NTUPLE_RUN CHART.png
"""

import sys
import time
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from pargym.agents.policy_lookup import resolve
from pargym.envs.lookup import make_game
from pargym.evaluation.statistics import Interval, ReturnSample, mean_interval
from pargym.randomness.seeds import DEFAULT_SEED
from pargym.randomness.streams import consecutive_seeds
from pargym.rollouts.batch_rollout import BatchRollout

TILES = (2048, 4096, 8192, 16384, 32768)
IN_THE_TABLE_OF_PARS = ("random", "root-focused", "expectimax")


class Rung(NamedTuple):
    name: str
    games: int
    mean: float
    interval: Interval
    reached: list[float]
    microseconds: float


def climb(name: str, policy: str, games: int) -> Rung:
    """The episodes that `compare` plays, with the last tiles and the time that it does not keep."""
    game = make_game("Slide2048-v0")
    rollout = BatchRollout(game, resolve(policy, game), consecutive_seeds(DEFAULT_SEED, games))
    rollout.advance()  # compiles
    start = time.process_time()
    while len(rollout.live):
        rollout.advance()
    thinking = time.process_time() - start
    info = rollout.batch.infos(rollout.outputs)
    interval = mean_interval(ReturnSample(info["score"].astype(float), game.return_bounds()))
    assert interval is not None
    reached = [float(np.mean(info["max_tile"] >= tile)) for tile in TILES]
    microseconds = 1e6 * thinking / rollout.batch.slots["steps"].sum()
    return Rung(name, games, float(info["score"].mean()), interval, reached, microseconds)


def row(rung: Rung) -> str:
    low, high = rung.interval
    cells = [f"`{rung.name}`", f"{rung.games:,}", f"{rung.mean:,.0f}", f"{low:,.0f} to {high:,.0f}"]
    if rung.name in IN_THE_TABLE_OF_PARS:
        cells[2:] = "see [pars](pars.md)", ""
    cells += [f"{share:.0%}" if share > 0.005 else "<1%" if share else "" for share in rung.reached]
    return f"| {' | '.join(cells)} | {float(f'{rung.microseconds:.2g}'):,g} |"


def chart(rungs: list[Rung], path: str) -> None:
    figure = Figure(figsize=(6.5, 4.6), layout="constrained")
    axes = figure.subplots()
    errors = np.abs([np.subtract(rung.interval, rung.mean) for rung in rungs]).T
    colours = [
        "#0072B2" if rung.name.startswith(("ntuple", "pretrained", "learned")) else "#999999"
        for rung in rungs
    ]
    axes.barh([rung.name for rung in rungs], [rung.mean for rung in rungs], xerr=errors, color=colours)
    axes.grid(axis="x", alpha=0.3)
    axes.set_axisbelow(True)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set(title="4x4 2048: solvers in grey, learners in blue", xlabel="mean score, with its 95% interval")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=130)


def main(run: str, chart_path: str) -> None:
    policies = {
        "random": 1000,
        "root-focused": 1000,
        "pretrained": 1000,
        "expectimax,depth=1": 1000,
        "expectimax": 100,
        "expectimax,depth=3": 30,
        "learned,depth=0": 1000,
        "learned": 300,
        "learned,depth=2": 30,
        "learned,depth=3": 30,
        "ntuple": 1000,
        "ntuple,depth=1": 100,
    }
    print(f"| Policy | Games | Mean | 95% interval | {' | '.join(f'{t:,}' for t in TILES)} | µs a move |")
    print(f"|---|--:|--:|---|{'--:|' * (len(TILES) + 1)}")
    rungs = []
    for name, games in policies.items():
        rungs.append(climb(name, name.replace("ntuple", run), games))
        print(row(rungs[-1]), flush=True)
    chart(rungs, chart_path)


if __name__ == "__main__":
    main(*sys.argv[1:])
