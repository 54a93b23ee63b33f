"""Against a real cluster, whose nodes cannot see the caller's files."""

import json
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import chdir, closing
from pathlib import Path

import numpy as np
import psutil
import pytest
from doc_examples import run_sections

from pargym import Report, compare, load_agent, train
from pargym.jobs.runner import run_jobs
from pargym.scripts.main import main
from pargym.solvers import make_solver

sandbox = pytest.importorskip("ray_sandbox", reason="make test-ray runs these, in a network of their own")
pytestmark = pytest.mark.slow

TRAINING = ["train", "hanoi", "--set", "disks=3", "--steps", "60000", "--seed", "1", "2", "3"]

HELPER = "from pathlib import Path\nSHIFT = int(Path('shift.txt').read_text())"
POLICIES = """
import os, time
from pathlib import Path
from helper import SHIFT

SIGNALS = Path({signals!r})

def act(observation):
    return (int(observation.argmax()) + int(observation[::3].sum()) + SHIFT) % 6

def learn(task, seed):
    task.make_vec(2).reset(seed=SHIFT)
    return "optimal" if seed else "random"

def stall(observation):
    (SIGNALS / f"{{os.getpid()}}.pid").touch()
    time.sleep(3600)

def stall_on_second_node(observation):
    return stall(observation) if "SECOND_NODE" in os.environ else act(observation)

def crash_once(observation):
    if not (SIGNALS / "crashed").exists():
        (SIGNALS / "crashed").touch()
        os._exit(1)
    return act(observation)
"""


@pytest.fixture
def signals(tmp_path, monkeypatch):
    """Moves the test to a folder with a user's policies, and gives one in which they leave word."""
    for name in ("own", "view", "signals"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "own")
    Path("shift.txt").write_text("2")
    Path("helper.py").write_text(HELPER)
    Path("mine.py").write_text(POLICIES.format(signals=str(tmp_path / "signals")))
    return tmp_path / "signals"


@pytest.fixture(scope="class")
def nodes(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("head")), sandbox.cluster(OMP_NUM_THREADS="8") as cluster:
        yield cluster


@pytest.fixture
def head(nodes):
    return nodes.address


@pytest.fixture
def kill_second(nodes, signals):
    with chdir(signals):
        second = sandbox.add_node(nodes, SECOND_NODE="1", TMPDIR=str(signals))
    return lambda: nodes.remove_node(second, allow_graceful=False)


@pytest.fixture(scope="module")
def local_runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    assert main([*TRAINING, "--out", str(folder)]) == 0
    return folder


def start(*arguments):
    """The command, which finds the test's folder at a path where the nodes find an empty one."""
    elsewhere = ["unshare", "--mount", "sh", "-c", 'mount --bind . ../view && cd ../view && exec "$@"', "sh"]
    command = [*elsewhere, sys.executable, "-m", "pargym", *arguments]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def finish(caller, status=0):
    """The lines on standard error."""
    _, errors = caller.communicate(timeout=600)
    assert caller.returncode == status, errors
    return [line for line in errors.splitlines() if "compiling" not in line]


def wait_for(folder, pattern, caller):
    while not (found := list(folder.glob(pattern))):
        assert caller.poll() is None, caller.stderr.read()
        time.sleep(0.02)
    return found[0]


def assert_same_runs(folder, expected):
    assert sorted(run.name for run in folder.iterdir()) == ["seed-1", "seed-2", "seed-3"]
    for run in expected.iterdir():
        np.testing.assert_equal(load_agent(folder / run.name).layers, load_agent(run).layers)
        records = [json.loads((each / "run.json").read_text()) for each in (run, folder / run.name)]
        assert records[0]["steps"] == records[1]["steps"]
        assert {path.name for path in run.iterdir()} == {path.name for path in (folder / run.name).iterdir()}


