import json

import numpy as np
import pytest
from run_folders import quick, record
from scipy import stats

from pargym.agents.training.late_starts import LateStarts
from pargym.envs.batch import Batch
from pargym.envs.lookup import make_game

pytestmark = pytest.mark.usefixtures("only_hanoi_has_baselines")


def test_a_share_of_the_envs_go_back_to_a_uniform_moment_of_the_episode_that_just_ended():
    batch = Batch(make_game("Slide2048", {"observation": "compact", "max_steps": 6}), 3000)
    late, seen = LateStarts(batch, 0.7, np.random.default_rng(0)), batch.reset(0)
    for share in (0, 0.7):  # the first episode's positions must be forgotten
        late._share, history = share, []
        for _ in range(6):
            history.append((seen.compact.copy(), seen.masks.copy(), batch.slots["score"].copy()))
            late.note_positions()
            seen = batch.step(seen.masks.argmax(axis=1))
        seen = batch.restart_ended(seen)
        streams = batch.slots["stream"].copy()
        moved = late.go_back(np.ones(3000, bool), seen)

    assert moved.mean() == pytest.approx(0.7, abs=0.03)
    steps = batch.slots["steps"]
    assert not steps[~moved].any()
    assert stats.chisquare(np.bincount(steps[moved], minlength=6)).pvalue > 0.001
    for then, now in zip(
        zip(*history, strict=True), (seen.compact, seen.masks, batch.slots["score"]), strict=True
    ):
        assert np.array_equal(np.array(then)[steps[moved], moved], now[moved])
    assert np.array_equal(batch.slots["stream"], streams)


def test_the_training_return_is_that_of_whole_episodes_and_the_run_names_the_aid(tmp_path):
    points, late = [], {"late_starts": 0.9, "training_options": {}}
    quick(out=tmp_path, env_kwargs={"max_steps": 5}, hyperparams=late, on_validation=points.append)
    assert points[0].training_return == -5
    assert "starts from the middle of its own episodes" in record(tmp_path)["uses"]


def test_a_run_from_before_an_aid_resumes_without_it(tmp_path):
    plain, small = {"optimizer": "adam", "late_starts": 0, "bfloat16": False}, {"rows": 2, "cols": 2}
    quick("Slide2048", out=tmp_path / "new", env_kwargs=small, hyperparams=plain)
    quick("Slide2048", out=tmp_path / "old", env_kwargs=small, hyperparams=plain)
    old = record(tmp_path / "old")
    old["hyperparams"] = {name: value for name, value in old["hyperparams"].items() if name not in plain}
    (tmp_path / "old/run.json").write_text(json.dumps(old))

    weights = []
    for folder in (tmp_path / "new", tmp_path / "old"):
        quick("Slide2048", out=folder, steps=1024, resume=True)
        weights.append(np.load(folder / "checkpoints/1024/weights.npz")["layer0"])
    assert np.array_equal(*weights)
