"""The compile cache, on a copy of the core whose sources can be edited."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pargym

CALLEE = "from pargym.compiler import inline\n@inline\ndef answer():\n    return {}\n"
CALLER = """
from pargym.callee import answer
from pargym.compiler import kernel_for
@kernel_for("caller")
def ask():
    return answer()
"""


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "pargym"
    shutil.copytree(Path(pargym.__file__).parent, folder, ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "callee.py").write_text(CALLEE.format(1))
    (folder / "caller.py").write_text(CALLER)
    return folder


def ask(package, **variables):
    argv = [sys.executable, "-B", "-c", "from pargym.caller import ask; print(ask())"]
    env = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"} | variables
    done = subprocess.run(argv, cwd=package.parent, env=env, capture_output=True, text=True, check=True)
    return int(done.stdout), "compiling caller" in done.stderr


def test_a_change_in_another_file_is_never_served_stale(package):
    assert [ask(package), ask(package)] == [(1, True), (1, False)]
    (package / "callee.py").write_text(CALLEE.format(22))
    assert ask(package) == (22, True)


def test_no_writable_folder_is_needed(package):
    (package / "__pycache__").touch()
    assert ask(package, HOME="/dev/null", XDG_CACHE_HOME="/dev/null")[0] == 1
