"""Presets that are fitted to their budget."""

import itertools
from types import SimpleNamespace

import pytest
from run_folders import record

import pargym
from pargym.agents.presets.base import preset_entries
from pargym.agents.training import train as training, validation
from pargym.envs.lookup import make_game

PACE = ("n_envs", "batch_size", "n_epochs", "validations", "validation_episodes")


class PlannedError(Exception):
    pass


@pytest.fixture
def planned(monkeypatch):
    """The setup with which a call would train."""

    def stop(jobs, *more):
        raise PlannedError(jobs[0].setup)

    def plan(env, **settings):
        with monkeypatch.context() as patch:
            patch.setattr(training, "run_all", stop)
            with pytest.raises(PlannedError) as raised:
                pargym.train(env, **settings)
        return raised.value.args[0]

    return plan


@pytest.mark.parametrize("budget", [{}, {"minutes": 10}, {"steps": 10**10}])
@pytest.mark.parametrize(
    ("env", "settings", "pace"),
    [
        ("Hanoi", {}, [256, 512, 1, 10, 1]),
        ("Hanoi", {"env_kwargs": {"disks": 7}}, [256, 512, 1, 10, 1]),
        ("BricRobo", {}, [512, 2048, 1, 10, 2000]),
        ("WaTor", {}, [256, 2048, 2, 7, 1000]),
        ("Slide2048", {}, [1024, 4096, 1, 10, 200]),
        ("Slide2048", {"algo": "dqn"}, [128, 256, None, 10, 100]),
        ("Slide2048", {"algo": "ntuple"}, [None, None, None, 5, 250]),
    ],
)
def test_the_default_budget_and_ten_minutes_keep_the_preset(planned, env, settings, pace, budget):
    setup = planned(env, **settings, **budget)
    assert [setup.hyperparams.get(name) for name in PACE] == pace
    preset = preset_entries(setup.game, setup.algo)
    assert setup.hyperparams == {name: value for name, value in preset.items() if name != "steps"}


@pytest.mark.parametrize("env", ["Hanoi", "BricRobo", "WaTor", "Slide2048"])
@pytest.mark.parametrize("steps", [100_000, 300_000, 1_000_000])
def test_a_short_run_has_many_whole_updates_and_little_validation(planned, env, steps):
    params = planned(env, steps=steps).hyperparams
    rollout = params["n_envs"] * params["n_steps"]
    assert rollout % params["batch_size"] == 0
    assert steps / rollout > 60
    assert steps * params["n_epochs"] / params["batch_size"] > 500
    assert params["validations"] * params["validation_episodes"] <= steps / 250


@pytest.mark.parametrize(
    "budget", [{"minutes": 0.02}, {"minutes": 0.02, "steps": 10**9}, {"minutes": 1e-300}]
)
def test_few_minutes_are_a_short_budget(planned, budget):
    assert planned("BricRobo", **budget).hyperparams == planned("BricRobo", steps=50_000).hyperparams


def test_dqn_updates_more_often_and_its_target_as_many_updates_apart(planned):
    params = planned("BricRobo", algo="dqn", steps=200_000).hyperparams
    assert (params["n_envs"], params["target_update_interval"]) == (32, 4096 // 4)


@pytest.mark.parametrize("name", PACE)
def test_a_given_hyperparameter_is_kept_even_where_it_is_the_presets(planned, name):
    own = planned("BricRobo").hyperparams[name]
    assert planned("BricRobo", steps=100_000).hyperparams[name] != own
    params = planned("BricRobo", steps=100_000, hyperparams={name: own}).hyperparams
    assert params[name] == own
    assert params["n_envs"] * params["n_steps"] >= params["batch_size"]


@pytest.mark.parametrize("given", [{}, {"n_envs": 256, "n_epochs": 1}])  # fitted, and as 0.3 made a short run
def test_a_run_resumes_with_its_own_hyperparameters_on_any_budget(planned, tmp_path, given):
    pargym.train("Hanoi", steps=1, out=tmp_path, hyperparams=given | {"net_arch": [4]})
    for budget in ({}, {"steps": 100}, {"steps": 200_000}, {"minutes": 10}):
        assert (
            planned("Hanoi", out=tmp_path, resume=True, **budget).hyperparams
            == record(tmp_path)["hyperparams"]
        )


def test_a_short_run_gives_the_baselines_less_time(monkeypatch):
    ticks = itertools.count()
    clock = SimpleNamespace(thread_time=lambda: 0.4 * next(ticks))  # so that the speed of play does not count
    monkeypatch.setattr(validation, "time", clock)
    monkeypatch.setattr("pargym.rollouts.episodes._SECONDS_A_REPORT", 0)
    game = make_game("Hanoi", {"disks": 2})
    for shortfall, known in ((1, True), (100, False)):
        validator = validation.Validator(game, 1)
        with validator.estimating_baselines(shortfall=shortfall, wait=True):
            assert ("optimal" in validator.baselines) == known


@pytest.mark.slow
def test_bricrobo_with_two_blocks_is_learnt_in_100_000_steps():
    agent = pargym.train("BricRobo", env_kwargs={"blocks": 2}, steps=100_000)
    test = {"blocks": 2, "split": "test"}
    played = pargym.compare("BricRobo", {"agent": agent, "random": "random"}, env_kwargs=test, episodes="all")
    assert played["agent"].successes.mean() > 0.9
