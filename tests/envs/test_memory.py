import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's account of a process's memory")

PROGRAM = """
import re, sys, pathlib, gymnasium as gym, numpy as np
count, steps = map(int, sys.argv[1:])
envs, random = gym.make_vec("pargym:Slide2048-v0", count, observation="compact"), np.random.default_rng(0)
envs.reset(seed=0)
for half in range(2):
    for _ in range(steps):
        kept = envs.step(random.integers(4, size=count))
    print(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
"""


def peak_megabytes(count, steps):
    """After that many steps, and after as many again."""
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, str(count), str(steps)], capture_output=True, check=True
    )
    return [int(kilobytes) / 1000 for kilobytes in done.stdout.split()]


def test_a_million_envs_fit_in_a_gigabyte():
    assert max(peak_megabytes(1_000_000, 2)) < 1000


def test_memory_stays_flat_over_ten_million_steps():
    before, after = peak_megabytes(4096, 2500)
    assert after - before < 2
