"""The populations over time, and in the phase plane."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from pargym.envs.wator.view import INKS
from pargym.files import atomic
from pargym.viewer.simulating.census import Census


def save_plot(census: Census, path: Path) -> None:
    fish, sharks, _ = np.transpose(census.counts)
    figure = Figure(figsize=(11, 4), layout="constrained")
    figure.suptitle(f"Wa-Tor, {census.world.width:,} by {census.world.height:,}")
    time, phase = figure.subplots(1, 2, width_ratios=(7, 4))

    for name, series, style in (("fish", fish, "-"), ("sharks", sharks, "--")):
        time.plot(series, style, color=np.divide(INKS[name], 255), linewidth=1.3, label=name)
    time.set(xlabel="tick", ylabel="population", ylim=(0, None))
    time.margins(x=0)
    time.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False)

    phase.plot(fish, sharks, color="0.3", linewidth=0.7)
    phase.plot(fish[0], sharks[0], "o", label="start")
    phase.plot(fish[-1], sharks[-1], "s", label="end")
    phase.set(xlabel="fish", ylabel="sharks")
    phase.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False)

    for axes in (time, phase):
        axes.spines[["top", "right"]].set_visible(False)
    with atomic(path) as partial:
        figure.savefig(partial, dpi=120)
