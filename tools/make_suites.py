"""Measure `random` and par on the tasks of the suites, and write the file that ships.

A suite never changes under its name, so a task that the file already holds is kept as it is.
"""

import json
import math
from dataclasses import asdict, replace
from statistics import fmean
from typing import Any

from pargym.agents.policy_lookup import resolve
from pargym.agents.training.validation import Validator
from pargym.envs.lookup import make_game
from pargym.evaluation.benchmarking.suites import SUITES_FILE, MeasuredTask, final_game, final_seeds
from pargym.evaluation.benchmarking.task import CURVE_EPISODES
from pargym.rollouts.episodes import play
from pargym.solvers import par_name

FIELD_5X5 = ["YYYGG", "YYGGG", "RRRGB", "RRRBB", "YRBBB"]


def task(
    name: str, skill: str, size: str, env: str, steps: int, episodes: int | str, **options: Any
) -> MeasuredTask:
    train, test = ({"split": "train"}, {"split": "test"}) if env == "BricRobo-v0" else ({}, {})
    game = make_game(env, options)
    known = name, skill, size, env, options | train, test, steps, episodes, game.chance_in_play
    return MeasuredTask(*known, str(par_name(game)), math.nan, math.nan, math.nan, {})


def tower(disks: int, steps: int) -> MeasuredTask:
    return task(f"tower-{disks}", "exploration", f"{disks} disks", "Hanoi-v0", steps, "all", disks=disks)


def scattered(disks: int, steps: int) -> MeasuredTask:
    options: Any = {"disks": disks, "pegs": 4, "start": "random"}
    episodes = "all" if disks <= 6 else 1000
    return task(
        f"scattered-{disks}", "long horizons", f"{disks} disks", "Hanoi-v0", steps, episodes, **options
    )


def blocks(count: int, steps: int, **options: Any) -> MeasuredTask:
    name, size = f"blocks-{count}", f"{count} block{'s' * (count > 1)}"
    if options:
        name, size = f"{name}-5x5", f"{size}, 5x5"
    episodes = 2000 if options else "all"
    return task(name, "generalisation", size, "BricRobo-v0", steps, episodes, blocks=count, **options)


def tiles(rows: int, cols: int, steps: int, episodes: int) -> MeasuredTask:
    size = f"{rows}x{cols}"
    return task(
        f"tiles-{size}", "planning under chance", size, "Slide2048-v0", steps, episodes, rows=rows, cols=cols
    )


def shark(radius: int, steps: int) -> MeasuredTask:
    name, size = f"shark-{radius}", f"radius {radius}"
    return task(name, "partial observation", size, "WaTor-v0", steps, 500, view_radius=radius)


STANDARD = [
    *(tower(3, 50_000), tower(4, 100_000), tower(5, 200_000), tower(6, 200_000)),
    *(scattered(4, 50_000), scattered(5, 100_000), scattered(6, 200_000), scattered(7, 200_000)),
    *(blocks(1, 200_000), blocks(2, 200_000), blocks(3, 200_000), blocks(4, 200_000, field=FIELD_5X5)),
    *(tiles(2, 2, 100_000, 2000), tiles(2, 3, 300_000, 2000), tiles(3, 3, 300_000, 1000)),
    tiles(4, 4, 300_000, 500),
    *(shark(2, 50_000), shark(7, 20_000), shark(11, 20_000), shark(15, 20_000)),
]
SUITES = {
    "quick-v0": ["tower-4", "scattered-6", "blocks-2", "tiles-2x3", "shark-7"],
    "standard-v0": [spec.name for spec in STANDARD],
}


def measured(spec: MeasuredTask) -> MeasuredTask:
    game, seeds = final_game(spec), final_seeds(spec)
    low, high = (play(game, resolve(name, game), seeds).returns for name in ("random", spec.par))
    gap = fmean(high) - fmean(low)
    error = 0.0 if spec.episodes == "all" else float(high.std(ddof=1)) / math.sqrt(len(seeds)) / gap
    validator = Validator(make_game(spec.env, spec.env_kwargs), CURVE_EPISODES)
    validator.play_baselines()
    means: Any = {"random_mean": fmean(low), "par_mean": fmean(high), "curve_means": validator.baselines}
    return replace(spec, standard_error=round(error, 4), **means)


def main() -> None:
    tasks = json.loads(SUITES_FILE.read_bytes())["tasks"] if SUITES_FILE.exists() else {}
    for spec in STANDARD:
        if spec.name not in tasks:
            tasks[spec.name] = {key: value for key, value in asdict(measured(spec)).items() if key != "name"}
            print(spec.name, tasks[spec.name], flush=True)
            SUITES_FILE.write_text(json.dumps({"suites": SUITES, "tasks": tasks}, indent=1) + "\n")


if __name__ == "__main__":
    main()
