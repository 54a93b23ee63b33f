"""Real worker processes."""

import importlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from pargym.jobs.runner import run_jobs


def answers(function):
    return {answer for _, answer in run_jobs(function, [(), ()], jobs=2)}


def test_workers_follow_the_callers_folder_settings_and_code(tmp_path, monkeypatch):
    assert answers(Path.cwd) == {Path.cwd()}
    monkeypatch.chdir(tmp_path)
    assert answers(Path.cwd) == {tmp_path}
    monkeypatch.setenv("PARGYM_CACHE_DIR", "elsewhere")
    assert answers(lambda: os.environ["PARGYM_CACHE_DIR"]) == {"elsewhere"}

    monkeypatch.syspath_prepend(tmp_path)
    for answer in (1, 22):
        Path("edited_method.py").write_text(f"def method(): return {answer}")
        importlib.invalidate_caches()
        assert answers(importlib.reload(importlib.import_module("edited_method")).method) == {answer}
    del sys.modules["edited_method"]


def test_a_killed_worker_is_one_line_and_the_next_call_works():
    with pytest.raises(ChildProcessError, match=r"^a worker .* memory; use fewer --jobs$"):
        answers(lambda: os.kill(os.getpid(), signal.SIGKILL))
    assert answers(lambda: 1) == {1}


ORPHANS = """
import os, time
from pargym.jobs.runner import run_jobs
def work():
    print("working", flush=True)
    time.sleep(100)
list(run_jobs(work, [(), ()], jobs=2))
"""


def test_workers_end_with_a_killed_caller_where_getppid_never_changes(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import os\nfirst = os.getppid()\nos.getppid = lambda: first")
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", ORPHANS], env=env, stdout=subprocess.PIPE) as caller:
        assert caller.stdout.readline().startswith(b"working")
        caller.kill()
        caller.communicate(timeout=60)  # returns once the workers, who share the pipe, are gone too
