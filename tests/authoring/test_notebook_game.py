"""A game that no other process can import, as in a notebook."""

import copy
import json
import re
import subprocess
import sys

import gymnasium as gym
import pytest
from corridor import Corridor
from doc_examples import read

IN_OTHER_PROCESSES = """
import multiprocessing
from functools import partial
import gymnasium as gym, pargym
from pargym.authoring import check_game
from stable_baselines3.common.vec_env import SubprocVecEnv

class Mine(Puzzle8):
    @functools.cached_property
    def action_names(self):
        return "n", "e", "s", "w"

pargym.register("Mine-v0", Mine, solvers=[Optimal], view=View)
start = gym.make("Mine-v0").reset(seed=3)[0].tolist()
for method in multiprocessing.get_all_start_methods():
    envs = gym.make_vec("Mine-v0", 1, "async", {"context": method})
    assert envs.reset(seed=3)[0].tolist() == [start]
    assert envs.get_attr("spec")[0].kwargs["game"] == "Mine-v0"
    envs.close()
    envs = SubprocVecEnv([partial(gym.make, gym.spec("Mine-v0"))], method)
    envs.seed(3)
    assert envs.reset().tolist() == [start]
    envs.close()
here, there = (pargym.compare("Mine-v0", episodes=4, jobs=jobs)["optimal"].returns for jobs in (1, 2))
assert here.tolist() == there.tolist()
check_game("Mine-v0")
"""


@pytest.mark.slow
def test_it_goes_to_other_processes_under_every_start_method():
    files = (
        read(f"examples/puzzle8/pargym_puzzle8/{name}.py") for name in ("rules", "game", "solver", "view")
    )
    cells = re.sub(r"from pargym_puzzle8.*|\brules\.(?=\w)", "", "\n".join(files))
    subprocess.run([sys.executable, "-c", f"import functools\n{cells}{IN_OTHER_PROCESSES}"], check=True)


def test_its_spec_is_still_plain_json(register):
    register("Corridor-v0", type("Corridor", (Corridor,), {}))
    spec = copy.deepcopy(gym.make("Corridor-v0").spec)
    assert json.loads(spec.to_json())["kwargs"] == {"game": "Corridor-v0"}
