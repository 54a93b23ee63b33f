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

REGISTER = """
import functools, multiprocessing
import gymnasium as gym, pargym

class Mine(Puzzle8):
    @functools.cached_property
    def action_names(self):
        return "n", "e", "s", "w"

pargym.register("Mine-v0", Mine, solvers=[Optimal], view=View)
start = gym.make("Mine-v0").reset(seed=3)[0].tolist()
"""
USES = {
    "gymnasium": """
for method in multiprocessing.get_all_start_methods():
    envs = gym.make_vec("Mine-v0", 1, "async", {"context": method})
    assert envs.reset(seed=3)[0].tolist() == [start]
    assert envs.get_attr("spec")[0].kwargs["game"] == "Mine-v0"
    envs.close()
""",
    "sb3": """
from stable_baselines3.common.vec_env import SubprocVecEnv
for method in multiprocessing.get_all_start_methods():
    envs = SubprocVecEnv([functools.partial(gym.make, gym.spec("Mine-v0"))], method)
    envs.seed(3)
    assert envs.reset().tolist() == [start]
    envs.close()
""",
    "jobs": """
here, there = (pargym.compare("Mine-v0", episodes=2, jobs=jobs)["optimal"].returns for jobs in (1, 2))
assert here.tolist() == there.tolist()
""",
    "check_game": """
from pargym.authoring import check_game
check_game("Mine-v0")
""",
}


@pytest.mark.slow
@pytest.mark.parametrize("use", USES)
def test_it_goes_to_other_processes_under_every_start_method(use):
    names = "rules", "game", "solver", "view"
    files = "\n".join(read(f"examples/puzzle8/pargym_puzzle8/{name}.py") for name in names)
    cells = re.sub(r"from pargym_puzzle8.*|\brules\.(?=\w)", "", files) + REGISTER + USES[use]
    done = subprocess.run([sys.executable, "-c", cells], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_its_spec_is_still_plain_json(register):
    register("Corridor-v0", type("Corridor", (Corridor,), {}))
    spec = copy.deepcopy(gym.make("Corridor-v0").spec)
    assert json.loads(spec.to_json())["kwargs"] == {"game": "Corridor-v0"}