@pytest.mark.usefixtures("signals")
class TestOnACluster:
    def test_a_comparison_outlives_a_node(self, head, kill_second, signals, local_runs):
        shutil.copytree(local_runs, "runs")
        command = ["compare", "hanoi", "mine:stall_on_second_node", "runs", "optimal", "random"]
        command += ["--set", "disks=3", "--set", "start=random", "--episodes", "1000"]
        caller = start(*command, "--ray", head, "--json", "remote.json")
        wait_for(signals, "*.pid", caller)
        kill_second()
        finish(caller)
        finish(start(*command, "--json", "local.json"))
        assert Path("remote.json").read_text() == Path("local.json").read_text()

    def test_a_benchmark_gives_the_numbers_of_one_process(self, head):
        command = ["benchmark", "mine:learn", "--tasks", "tower-4", "scattered-6", "--seeds", "2"]
        finish(start(*command, "--ray", head, "--out", "out", "--save", "remote.json"))
        finish(start(*command, "--save", "local.json"))
        remote, local = (Report.load(f"{name}.json").scores["mine:learn"] for name in ("remote", "local"))
        assert remote.tolist() == local.tolist()
        assert len(list(Path("out").rglob("seed-*.json"))) == 4

    def test_training_outlives_a_node(self, head, kill_second, signals, local_runs):
        caller = start(*TRAINING, "--out", "remote", "--ray", head)
        wait_for(signals, "pargym-*/run.json", caller)
        kill_second()
        finish(caller)
        assert_same_runs(Path("remote"), local_runs)

    def test_resuming_skips_the_runs_that_came_back(self, head, local_runs):
        command = [*TRAINING, "--out", "remote", "--ray", head]
        caller = start(*command)
        record = wait_for(Path("remote"), "*/curve.png", caller).with_name("run.json")
        while not json.loads(record.read_text())["steps"]:
            time.sleep(0.02)
        caller.kill()
        caller.communicate()
        assert len(list(Path("remote").glob("*/run.json"))) < 3
        written = record.stat().st_mtime_ns
        finish(start(*command, "--resume"))
        assert record.stat().st_mtime_ns == written
        assert_same_runs(Path("remote"), local_runs)

    def test_a_run_begun_here_goes_on_there(self, head):
        options = {"algo": "ntuple", "env_kwargs": {"rows": 2, "cols": 3}, "resume": True}
        agents = []
        for out, ray in (("local", None), ("remote", head)):
            train("Slide2048-v0", steps=2000, out=out, **options)
            agents.append(train("Slide2048-v0", steps=4000, out=out, ray=ray, **options))
        result = compare("Slide2048-v0", [*agents, "random"], env_kwargs=options["env_kwargs"], ray=head)
        np.testing.assert_array_equal(result["NTupleAgent"].returns, result["NTupleAgent (2)"].returns)

    def test_a_job_outlives_its_worker(self, head, signals):
        command = ["compare", "hanoi", "mine:crash_once", "random", "--episodes", "3"]
        assert finish(start(*command, "--ray", head, "--json", "remote.json")) == []
        assert (signals / "crashed").exists()
        finish(start(*command, "--json", "local.json"))
        assert Path("remote.json").read_text() == Path("local.json").read_text()

    def test_ctrl_c_cancels_the_jobs(self, head, signals):
        caller = start("compare", "hanoi", "mine:stall", "--ray", head)
        worker = psutil.Process(int(wait_for(signals, "*.pid", caller).stem))
        caller.send_signal(signal.SIGINT)
        assert finish(caller, 130) == ["pargym: interrupted"]
        worker.wait(120)

    def test_a_programs_own_connection_is_kept_and_its_cores_are_freed(self, head, signals):
        import ray

        def stall_or_fail(observation):
            if not (signals / "failed").exists():
                (signals / "failed").touch()
                raise KeyError("mine")
            time.sleep(3600)

        def stall_second(second):
            if second:
                (signals / "stalled").touch()
                time.sleep(3600)

        with ray.init(head):
            with pytest.raises(ValueError, match=r"^the policy 'stall_or_fail', at seed .* raised KeyError"):
                compare("Hanoi-v0", [stall_or_fail, "random"], episodes=400, ray=head)
            assert ray.get(ray.remote(lambda: "free").remote(), timeout=120) == "free"

            with closing(run_jobs(stall_second, [(False,), (True,)], ray=head)) as results:
                assert next(results) == (0, None)
                while not (signals / "stalled").exists():
                    time.sleep(0.02)
            assert ray.get(ray.remote(lambda: "free").remote(), timeout=120) == "free"

    def test_a_job_keeps_to_its_core(self, head):
        def threads():
            import torch

            from pargym.jobs.threads import usable_cores

            return usable_cores(), torch.get_num_threads()

        assert list(run_jobs(threads, [()], ray=head)) == [(0, (1, 1))]
        with pytest.raises(ValueError, match="threads must be at most 1"):
            train("Hanoi-v0", threads=2, ray=head)

    def test_a_worker_builds_a_table_once(self, head):
        def reuses(solver):
            from pargym.solvers.hanoi import optimal

            solver.predict([0, 0, 0, 0, 0])
            return optimal._table.cache_info().hits

        calls = [(make_solver("optimal", "Hanoi-v0", env_kwargs={"disks": 5}),)] * 3
        assert sorted(count for _, count in run_jobs(reuses, calls, ray=head)) == [0, 1, 2]

    def test_a_policy_that_cannot_travel_is_named(self, head):
        lock = threading.Lock()
        with pytest.raises(ValueError, match="locked cannot be sent"):
            compare("Hanoi-v0", {"locked": lambda observation: int(lock.locked())}, ray=head)

    def test_the_page(self, head, monkeypatch):
        monkeypatch.setenv("RAY_ADDRESS", head)
        run_sections("docs/ray.md")


def test_a_worker_without_this_pargym_is_one_line(signals):
    impostor = signals / "pargym.py"
    cases = {
        "__version__ = '0.0.1'": "it has pargym 0.0.1",
        "raise ModuleNotFoundError(\"No module named 'pargym'\")": "No module named 'pargym'",
    }
    with sandbox.cluster(PYTHONPATH=str(signals)) as nodes:
        for source, message in cases.items():
            impostor.write_text(source)
            (line,) = finish(start("compare", "hanoi", "--ray", nodes.address), 2)
            assert message in line


@pytest.mark.usefixtures("signals")
def test_a_port_that_is_not_rays_is_one_line():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        (line,) = finish(start("compare", "hanoi", "--ray", f"127.0.0.1:{silent.getsockname()[1]}"), 2)
    assert "could not join a Ray cluster" in line
