"""Training neither changes its caller's process, nor is changed by it."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from run_folders import quick, quick_ntuple, record, same_weights
from torch.distributions import Distribution

import pargym

ALGOS = {"maskable-ppo": {"batch_size": 64}, "dqn": {"learning_starts": 64}}


def learnt(algo, seed=1, **settings):
    return quick(algo=algo, seed=seed, steps=768, hyperparams=ALGOS[algo] | {"validations": 3}, **settings)


def draws():
    return random.random(), np.random.random(), torch.rand(1).item()  # noqa: NPY002


def seed_all():
    random.seed(7), np.random.seed(7), torch.manual_seed(7)  # noqa: NPY002


@pytest.mark.parametrize("algo", ALGOS)
def test_the_caller_and_the_run_do_not_share_draws(algo):
    seed_all()
    expected = [draws() for _ in range(4)]
    alone, drawn = learnt(algo), []
    seed_all()
    beside = learnt(algo, on_validation=lambda point: drawn.append(draws()))
    assert [*drawn, draws()] == expected
    assert same_weights(alone, beside)


@pytest.mark.parametrize("algo", ALGOS)
def test_runs_in_threads_learn_what_each_does_alone(algo):
    with ThreadPoolExecutor(2) as pool:
        beside = list(pool.map(lambda seed: learnt(algo, seed), [1, 2]))
    assert all(map(same_weights, beside, [learnt(algo, 1), learnt(algo, 2)]))


def test_torchs_settings_are_the_callers_before_during_and_after():
    def settings():
        flushes = torch.tensor(1e-40, dtype=torch.float32).mul(1).item() == 0
        return torch.get_num_threads(), torch.get_default_dtype(), Distribution._validate_args, flushes

    usual, threads, during = quick(), torch.get_num_threads(), []
    try:
        torch.set_num_threads(2), torch.set_default_dtype(torch.float64), torch.set_flush_denormal(True)
        before = settings()
        with torch.no_grad():
            unusual = quick(on_validation=lambda point: during.append(settings()))
        assert [*during, settings()] == [before, before]
    finally:
        (
            torch.set_num_threads(threads),
            torch.set_default_dtype(torch.float32),
            torch.set_flush_denormal(False),
        )
    assert same_weights(usual, unusual)


@pytest.mark.parametrize("bug", [KeyError, ValueError])
@pytest.mark.parametrize(
    "place", ["training.sb3.hashed", "storage.runs.make_game", "storage.checkpoints.NetworkAgent.load"]
)
def test_a_bug_in_resuming_is_not_called_a_damaged_run(tmp_path, monkeypatch, bug, place):
    def fail(*arguments, **more):
        raise bug("a bug")

    quick(out=tmp_path, steps=16)
    monkeypatch.setattr(f"pargym.agents.{place}", fail)
    with pytest.raises(bug) as raised:
        quick(out=tmp_path, steps=32, resume=True)
    assert type(raised.value) is bug


def test_resuming_a_group_finds_the_seeds_that_had_not_begun(tmp_path):
    def interrupt(point):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        quick(out=tmp_path, seed=[3, 10], steps=512, hyperparams={"validations": 2}, on_validation=interrupt)
    assert len(pargym.train("Hanoi", out=tmp_path, resume=True)) == 2
    assert [record(tmp_path / name)["steps"] for name in ("seed-3", "seed-10")] == [512, 512]


def test_a_change_of_folder_in_the_middle_does_not_move_the_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    leave = {"on_validation": lambda point: monkeypatch.chdir(tmp_path / "run")}
    quick(out="run", steps=512, hyperparams={"validations": 2}, **leave)
    assert record(tmp_path / "run")["steps"] == 512


@pytest.mark.slow
def test_workers_train_into_the_folder_that_is_current_now(tmp_path, monkeypatch):
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        quick_ntuple(out="runs", seed=[1, 2], jobs=2)
    assert len(list(tmp_path.glob("*/runs/seed-*/run.json"))) == 4


def test_a_game_whose_steps_are_huge_says_so_at_once():
    sea = {"env_kwargs": {"width": 4096, "height": 4096}, "hyperparams": {"training_options": {}}}
    with pytest.warns(UserWarning, match="16,777,2.. cells"), pytest.raises(pargym.UsageError, match="jobs"):
        quick("WaTor", jobs=0, **sea)
