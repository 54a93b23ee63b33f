"""What every solver must do, beyond what `check_game` asks of it."""

import gymnasium as gym
import numpy as np
import pytest
from playing import SMALL, make, make_vec, positions
from scipy.stats import chisquare

from pargym.envs.lookup import make_game
from pargym.registry import GAMES
from pargym.solvers import list_solvers, make_solver, par_name

CASES = [
    pytest.param(env_id, SMALL.get(env_id, {}), name, id=f"{env_id}-{name}")
    for env_id in GAMES
    for name in list_solvers(env_id, env_kwargs=SMALL.get(env_id))
]
BIG_FIELD = ("RRGGBBYY",) * 8


@pytest.mark.parametrize(("env_id", "options", "name"), CASES)
def test_predict_has_the_shapes_of_stable_baselines(env_id, options, name):
    solver, compact = make_solver(name, env_id, env_kwargs=options), positions(env_id, 3, 1, **options)
    actions, state = solver.predict(compact, deterministic=True, action_masks="ignored")
    assert (actions.shape, state, solver.predict(compact[0])[0].shape) == ((3,), None, ())


@pytest.mark.parametrize(("env_id", "options", "name"), CASES)
def test_a_final_observation_is_no_error(env_id, options, name):
    env = make(env_id, **options)
    solver, driver = make_solver(name, env), make_solver(par_name(env.game), env)
    observation, terminated = env.reset(seed=0)[0], False
    while not terminated:
        observation, _, terminated, _, _ = env.step(
            4 if env_id == "WaTor-v0" else driver.predict(observation)[0]
        )
    assert solver.predict(observation)[0] in env.action_space
    if hasattr(solver, "action_values"):
        assert solver.action_values(observation).tolist() == [0] * env.action_space.n


@pytest.mark.parametrize(("env_id", "options", "name"), CASES)
def test_an_observation_outside_the_space_is_refused(env_id, options, name):
    game = make_game(env_id, options)
    solver, compact = make_solver(name, game), positions(env_id, 1, 1, **options)
    for bad in (
        compact + 100,
        compact - 100,
        compact + 0.5,
        compact[:, 1:],
        game.onehot(compact) * 0.5,
        None,
    ):
        with pytest.raises(ValueError, match="observation"):
            solver.predict(bad)


def test_random_is_uniform_over_the_legal_actions():
    actions, _ = make_solver("random", "Hanoi-v0", seed=0).predict([[0, 1, 2, 2]] * 3000, deterministic=True)
    assert np.unique(actions).tolist() == [0, 1, 3]
    assert chisquare(np.unique(actions, return_counts=True)[1]).pvalue > 0.001


@pytest.mark.parametrize(
    ("env_id", "options", "names", "par"),
    [
        ("Hanoi-v0", {}, "random recursive optimal", "optimal"),
        ("Hanoi-v0", {"disks": 16}, "random recursive", "recursive"),
        ("Hanoi-v0", {"disks": 12, "pegs": 4}, "random optimal", "optimal"),
        ("Hanoi-v0", {"disks": 13, "pegs": 4}, "random", None),
        ("BricRobo-v0", {"field": ("RGBYR",) * 5}, "random maze optimal", "optimal"),
        ("BricRobo-v0", {"field": BIG_FIELD}, "random maze", "maze"),
        ("WaTor-v0", {}, "random instinct nearest scent", "scent"),
        ("Slide2048-v0", {}, "random root-focused expectimax", "expectimax"),
        ("Slide2048-v0", {"rows": 3, "cols": 3}, "random root-focused expectimax optimal", "optimal"),
    ],
)
def test_which_solvers_apply_and_which_is_par(env_id, options, names, par):
    assert list_solvers(env_id, env_kwargs=options) == names.split()
    assert par_name(make_game(env_id, options)) == par


def test_options_are_read_from_any_kind_of_env():
    for env in (
        gym.make("Hanoi-v0", pegs=4),
        make_vec("Hanoi-v0", 2, pegs=4),
        gym.make_vec("Hanoi-v0", 2, "sync", pegs=4),
    ):
        assert list_solvers(env) == ["random", "optimal"]
    with pytest.raises(TypeError, match="pargym env"):
        list_solvers(gym.make("CartPole-v1"))


def test_a_wrong_name_or_setting_says_what_applies():
    with pytest.raises(ValueError, match="no solver 'maze'; choose from random, recursive, optimal"):
        make_solver("maze", "Hanoi-v0")
    with pytest.raises(ValueError, match=r"up to 36 circles.*choose from random, maze"):
        make_solver("optimal", "BricRobo-v0", env_kwargs={"field": BIG_FIELD})
    with pytest.raises(TypeError, match="no setting 'deep'; it takes depth"):
        make_solver("expectimax", "Slide2048-v0", deep=3)
    with pytest.raises(ValueError, match="depth must be"):
        make_solver("expectimax", "Slide2048-v0", depth=0)
