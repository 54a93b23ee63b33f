"""What the shared batch and its interfaces do for every registered game."""

import copy
import json
import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from playing import make, make_vec

from pargym.registry import GAMES

# For the games that do not take their cells as a given position.
POSITIONS = {
    "Hanoi-v0": {"pegs": [0, 0, 1, 2]},
    "BricRobo-v0": {"blocks": {"green": (0, 0), "black": (1, 1), "blue": (2, 1), "red": (3, 3)}},
    "WaTor-v0": {"world": "\n".join(["@fS" + "." * 37] + ["f." * 20] * 39)},
    "Slide2048-v0": {"board": [[2, 2, 0, 0], *[[0] * 4] * 3]},
}
WITH_CHANCE = {"Hanoi-v0": {"start": "random"}}


@pytest.fixture(params=GAMES)
def env_id(request):
    return request.param


@pytest.fixture
def short(env_id):
    """Options under which episodes differ and end soon."""
    return {"max_steps": 12, **WITH_CHANCE.get(env_id, {})}


def actions_for(env, *shape):
    return np.random.default_rng(0).integers(env.unwrapped.game.n_actions, size=shape)


def rollout(env, steps=40):
    results = []
    for action in actions_for(env, steps):
        results.append(env.step(action))
        if any(results[-1][2:4]):
            results.append(env.reset())
    return results


def same(a, b):
    return data_equivalence(a, b, exact=True)


@pytest.mark.parametrize("observation", ["onehot", "compact"])
def test_gymnasium_finds_nothing_to_warn_of_in_any_render_mode(env_id, observation):
    with warnings.catch_warnings(action="error"):
        check_env(gym.make(env_id, observation=observation).unwrapped)


def test_onehot_is_the_flattened_compact_observation(env_id, short):
    onehot, compact = gym.make(env_id, **short), make(env_id, **short)
    assert same(onehot.reset(seed=3)[1], compact.reset(seed=3)[1])
    for wide, narrow in zip(rollout(onehot), rollout(compact), strict=True):
        assert (wide[0].dtype, narrow[0].dtype) == (np.float32, np.int64)
        assert np.array_equal(wide[0], gym.spaces.flatten(compact.observation_space, narrow[0]))
        assert np.array_equal(compact.game.compact(wide[0])[0], narrow[0])


def test_masks_and_info_describe_the_position_just_returned(env_id):
    env = make(env_id)
    keys = env.reset(seed=0)[1].keys()
    for action in actions_for(env, 300):
        was_legal = env.action_masks()[action]
        observation, _, terminated, truncated, info = env.step(action)
        assert info.keys() == keys
        assert info["illegal"] is not bool(was_legal)
        assert (info["action_mask"].dtype, env.action_masks().dtype) == (np.int8, np.bool_)
        assert np.array_equal(info["action_mask"], env.action_masks())
        assert np.array_equal(info["action_mask"], env.game.masks(observation)[0])
        assert info["action_mask"].all() or not terminated
        if terminated or truncated:
            env.reset()


def test_repeating_one_action_ends_the_episode_for_good(env_id):
    env = make(env_id)
    with pytest.raises(ResetNeeded):
        env.step(0)
    env.reset(seed=0)
    assert any(any(env.step(0)[2:4]) for _ in range(1000))
    with pytest.raises(ResetNeeded):
        env.step(0)


def present(infos):
    """Only the entries that their masks vouch for."""
    shown = {}
    for key, value in infos.items():
        if isinstance(value, dict):
            shown[key] = present(value)
        elif not key.startswith("_"):
            shown[key] = [
                np.asarray(v).tolist() if has else None
                for v, has in zip(value, infos[f"_{key}"], strict=True)
            ]
    return shown


@pytest.mark.parametrize("cut", [{}, {"max_episode_steps": 5}])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_native_batch_is_gymnasiums_loop_over_single_envs(env_id, short, mode, cut):
    native = gym.make_vec(env_id, 4, autoreset_mode=mode.value, **short, **cut)
    looped = gym.make_vec(env_id, 4, "sync", {"autoreset_mode": mode}, **short, **cut)
    assert (native.observation_space, native.action_space) == (looped.observation_space, looped.action_space)
    assert native.metadata["autoreset_mode"] is mode

    def both(call):
        ours, theirs = call(native), call(looped)
        assert same(ours[:-1], theirs[:-1])
        assert present(ours[-1]) == present(theirs[-1])
        return ours

    both(lambda envs: envs.reset(seed=7))
    for step, actions in enumerate(actions_for(native, 50, 4)):
        _, _, terminated, truncated, _ = both(lambda envs, actions=actions: envs.step(actions))
        mask = (terminated | truncated) & (mode is AutoresetMode.DISABLED)
        mask[1] |= step % 12 == 11  # also just as an automatic reset is due
        if mask.any():
            seeds = [None, step, None, 2**64 - 1]
            both(lambda envs, mask=mask, seeds=seeds: envs.reset(seed=seeds, options={"reset_mask": mask}))


def test_without_autoreset_an_ended_env_must_be_reset(env_id):
    envs = make_vec(env_id, 2, max_steps=1, autoreset_mode="Disabled")
    with pytest.raises(ResetNeeded):
        envs.reset(options={"reset_mask": np.array([True, False])})
    envs.reset()
    envs.step([0, 0])
    options = {"reset_mask": np.array([True, False])}
    envs.reset(options=options)
    assert "reset_mask" in options
    with pytest.raises(ResetNeeded):
        envs.step([0, 0])


