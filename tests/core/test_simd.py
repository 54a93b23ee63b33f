"""Vector code, on this processor and on one that has no vector instructions beyond the oldest."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

from pargym.compiling import simd
from pargym.envs.slide2048 import fast


def test_vectors_do_as_numpy_does():
    @numba.njit
    def compute(a, b, out):
        x, y = simd.load(a, 1, 16), simd.load(b, 0, 16)
        simd.store(out, 0, simd.where(x < 100, simd.take(x, y) + 3, 7))
        return simd.to_bits(x >= 128), simd.total(simd.convert(x, np.uint32) << 4), simd.largest(x)

    random, out = np.random.default_rng(0), np.zeros(16, np.int64)
    a, b = random.integers(256, size=17, dtype=np.uint8), random.integers(16, size=16, dtype=np.uint8)
    x = a[1:]
    assert compute(a, b, out) == ((x >= 128) @ 2 ** np.arange(16), 16 * x.sum(), x.max())
    assert out.tolist() == np.where(x < 100, x[b] + 3, 7).tolist()


def test_parts_of_vectors_are_joined_in_order():
    @numba.njit
    def compute(a):
        whole = simd.load(a, 0, 8)
        simd.store(a, 0, simd.join(simd.part(whole, 3, 4), simd.part(whole, 0, 4)))

    compute(a := np.arange(9, dtype=np.uint8))
    assert a.tolist() == [3, 4, 5, 6, 0, 1, 2, 3, 8]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it reads x86's assembly")
def test_a_slide_is_done_in_vector_registers():
    @numba.njit
    def slide(cells, order):
        board, score = fast._slide_left(simd.take(simd.load(cells, 0, 16), simd.load(order, 0, 16)))
        simd.store(cells, 0, board)
        return score

    assert slide(np.ones(16, np.uint8), np.arange(16, dtype=np.uint8)) == 32
    assembly = slide.inspect_asm(slide.signatures[0])
    assert "pshufb" in assembly
    assert "pextrb" not in assembly  # which takes one lane at a time


@pytest.mark.slow
def test_the_released_episodes_are_the_same_on_a_generic_processor(tmp_path):
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    tests = Path(__file__).parents[1] / "released/test_released_episodes.py"
    assert subprocess.run([sys.executable, "-m", "pytest", tests], env=os.environ | plain).returncode == 0
