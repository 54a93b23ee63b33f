"""Measure `random` and par on the tasks of the newest suites, and add them to the file that ships.

A suite never changes under its name, so a task that the file already holds is kept as it is.
"""

import json
from dataclasses import asdict
from typing import Any

from pargym import TaskSpec
from pargym.evaluation.benchmarking.suites import SUITES_FILE
from pargym.evaluation.benchmarking.task_spec import prepare

QUICK = ["explore-4", "horizon-5", "layouts-2", "chance-2x3", "memory-4", "view-7"]


Rung = tuple[str, str, dict[str, Any]]  # a task's name, its size in words, and the arguments of its TaskSpec


def ladder(prefix: str, skill: str, env: str, size: str, options: Any, rungs: Any, **more: Any) -> list[Rung]:
    """`rungs` has each size's thousands of steps, and its episodes."""
    return [
        (
            f"{prefix}-{rung}",
            size.format(rung).replace("1 blocks", "1 block"),
            {
                "env": env,
                "skill": skill,
                "env_kwargs": options(rung),
                "steps": 1000 * steps,
                "episodes": episodes,
            }
            | more,
        )
        for rung, (steps, episodes) in rungs.items()
    ]


STANDARD = [
    *ladder(
        *("explore", "exploration", "Hanoi-v0", "{} disks"),
        lambda disks: {"disks": disks},
        {3: (20, "all"), 4: (40, "all"), 5: (60, "all"), 6: (60, "all")},
    ),
    *ladder(
        *("horizon", "long horizons", "Hanoi-v0", "{} disks"),
        lambda disks: {"disks": disks, "pegs": 4, "start": "random"},
        {3: (20, "all"), 4: (40, "all"), 5: (80, "all"), 6: (80, 250)},
    ),
    *ladder(
        *("layouts", "generalisation", "BricRobo-v0", "{} blocks"),
        lambda blocks: {"blocks": blocks, "split": "train"},
        {1: (100, "all"), 2: (80, 1000), 3: (80, 1000), 4: (60, 1000)},
        test_kwargs={"split": "test"},
    ),
    *ladder(
        *("chance", "planning under chance", "Slide2048-v0", "{}"),
        lambda board: {"rows": int(board[0]), "cols": int(board[2])},
        {"2x2": (40, 2000), "2x3": (80, 1000), "2x4": (60, 500), "3x3": (60, 500)},
    ),
    *ladder(
        *("memory", "memory", "Hanoi-v0", "glimpse {}"),
        lambda glimpse: {"disks": 3, "pegs": 4, "start": "random", "max_steps": 40, "glimpse": glimpse},
        {2: (50, "all"), 3: (80, "all"), 4: (80, "all"), 8: (50, "all")},
    ),
    *ladder(
        *("view", "distraction", "WaTor-v0", "radius {}"),
        lambda radius: {"view_radius": radius},
        {2: (20, 200), 5: (10, 200), 7: (10, 200), 15: (10, 200)},
    ),
]


def main() -> None:
    stored = json.loads(SUITES_FILE.read_bytes())
    stored["suites"] |= {"quick-v1": QUICK, "standard-v1": [name for name, _, _ in STANDARD]}
    for name, size, arguments in STANDARD:
        if name not in stored["tasks"]:
            by_efficiency = arguments["env"] in ("Hanoi-v0", "BricRobo-v0")
            task = asdict(prepare(TaskSpec(name, **arguments), by_efficiency=by_efficiency).spec)
            del task["name"]
            stored["tasks"][name] = task | {"size": size}
            print(name, task, flush=True)
            SUITES_FILE.write_text(json.dumps(stored, indent=1) + "\n")


if __name__ == "__main__":
    main()
