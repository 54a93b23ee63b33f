"""A user's own game, from its registration to the command line."""

import os
import subprocess
import sys
from dataclasses import dataclass

import corridor
import gymnasium as gym
import numpy as np
import pytest
from corridor import Corridor, Exact, Listed, Onward

import pargym
from pargym import UsageError, authoring
from pargym.authoring import Game, build_engine, inline
from pargym.scripts.main import main


def fresh(base=Corridor, **members):
    return type("Corridor", (base,), members)


def test_every_public_name_loads():
    for module in (pargym, authoring):
        assert all(getattr(module, name) is not None for name in module.__all__)
        assert set(module.__all__) <= set(dir(module))


def test_the_least_game_has_a_par_and_a_picture(register, capsys):
    register("Corridor-v0", fresh())
    result = pargym.compare("Corridor-v0", {"on": lambda observation: 1}, episodes=20)
    assert (pargym.list_solvers("Corridor-v0"), result.par, result["on"].score) == (
        ["random", "optimal"],
        "optimal",
        1,
    )
    assert set(result["on"].returns) == {-5, -4}
    env = gym.make("Corridor-v0", render_mode="rgb_array")
    env.reset(options={"cells": [2, 1]})
    first = env.render()
    env.reset(options={"cells": [3, 1]})
    assert (first != env.render()).any()
    assert main(["list"]) == 0
    assert "Corridor-v0" in capsys.readouterr().out


def test_par_is_the_last_solver_that_applies_also_in_workers(register):
    class Never(Onward):
        name = "never"

        @classmethod
        def why_unsupported(cls, game):
            return "it never applies"

    register("Corridor-v0", fresh(Listed), solvers=[Onward, "corridor:Exact", Never])
    here, there = (pargym.compare("Corridor-v0", episodes=20, jobs=jobs) for jobs in (1, 2))
    assert here.par == there.par == Exact.name
    assert here["random"].regrets.tolist() == there["random"].regrets.tolist()
    assert np.array_equal(here["random"].regrets, here["exact"].returns - here["random"].returns)


def test_registering_again_replaces_the_game(register):
    for names in (("a", "b"), ("c", "d")):
        register("Corridor-v0", fresh(action_names=names))
        assert gym.make("Corridor-v0").unwrapped.game.action_names == names


@pytest.mark.parametrize(
    ("env_id", "game", "words"),
    [
        ("Corridor", Corridor, "a name and a version"),
        ("Hanoi-v0", Corridor, "already an env"),
        ("CartPole-v1", Corridor, "already an env"),
        ("hanoi-v0", Corridor, "same game as Hanoi-v0"),
        ("Corridor-v0", "corridor.Corridor", "module:name"),
        ("Corridor-v0", 3, "a subclass of Game"),
        ("Corridor-v0", dict, "give a subclass"),
        ("Corridor-v0", "corridor:Nothing", "cannot load the game of Corridor-v0"),
        ("Corridor-v0", type("Bare", (Game,), {}), "must also define action_names, engine, is_valid, levels"),
        ("Corridor-v0", fresh(action_names=tuple(map(str, range(33)))), "actions .* from 1 to 32, got 33"),
    ],
)
def test_a_bad_registration_is_refused(register, env_id, game, words):
    def attempt():
        register(env_id, game)
        gym.make(env_id)

    with pytest.raises(UsageError, match=words):
        attempt()


def test_the_masks_of_32_actions_are_right(register):
    @inline
    def legal_actions(config, observation):
        return 1 << 31 | 1 << observation[0]

    @inline
    def update_status(config, cells, slot, info_values):
        slot.legal = legal_actions(config, cells)

    rules = corridor.RULES | {"legal_actions": legal_actions, "update_status": update_status}
    register("Wide-v0", fresh(engine=build_engine("Wide", **rules), action_names=tuple(map(str, range(32)))))
    env = gym.make("Wide-v0").unwrapped
    observation, info = env.reset(options={"cells": [2, 0]})
    for mask in (info["action_mask"], env.action_masks(), env.game.masks(observation)[0]):
        assert np.flatnonzero(mask).tolist() == [2, 31]
    assert set(pargym.make_solver("random", env).predict([observation] * 50)[0]) == {2, 31}
    assert [env.step(action)[4]["illegal"] for action in (30, 31)] == [True, False]


def test_a_misspelt_field_is_a_short_error(register, capsys):
    @inline
    def step(config, cells, slot, action, legal):
        return config.falt

    register("Typo-v0", fresh(engine=build_engine("Typo", **corridor.RULES | {"step": step})))
    assert main(["compare", "Typo"]) == 2
    *_, last = lines = capsys.readouterr().err.splitlines()
    assert len(lines) <= 3
    assert all(word in last for word in ("step()", __file__, "falt"))


def test_a_rule_of_the_wrong_shape_is_refused():
    with pytest.raises(
        UsageError, match=r"reset of Odd must be an @inline function of \(config, cells, slot\)"
    ):
        build_engine("Odd", **corridor.RULES | {"reset": corridor.step})


def test_an_option_is_checked_by_its_default(register):
    @dataclass(frozen=True, kw_only=True)
    class Windy(Corridor):
        wind: float = 0.5

    register("Windy-v0", Windy)
    assert gym.make("Windy-v0", wind=1).unwrapped.game.config["wind"] == 1.0
    with pytest.raises(UsageError, match="wind must be a number"):
        gym.make("Windy-v0", wind="much")


def test_entry_points_are_found_and_a_broken_one_spoils_nothing(tmp_path):
    (tmp_path / "games-1.dist-info").mkdir()
    (tmp_path / "games-1.dist-info/METADATA").write_text("Name: games\nVersion: 1\n")
    (tmp_path / "games-1.dist-info/entry_points.txt").write_text(
        "[pargym.games]\nbroken = no_such_module\nsound = pargym_puzzle8\n"
    )
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    code = "import sys, pargym, gymnasium as gym; print('numba' in sys.modules, gym.spec('Puzzle8-v0').id)"
    done = subprocess.run([sys.executable, "-c", code], env=env, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.split() == ["False", "Puzzle8-v0"]
    assert "broken (no_such_module) did not load" in done.stderr


def test_a_run_whose_game_is_gone_says_so(register, tmp_path):
    register("Corridor-v0", fresh())
    pargym.train("Corridor-v0", steps=1, out=tmp_path / "run", hyperparams={"n_envs": 2, "n_steps": 8})
    assert pargym.load_agent(tmp_path / "run").game.id == "Corridor-v0"
    del pargym.registry.GAMES["Corridor-v0"], gym.registry["Corridor-v0"]
    with pytest.raises(UsageError, match=r"Corridor-v0.*install") as raised:
        pargym.load_agent(tmp_path / "run")
    assert "damaged" not in str(raised.value)
