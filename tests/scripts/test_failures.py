"""Which failures the command prints as one line, and which keep their traceback."""

import errno
import io
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from pargym.scripts import main as program
from pargym.scripts.main import main


def failing(monkeypatch, error):
    def run(args):
        raise error

    monkeypatch.setattr("pargym.scripts.list.run", run)


@pytest.mark.parametrize("bug", [ValueError, TypeError, KeyError, ImportError, RuntimeError])
def test_a_bug_keeps_its_traceback(monkeypatch, bug):
    failing(monkeypatch, bug("a bug"))
    with pytest.raises(bug):
        main(["list"])


def test_no_memory_is_one_line(monkeypatch, capsys):
    failing(monkeypatch, MemoryError())
    assert main(["list"]) == 2
    assert capsys.readouterr().err.startswith("pargym: error: out of memory; use")


@pytest.mark.parametrize(("filename", "status"), [(None, 0), ("what?.csv", 2)])
def test_on_windows_a_broken_pipe_is_an_invalid_argument(monkeypatch, tmp_path, filename, status):
    failing(monkeypatch, OSError(errno.EINVAL, "Invalid argument", filename))
    with (tmp_path / "pipe").open("w") as pipe:
        monkeypatch.setattr(program, "sys", SimpleNamespace(platform="win32", stdout=pipe, stderr=sys.stderr))
        assert main(["list"]) == status


def test_a_name_that_the_outputs_encoding_lacks_is_still_printed(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    monkeypatch.setattr("pargym.scripts.list.run", lambda args: print("runs/ε"))
    assert main(["list"]) == 0
    assert sys.stdout.buffer.getvalue() == b"runs/\\u03b5\n"


def test_disabling_numba_is_one_line_with_the_remedy():
    command = [sys.executable, "-m", "pargym", "compare", "Hanoi"]
    done = subprocess.run(
        command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, capture_output=True, text=True
    )
    assert done.returncode == 2
    assert done.stderr == "pargym: error: pargym's games run only as compiled code; unset NUMBA_DISABLE_JIT\n"


def test_make_refuses_an_old_python(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.version_info = (3, 9, 6)")
    command = ["make", "install", f"VENV={tmp_path}/venv", f"PYTHON3={sys.executable}"]
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(command, cwd=Path(__file__).parents[2], env=env, capture_output=True, text=True)
    assert done.returncode != 0
    assert "needs Python 3.11 or newer" in done.stderr
    assert not (tmp_path / "venv").exists()
