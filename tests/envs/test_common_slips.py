"""Inputs that users give in good faith: each works, or gets a message whose advice works."""

import json

import gymnasium as gym
import numpy as np
import pytest

from pargym import compare, load_agent, make_solver
from pargym.errors import UsageError
from pargym.scripts.main import main

POSITIONS = {
    "Hanoi-v0": {"pegs": [0, 0, 1, 2]},
    "BricRobo-v0": {"blocks": {"green": [0, 0], "black": [1, 1], "blue": [2, 1], "red": [3, 3]}},
    "Slide2048-v0": {"board": [[4, 2, 2, 4], [2, 2, 2, 2], [0, 2, 0, 2], [0, 0, 0, 0]]},
}


def as_floats(value):
    return json.loads(json.dumps(value), parse_int=float)


@pytest.mark.parametrize(("env_id", "position"), POSITIONS.items())
def test_a_position_may_be_written_in_floats(env_id, position):
    env = gym.make(env_id).unwrapped
    expected, _ = env.reset(options=position)
    assert np.array_equal(env.reset(options=as_floats(position))[0], expected)
    env.set_starts([as_floats(position)])
    assert np.array_equal(env.reset()[0], expected)


def test_compare_takes_rows_of_a_float_array():
    positions = [{"pegs": row} for row in np.array([[0, 0, 1, 2], [0, 2, 2, 2]], np.float32)]
    assert compare("Hanoi-v0", ["optimal"], positions=positions)["optimal"].returns.tolist() == [-4, -1]


@pytest.mark.parametrize("env_id", [*POSITIONS, "WaTor-v0"])
def test_a_saved_state_may_be_written_in_floats(env_id):
    env, other = gym.make(env_id).unwrapped, gym.make(env_id).unwrapped
    env.reset(seed=0)
    env.step(1)
    state = env.get_state()
    other.set_state(state | {key: as_floats(state[key]) for key in ("cells", "steps", "scalars")})
    assert other.get_state() == state


@pytest.mark.parametrize("bad", [0.5, -1.0, 256.0, 1e30, np.nan, np.inf])
def test_other_floats_are_refused(bad):
    env = gym.make("Hanoi-v0").unwrapped
    env.reset()
    with pytest.raises(UsageError, match="pegs must be"):
        env.reset(options={"pegs": [bad, 0, 0, 0]})
    with pytest.raises(UsageError, match="damaged"):
        env.set_state(env.get_state() | {"cells": [bad, 0, 0, 0]})


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
def test_predict_given_all_that_reset_returns_says_what_to_give(make):
    env = make("Hanoi-v0")
    for policy in (make_solver("recursive", env), load_agent("pretrained", env=env)):
        for returned in (env.reset(seed=0), env.step(env.action_space.sample())):
            with pytest.raises(UsageError, match=r"reset\(\) or step\(\), give only its first item"):
                policy.predict(returned)
            assert env.action_space.contains(policy.predict(returned[0])[0])


@pytest.mark.filterwarnings("ignore:.*latest versioned")
@pytest.mark.parametrize("name", ["CartPole-v1", "CartPole"])
def test_a_gymnasium_id_is_not_said_to_be_missing(name, capsys):
    assert main(["play", name]) == 2
    assert "is a plain Gymnasium env" in capsys.readouterr().err
    assert main(["compare", name, "random", "--episodes", "2"]) == 0
