import random

import numpy as np
import pytest
import torch
from run_folders import curve
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize

import pargym
from pargym import Tracker, UsageError
from pargym.randomness.seeds import VALIDATION_SEED

GAME = {"blocks": 2}


def test_a_point_is_what_compare_gives_on_the_validation_seeds(tmp_path):
    tracker = Tracker("BricRobo-v0", out=tmp_path, env_kwargs=GAME)
    point = tracker.record("maze", 7)
    result = pargym.compare("BricRobo-v0", seed=VALIDATION_SEED, env_kwargs=GAME)["maze"]
    assert point[:5] == pytest.approx(
        (7, result.mean, result.score, result.successes.mean(), result.regrets.mean())
    )
    assert tracker.points == [point]
    assert float(curve(tmp_path)[0]["validation_score"]) == point.score
    assert {path.name for path in tmp_path.iterdir()} == {"curve.csv", "curve.png", "tensorboard"}
    with pytest.raises(UsageError, match="already holds"):
        Tracker("BricRobo-v0", out=tmp_path)


def test_the_callers_generators_are_left_as_they_were():
    def draws(_observation=None):
        return (random.randrange(6) + np.random.randint(6) + torch.randint(6, ()).item()) % 6  # noqa: NPY002

    def sequence(tracked):
        random.seed(0), np.random.seed(0), torch.manual_seed(0)  # noqa: NPY002
        if tracked:
            Tracker("Hanoi-v0", episodes=2).record(draws, 0)
        return [draws() for _ in range(20)]

    assert sequence(tracked=True) == sequence(tracked=False)


def test_the_callback_plays_with_masks_and_statistics():
    options, envs = (
        {"rows": 2, "cols": 3},
        VecNormalize(pargym.make_vec_env("Slide2048-v0", n_envs=4, env_kwargs={"rows": 2, "cols": 3})),
    )
    tracker = Tracker("Slide2048-v0", episodes=10, env_kwargs=options)
    model = MaskablePPO("MlpPolicy", envs, n_steps=16, seed=0).learn(256, callback=tracker.callback(128))
    assert [point.step for point in tracker.points] == [0, 128, 256]
    policies = {"m": pargym.Policy(model, normalize=envs), "r": "random"}
    result = pargym.compare("Slide2048-v0", policies, episodes=10, seed=VALIDATION_SEED, env_kwargs=options)[
        "m"
    ]
    assert (tracker.points[-1].mean, result.illegal_moves.sum()) == (pytest.approx(result.mean), 0)
