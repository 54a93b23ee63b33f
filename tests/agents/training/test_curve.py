"""The learning curve, and `on_validation`."""

import shutil
from concurrent.futures import CancelledError
from pathlib import Path

import numpy as np
import pytest
from run_folders import curve, quick, record

import pargym
from pargym.agents.policy_lookup import resolve
from pargym.agents.storage.runs import Run
from pargym.agents.training import validation
from pargym.agents.training.curve import Curve
from pargym.agents.training.curve_plot import plot_curve
from pargym.agents.training.points import Point, read_curve
from pargym.envs.lookup import make_game
from pargym.rollouts.episodes import play

RANDOM_START = {"disks": 3, "start": "random"}


def test_a_point_has_the_figures_that_compare_gives_on_the_validation_seeds(tmp_path):
    points = []
    settings = {"env_kwargs": RANDOM_START, "hyperparams": {"validation_episodes": 100}}
    agent = quick(out=tmp_path, on_validation=points.append, **settings)
    policies = {"agent": agent, "random": "random", "optimal": "optimal"}
    played = pargym.compare("Hanoi", policies, seed=2**62, env_kwargs=RANDOM_START)["agent"]
    expected = [256, played.mean, played.score, played.successes.mean(), played.regrets.mean()]
    assert played.regrets.mean() > 0
    assert list(points[0][:5]) == pytest.approx(expected)
    columns = ["steps", *(f"validation_{name}" for name in ("return", "score", "success", "regret"))]
    assert [float(curve(tmp_path)[-1][name]) for name in columns] == pytest.approx(expected)


def test_a_policy_that_stalls_on_free_illegal_moves_has_no_regret():
    game = make_game("Slide2048", {"rows": 2, "cols": 2, "max_steps": 50})
    validator = validation.Validator(game, 3)
    assert validator.measure(resolve(lambda observation: 0, game), 0).regret is None
    assert validator.measure(resolve("optimal", game), 0).regret == 0


@pytest.mark.parametrize(
    ("baselines", "score"),
    [
        ({"random": -20, "par": -4}, 0.75),
        ({"random": -20}, None),
        ({"random": -4, "par": -4}, None),
        ({"random": -4, "par": -20}, None),
    ],
)
def test_there_is_a_score_only_where_par_beats_random(baselines, score):
    assert validation.Validator(make_game("Hanoi"), 1, known=baselines).scored(Point(0, -8)).score == score


@pytest.mark.parametrize("no", [False, np.False_])
def test_false_stops_the_run_and_resuming_finishes_it(tmp_path, no):
    seen = []

    def twice(point):
        seen.append(point.step)
        return no if len(seen) == 2 else None

    quick(out=tmp_path, seed=5, steps=1024, hyperparams={"validations": 4}, on_validation=twice)
    assert seen == [256, 512]
    assert record(tmp_path)["steps"] == 512
    pargym.train("Hanoi", out=tmp_path, resume=True)  # with neither the seed nor the steps
    assert (record(tmp_path)["seed"], record(tmp_path)["steps"]) == (5, 1024)
    assert [row["steps"] for row in curve(tmp_path)] == ["256", "512", "768", "1024"]


def test_what_the_function_raises_comes_through_unchanged(tmp_path):
    def prune(point):
        raise FileNotFoundError("mine")

    with pytest.raises(FileNotFoundError, match=r"^mine$"):
        quick(out=tmp_path, on_validation=prune)
    assert record(tmp_path)["steps"] == 256


def test_a_function_cannot_follow_other_processes(tmp_path):
    with pytest.raises(pargym.UsageError, match="on_validation"):
        quick(out=tmp_path / "runs", seed=[1, 2], jobs=2, on_validation=print)
    assert not (tmp_path / "runs").exists()


def test_the_picture_keeps_easier_training_episodes_away_from_par(monkeypatch):
    figures = []
    monkeypatch.setattr(Curve, "plot", lambda self, *more: figures.append(plot_curve("", self.points, *more)))
    quick(hyperparams={"training_options": {"max_steps": 4}}, on_validation=lambda point: None)
    legends = {
        axes.get_title(): [" ".join(text.get_text().split()) for text in axes.get_legend().get_texts()]
        for axes in figures[-1].axes
    }
    assert list(legends) == ["Validation", "Regret", "Training"]
    assert legends["Validation"][1:] == ["random", "optimal"]
    assert legends["Training"] == ["recent episodes, while exploring (with max_steps=4 in 90% of the envs)"]


def test_a_par_that_ran_out_of_time_says_how_far_it_came(monkeypatch):
    def one_batch_only(source, player, seeds, **more):
        if seeds[0] != 2**62:
            raise CancelledError
        return play(source, player, seeds, **more)

    monkeypatch.setattr(validation, "play", one_batch_only)
    validator = validation.Validator(make_game("Hanoi", RANDOM_START), 10)
    with validator.estimating_baselines(wait=True):
        assert validator.estimated == {"random": 10}
    validator.play_baselines()
    assert validator.estimated == {}
    assert validator.baselines["random"] < -10


def test_resuming_does_not_depend_on_the_file_that_users_edit(tmp_path):
    quick(out=tmp_path)
    first = curve(tmp_path)[0]
    (tmp_path / "curve.csv").write_bytes(b"PK\x03\x04 saved as a workbook")
    quick(out=tmp_path, steps=512, resume=True)
    assert [row["validation_return"] for row in curve(tmp_path)][:1] == [first["validation_return"]]
    assert [row["steps"] for row in curve(tmp_path)] == ["256", "512"]


@pytest.fixture
def old_run(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[2] / "released/runs_format_1.zip", tmp_path)
    return tmp_path / "network"


def upside_down(text):
    header, *rows = text.splitlines()
    return "\n".join([header, *reversed(rows)])


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\n\n").encode(),
        lambda text: (text + ",,,,\n").replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: upside_down(text).encode(),
    ],
)
def test_an_old_runs_curve_is_read_as_a_spreadsheet_saves_it(old_run, saved):
    run, file = Run.read(old_run), old_run / "curve.csv"
    clean = read_curve(old_run, run)
    assert clean[-1].step == run.steps
    file.write_bytes(saved(file.read_text()))
    assert read_curve(old_run, run) == clean


@pytest.mark.parametrize("text", ["steps,validation_return\nmany,1\n", "steps;validation_return\n1;0,5\n"])
def test_an_old_runs_unreadable_curve_is_set_aside(old_run, text):
    (old_run / "curve.csv").write_text(text)
    steps = record(old_run)["steps"] + 100
    with pytest.warns(UserWarning, match=r"cannot read.*curve-unread\.csv"):
        pargym.train("Hanoi", out=old_run, steps=steps, resume=True)
    assert (old_run / "curve-unread.csv").read_text() == text
    assert record(old_run)["steps"] >= steps
