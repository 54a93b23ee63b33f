"""The compile cache and its errors, on a user's own files."""

import enum
import os
import subprocess
import sys
from collections import namedtuple

import numba
import numpy as np
import pytest
from numba.experimental import jitclass
from numba.extending import register_jitable

from pargym.compiling.cache import fingerprint
from pargym.compiling.decorators import CompileError, inline, kernel

CALLEE = "from pargym.compiling.decorators import inline\nN = {}\n@inline\ndef answer():\n    return N + {}\n"
CALLER = """
import callee
from pargym.compiling.decorators import kernel
@kernel(name="caller")
def ask():
    return callee.answer()
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "callee.py").write_text(CALLEE.format(1, 0))
    (tmp_path / "caller.py").write_text(CALLER)
    return tmp_path


def ask(project, cache=None):
    argv = [sys.executable, "-B", "-c", "from caller import ask; print(ask())"]
    env = os.environ | {"NUMBA_CACHE_DIR": cache or str(project / "cache")}
    done = subprocess.run(argv, cwd=project, env=env, capture_output=True, text=True, check=True)
    return int(done.stdout), "compiling caller" in done.stderr


def test_a_change_in_another_file_is_never_served_stale(project):
    assert [ask(project), ask(project)] == [(1, True), (1, False)]
    (project / "callee.py").write_text(CALLEE.format(22, 0))
    assert ask(project) == (22, True)
    (project / "callee.py").write_text(CALLEE.format(22, 300))
    assert ask(project) == (322, True)


@pytest.mark.parametrize("kept", [0, 1000])
def test_a_damaged_file_is_compiled_again_and_replaced(project, kept):
    ask(project)
    (stored,) = project.rglob("*.nbc")
    stored.write_bytes(stored.read_bytes()[:kept])
    assert [ask(project), ask(project)] == [(1, True), (1, False)]


def test_no_writable_folder_is_needed(project):
    assert ask(project, cache="/dev/null/cache") == (1, True)


def test_an_error_names_the_innermost_function_in_a_few_lines():
    @inline
    def misspelt(number):
        return number.reel

    @kernel
    def outer(number):
        return misspelt(number)

    with pytest.raises(CompileError, match=r"misspelt\(\) at .*test_compiler.py, line \d+: .*reel") as raised:
        outer(1.0)
    assert len(str(raised.value)) < 400


def test_a_full_disk_costs_only_time_and_leaves_nothing_half_written(project):
    limit = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))\n"
    (project / "caller.py").write_text(limit + CALLER)
    assert ask(project) == (1, True)
    assert not list((project / "cache/compiled").iterdir())


@pytest.mark.parametrize(
    "source",
    [
        "class Thing(enum.IntEnum):\n    A = {}\ndef use(): return Thing.A",
        "@numba.vectorize\ndef thing(x): return x + {}\ndef use(): return thing(1)",
        "@jitclass([])\nclass Thing:\n    def __init__(self): pass\n    def a(self): return {}\n"
        "def use(): return Thing().a()",
        "@register_jitable\ndef thing(): return {}\ndef use(): return thing()",
        "TABLE = np.append(np.zeros(5000), [{}, 0, 0, 0, 0])\ndef use(): return TABLE[5000]",
    ],
)
def test_whatever_compiled_code_can_reach_is_part_of_its_name(source):
    def named(number):
        names = {"enum": enum, "numba": numba, "np": np, "jitclass": jitclass, "__name__": "mine"}
        names["register_jitable"] = register_jitable
        exec(source.format(number), names)
        return fingerprint(names["use"])

    assert named(1) == named(1) != named(2)


def test_reordering_a_named_tuples_fields_is_not_served_stale(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    for fields, expected in [("a b", 1), ("b a", 2)]:
        assert kernel(lambda pair: pair.a)(namedtuple("Pair", fields)(1, 2)) == expected
