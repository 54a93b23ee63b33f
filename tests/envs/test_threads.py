import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from playing import make_vec

from pargym.registry import GAMES


def play(env_id, threads):
    envs = make_vec(env_id, 37, num_threads=threads, max_steps=9, autoreset_mode="SameStep")
    envs.reset(seed=0)
    steps = [envs.step(actions) for actions in np.random.default_rng(0).integers(4, size=(30, 37))]
    return [[array.tolist() for array in (*step[:4], step[4]["action_mask"])] for step in steps]


@pytest.mark.parametrize("env_id", GAMES)
def test_any_count_of_threads_plays_the_same(env_id):
    assert play(env_id, 1) == play(env_id, 2) == play(env_id, 50)


def test_callers_on_several_threads_do_not_disturb_each_other():
    with ThreadPoolExecutor(4) as callers:
        assert list(callers.map(play, ["WaTor-v0"] * 4, [3] * 4)) == [play("WaTor-v0", 1)] * 4


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_work_in_a_forked_child():
    expected = play("Slide2048-v0", 2)
    with multiprocessing.get_context("fork").Pool(1) as child:
        assert child.apply_async(play, ("Slide2048-v0", 2)).get(timeout=120) == expected


def test_a_small_batch_stays_on_one_thread():
    assert make_vec("Slide2048-v0", 256).num_threads == 1
