"""The compile cache and its errors, on a user's own files."""

import os
import subprocess
import sys

import pytest

from pargym.compiler import CompileError, inline, kernel

CALLEE = "from pargym.compiler import inline\nN = {}\n@inline\ndef answer():\n    return N + {}\n"
CALLER = """
import callee
from pargym.compiler import kernel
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
