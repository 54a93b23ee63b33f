"""Real training processes, stopped in every way, and then resumed."""

import json
import random
import resource
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from pargym import load_agent, train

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


# A checkpoint after every update, so that many of the kills land in the middle of one.
BUSY = """
import sys, pargym
algo, out, seeds = sys.argv[1], sys.argv[2], list(map(int, sys.argv[3:]))
small = {"validations": 10_000, "validation_episodes": 1}
small |= {} if algo == "ntuple" else {"n_envs": 16, "net_arch": [16]}
steps = 10_000 * (100_000 if algo == "ntuple" else 256)
pargym.train(
    "Slide2048", algo=algo, env_kwargs={"rows": 2, "cols": 2}, hyperparams=small, steps=steps, out=out,
    seed=seeds if len(seeds) > 1 else seeds[0], jobs=len(seeds), resume=True,
)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("algo", "jobs", "kills"),
    [
        ("ntuple", 1, 30),
        ("ntuple", 2, 20),
        ("maskable-ppo", 1, 15),
        ("maskable-ppo", 2, 5),
        ("ppo", 1, 15),
        ("dqn", 1, 15),
    ],
)
def test_a_hundred_kills_at_random_moments_lose_no_run(tmp_path, algo, jobs, kills):
    delays, seeds = random.Random(0), list(map(str, range(jobs)))
    folders = [tmp_path / f"seed-{seed}" for seed in seeds] if jobs > 1 else [tmp_path]
    for _ in range(kills):
        before = list(map(steps_done, folders))
        words = [sys.executable, "-c", BUSY, algo, tmp_path, *seeds]
        with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
            while any(steps_done(folder) <= done for folder, done in zip(folders, before, strict=True)):
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.01)
            time.sleep(delays.uniform(0, 0.5))
            process.kill()
            process.communicate()  # returns once the workers are gone too
        for folder, done in zip(folders, before, strict=True):
            assert load_agent(folder).predict([1, 1, 0, 0])[0] in (1, 2, 3)
            assert steps_done(folder) > done
