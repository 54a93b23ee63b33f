"""An id's episodes and a solver's choices never change, since papers cite them.

The other tests say that these were right when recorded. If this one fails, the change needs a new id or name.
"""

import json
import zlib
from pathlib import Path

import numpy as np
import pytest
from playing import make, make_vec

from pargym.solvers import make_solver

RECORDED = json.loads(Path(__file__).with_name("released.json").read_text())


def fingerprint(env_id, options, solver):
    envs = make_vec(env_id, 8, **options)
    policy, observations, checksum = make_solver(solver, envs), envs.reset(seed=2**64 - 4)[0], 0
    for step in range(120):
        actions = np.where((np.arange(8) + step) % 5, policy.predict(observations)[0], step % 4)
        observations, rewards, *_ = envs.step(actions)
        checksum = zlib.crc32(repr((observations.tolist(), rewards.tolist())).encode(), checksum)
    return checksum


def future(state):
    env = make(state["env"], **state["env_kwargs"])
    env.set_state(state)
    return [env.step(action)[0].tolist() for action in (1, 2)][-1]


@pytest.mark.parametrize("case", RECORDED["episodes"], ids=lambda case: f"{case['env']}-{case['solver']}")
def test_episodes_are_as_released(case):
    assert fingerprint(case["env"], case["options"], case["solver"]) == case["fingerprint"]


@pytest.mark.parametrize("case", RECORDED["states"], ids=lambda case: case["state"]["env"])
def test_states_saved_in_format_1_go_on_as_they_did(case):
    assert future(case["state"]) == case["after"]
