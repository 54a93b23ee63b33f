"""Copy each game's best run, by its validation return, into the package: ship_agents.py RUNS TARGET."""

import json
import shutil
import sys
from pathlib import Path

from pargym.agents.storage.checkpoints import WEIGHTS
from pargym.agents.storage.runs import RECORD, Run, find_runs
from pargym.games import OUR_GAMES
from pargym.registry import GAMES


def ship(runs: Path, target: Path) -> None:
    checkpoints = {folder: best for folder in find_runs(runs) if (best := Run.read(folder).best)}
    winner = max(checkpoints, key=lambda folder: checkpoints[folder].validation_return or 0)
    env_id = Run.read(winner).env
    shutil.copyfile(checkpoints[winner].verified(winner) / WEIGHTS, target / f"{env_id}.npz")
    record = json.loads((winner / RECORD).read_text())
    del record["last"], record["best"]["path"], record["best"]["files"]
    (target / f"{env_id}.json").write_text(json.dumps(record, indent=2) + "\n")
    print(f"{env_id}: {winner}, validation return {checkpoints[winner].validation_return}")


if __name__ == "__main__":
    for name in OUR_GAMES:
        ship(Path(sys.argv[1], GAMES[name].short_name), Path(sys.argv[2]))
