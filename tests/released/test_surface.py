"""The names and flags that the released docs show. A release may add to them, and change none."""

import json
import runpy
from pathlib import Path
from pkgutil import resolve_name

import gymnasium as gym
import pytest
from surface import flags, parameters

import pargym  # noqa: F401

RELEASED = json.loads(Path(__file__).with_name("surface.json").read_bytes())


@pytest.mark.parametrize("name", RELEASED["names"])
def test_a_name_takes_the_same_calls(name):
    found, before = resolve_name(name), RELEASED["names"][name]
    if before is None:
        assert found is not None
        return
    now = parameters(found)
    assert [each for each in before if each not in now] == []
    positional = [each for each in before if each[1] == "POSITIONAL_OR_KEYWORD"]
    assert now[: len(positional)] == positional
    assert [each for each in now if each not in before and each[2] is None and "VAR" not in each[1]] == []


@pytest.mark.parametrize("command", RELEASED["flags"])
def test_a_command_takes_the_same_flags(command):
    now, before = flags(command), RELEASED["flags"][command]
    assert {flag: now.get(flag) for flag in before} == before
    assert [flag for flag, (*_, required) in now.items() if required and flag not in before] == []


@pytest.mark.parametrize("env_id", RELEASED["options"])
def test_a_game_has_the_same_defaults(env_id):
    assert gym.make(env_id).unwrapped.game.options() == RELEASED["options"][env_id]


def test_the_zoo_gets_the_same_hyperparameters():
    hyperparams = runpy.run_module("pargym.agents.zoo")["hyperparams"]  # the Zoo uses up the imported ones
    assert {env_id: hyperparams[env_id] for env_id in RELEASED["zoo"]} == RELEASED["zoo"]