def test_seeds_wrap_and_unseeded_envs_differ(env_id, short):
    wrapped = make_vec(env_id, 3, **short).reset(seed=np.uint64(2**64 - 1))[0]
    assert same(wrapped, np.array([make(env_id, **short).reset(seed=s)[0] for s in (2**64 - 1, 0, 1)]))
    first, second = (make_vec(env_id, 50, **short).reset()[0] for _ in range(2))
    assert not same(first, second)
    assert len(np.unique(first, axis=0)) > 10


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_no_returned_array_is_changed_later(env_id, short, mode):
    envs = gym.make_vec(env_id, 3, autoreset_mode=mode, **short)
    envs.reset(seed=0)
    kept = [(result := envs.step(actions), copy.deepcopy(result)) for actions in actions_for(envs, 30, 3)]
    assert all(same(result, copied) for result, copied in kept)


def test_a_given_position_holds_for_one_episode_in_every_env(env_id, short):
    env = make(env_id, **short)
    env.reset(seed=99)
    position = POSITIONS.get(env_id) or {"cells": env.get_state()["cells"]}
    options = position | {"from_another_library": 1}
    given = env.reset(seed=0, options=options)[0]
    assert same(given, env.reset(seed=1, options=options)[0])
    assert not same(given, env.reset()[0])
    assert (make_vec(env_id, 3, **short).reset(options=options)[0] == given).all()


@pytest.mark.parametrize(
    "bad", [-1, 99, 2**70, 1.0, True, np.True_, "0", None, [0], np.array([0]), np.array(0.0)]
)
def test_a_bad_action_changes_nothing(env_id, bad):
    env, envs = make(env_id), make_vec(env_id, 2)
    env.reset(seed=0)
    envs.reset(seed=0)
    untouched = copy.deepcopy(envs)
    before = env.get_state()
    with pytest.raises(ValueError, match="action"):
        env.step(bad)
    with pytest.raises(ValueError, match="action"):
        envs.step([1, bad])
    assert env.get_state() == before
    assert same(envs.step([np.int8(1), np.array(2)]), untouched.step(np.array([1, 2], np.uint8)))


@pytest.mark.parametrize("bad", [[0, -1], [0, 99], [0, 2**63], [0.0, 1.0], [True, False], [0], [[0], [1]], 0])
def test_a_bad_array_of_actions_is_refused(env_id, bad):
    envs = make_vec(env_id, 2)
    envs.reset(seed=0)
    with pytest.raises(ValueError, match="action"):
        envs.step(np.array(bad))


def test_a_bad_reset_leaves_the_episode_running(env_id):
    env = make(env_id)
    env.reset(seed=0)
    env.step(1)
    before = env.get_state()
    for seed in (-1, 2**64, 1.5, "1", True):
        with pytest.raises(ValueError, match="seed"):
            env.reset(seed=seed)
    with pytest.raises(ValueError, match="must"):
        env.reset(seed=5, options={env.game.position_key: 7})
    assert env.get_state() == before


@pytest.mark.parametrize(
    "clone",
    [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env)), "state"],
    ids=["deepcopy", "pickle", "state"],
)
@pytest.mark.parametrize("render_mode", ["human", "rgb_array"])
def test_a_copy_has_the_same_future(env_id, short, clone, render_mode):
    env = make(env_id, render_mode=render_mode, **short)
    env.reset(seed=0)
    env.step(1)
    env.render()
    if clone == "state":
        twin = make(env_id, **short)
        twin.set_state(json.loads(json.dumps(env.get_state())))
    else:
        twin = clone(env)
    env.render_mode = twin.render_mode = None
    assert same(rollout(env), rollout(twin))
    env.close()


def test_restoring_with_a_seed_keeps_the_position_and_replaces_the_future(env_id, short):
    env = make(env_id, **short)
    start, state = env.reset(seed=0), env.get_state()
    futures = []
    for seed in (1, 1, 2):
        assert same(env.set_state(state, seed=seed), start)
        futures.append(rollout(env))
    assert same(futures[0], futures[1])
    assert not same(futures[0], futures[2])


def test_a_bad_state_is_refused_and_changes_nothing(env_id):
    env = make(env_id)
    env.reset(seed=0)
    state = env.get_state()
    cells = np.array(state["cells"])
    for change, cause in [
        ({"format": 2}, "upgrade"),
        ({"env": "Other-v0"}, "Other-v0"),
        ({"env_kwargs": state["env_kwargs"] | {"max_steps": 7}}, "max_steps=7"),
        ({"cells": (cells + 77).tolist()}, "damaged"),
        ({"cells": (cells - 256).tolist()}, "damaged"),
        ({"cells": state["cells"][1:]}, "damaged"),
        ({"stream": None}, "damaged"),
        ({"steps": -1}, "steps"),
    ]:
        with pytest.raises(ValueError, match=cause):
            env.set_state(state | change)
    assert env.get_state() == state


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_every_option_refuses_nonsense_by_name(env_id):
    for name in [*make(env_id).game.options(), "render_mode", "no_such_option"]:
        for bad in (-1, True, "nonsense", float("nan")):
            with pytest.raises((ValueError, TypeError), match=name), warnings.catch_warnings(action="ignore"):
                gym.make_vec(env_id, 1, **{name: bad})


@pytest.mark.parametrize(
    "bad",
    [
        {"num_envs": 0},
        {"num_envs": 10**10},
        {"num_threads": 0},
        {"max_episode_steps": 0},
        {"autoreset_mode": "x"},
    ],
)
def test_a_bad_batch_is_refused(env_id, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        gym.make_vec(env_id, **bad)


def test_a_batch_renders_each_env(env_id, short):
    for mode in ("ansi", "rgb_array"):
        envs, env = make_vec(env_id, 2, render_mode=mode, **short), make(env_id, render_mode=mode, **short)
        envs.reset(seed=4)
        env.reset(seed=5)
        assert same(envs.render()[1], env.render())
