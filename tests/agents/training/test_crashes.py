"""Real training processes, stopped in every way, and then resumed."""

import json
import resource
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from pargym.agents import load_agent, train

SMALL = ["n_envs=16", "validation_episodes=1"]


def command(folder, *more):
    params = [word for param in SMALL for word in ("--param", param)]
    return [sys.executable, "-m", "pargym", "train", "Hanoi", "--out", folder, *params, *more]


def steps_done(folder):
    record = folder / "run.json"
    return json.loads(record.read_text())["steps"] if record.exists() else 0


@contextmanager
def training(folder, *more, first=""):
    """A process that has written a checkpoint, and would go on for days."""
    with subprocess.Popen(
        command(folder, "--steps", str(10**10), *more),
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell ignores it
    ) as process:
        try:
            while not steps_done(folder / first):
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.05)
            yield process
        finally:
            process.kill()


def assert_resumes(folder):
    done = steps_done(folder)
    assert load_agent(folder).model.num_timesteps == done > 0
    train("Hanoi", out=folder, steps=done + 256, resume=True)
    assert steps_done(folder) == done + 256
    assert not list(folder.rglob("*partial*"))


@pytest.mark.parametrize(
    "stop", [signal.SIGINT, pytest.param(signal.SIGTERM, marks=pytest.mark.slow), signal.SIGKILL]
)
def test_a_stopped_process_is_resumed(tmp_path, stop):
    with training(tmp_path) as process:
        with pytest.raises(ValueError, match="another process"):
            train("Hanoi", out=tmp_path, resume=True)
        process.send_signal(stop)
        _, errors = process.communicate()
    assert process.returncode != 0
    assert "Traceback" not in errors
    assert_resumes(tmp_path)


@pytest.mark.slow
def test_workers_end_with_a_killed_caller(tmp_path):
    with training(tmp_path, "--seed", "0", "1", "--jobs", "2", first="seed-0") as process:
        process.kill()
        process.communicate()  # returns once the workers, who share the pipe, are gone too
    assert_resumes(tmp_path / "seed-0")


def test_a_full_disk_gives_one_line_and_keeps_the_last_checkpoint(tmp_path):
    train("Hanoi", out=tmp_path, steps=256, hyperparams={"n_envs": 16, "validation_episodes": 1})
    failed = subprocess.run(
        command(tmp_path, "--resume"),
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    )
    assert failed.returncode == 2
    assert "--resume" in failed.stderr.splitlines()[-1]
    assert [path.name for path in (tmp_path / "checkpoints").iterdir()] == ["256"]
    assert_resumes(tmp_path)


def test_a_death_between_a_checkpoint_and_its_record_loses_only_that_checkpoint(tmp_path):
    train("Hanoi", out=tmp_path, steps=256, hyperparams={"n_envs": 16})
    (tmp_path / "checkpoints" / "512").mkdir()
    (tmp_path / "checkpoints" / "512" / "model.zip").write_text("half")
    (tmp_path / ".run.0a1b.partial.json").write_text("{")
    with (tmp_path / "curve.csv").open("a") as curve:
        curve.write("512,1.0,12345,,\n")
    assert_resumes(tmp_path)
    assert "12345" not in (tmp_path / "curve.csv").read_text()
