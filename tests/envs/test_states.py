"""`get_states`, `set_states` and `states_of`."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence
from playing import make, make_vec, positions

from pargym.errors import UsageError
from pargym.registry import GAMES

BOARD_GAMES = ["Hanoi-v0", "BricRobo-v0", "Slide2048-v0"]


def play(envs, steps=25):
    actions = np.random.default_rng(0).integers(envs.single_action_space.n, size=(steps, len(envs)))
    return [envs.step(row) for row in actions]


def same(a, b):
    return data_equivalence(a, b, exact=True)


def running(env_id, count=6, **options):
    envs = make_vec(env_id, count, **{"max_steps": 12} | options)
    envs.reset(seed=0)
    return envs, play(envs, 7)[-1]


@pytest.mark.parametrize("env_id", GAMES)
def test_states_carry_the_whole_future_to_another_batch(env_id):
    envs, (observations, *_, infos) = running(env_id)
    states = pickle.loads(pickle.dumps(envs.get_states()))
    future = play(envs)
    for other in (envs, make_vec(env_id, 6, max_steps=12, num_threads=2)):
        restored, restored_infos = other.set_states(states)
        assert same(restored, observations)
        assert same(restored_infos["action_mask"], infos["action_mask"])
        assert same(play(other), future)


@pytest.mark.parametrize("seeds", [5, [5, 6, 7], np.arange(5, 8)])
def test_seeds_replace_the_streams_as_in_a_single_env(seeds):
    envs, env = make_vec("Slide2048-v0", 3), make("Slide2048-v0")
    envs.reset(seed=0)
    env.reset(seed=0)
    state = env.get_state()
    envs.set_states(envs.get_states()[[0, 0, 0]], seeds=seeds)
    boards = [envs.step([action] * 3)[0] for action in range(4)][-1]
    assert len(np.unique(boards, axis=0)) == 3
    for board, seed in zip(boards, (5, 6, 7), strict=True):
        env.set_state(state, seed=seed)
        assert same([env.step(action)[0] for action in range(4)][-1], board)


@pytest.mark.parametrize(
    "rows",
    [2, -1, np.int64(3), slice(1, 5, 2), [4, 4, 0], np.arange(6) % 2 == 0, np.nonzero([0, 1, 1]), ...],
    ids=str,
)
def test_states_are_read_and_assigned_as_an_array_is(rows):
    envs, (observations, *_) = running("Slide2048-v0")
    states, fresh = envs.get_states(), envs.reset(seed=50)[0]
    part = states[rows]
    shown = make_vec("Slide2048-v0", len(part), max_steps=12).set_states(part)[0]
    assert same(shown, np.atleast_2d(observations[rows]))

    pool = envs.get_states()
    copied, before = copy.copy(pool), fresh.copy()
    pool[rows], fresh[rows] = part, observations[rows]
    assert same(envs.set_states(pool)[0], fresh)
    assert same(envs.set_states(list(copied))[0], before)


def test_a_bad_index_or_value_is_refused():
    states = running("Hanoi-v0")[0].get_states()
    for rows in (6, (0, 0), None, True, [[0]], 0.5):
        with pytest.raises(IndexError):
            states[rows]
    with pytest.raises(UsageError, match="cannot assign 3 states to 2 rows"):
        states[:2] = states[:3]
    with pytest.raises(TypeError, match="expected states"):
        states[0] = 0
    with pytest.raises(UsageError, match="disks=5, not disks=4"):
        states[:] = running("Hanoi-v0", disks=5)[0].get_states()


def test_states_that_do_not_fit_are_refused_and_change_nothing():
    envs, _ = running("Slide2048-v0", rows=2, cols=3)
    twin, own = copy.deepcopy(envs), envs.get_states()[::-1]
    for states, seeds, cause in [
        (running("Hanoi-v0")[0].get_states(), None, "Hanoi-v0"),
        (running("Slide2048-v0", rows=3, cols=2)[0].get_states(), None, "rows=3"),
        (running("Slide2048-v0", rows=2, cols=3, max_steps=9)[0].get_states(), None, "max_steps=9"),
        (own[:5], None, "each of the 6 envs"),
        (np.zeros((6, 6)), None, "expected states"),
        (own, -1, "seed"),
        (own, np.arange(-1, 5), "seed"),
        (own, [1, 2], "seed"),
    ]:
        with pytest.raises(UsageError, match=cause):
            envs.set_states(states, seeds=seeds)
    assert same(play(envs), play(twin))


@pytest.mark.parametrize("env_id", GAMES)
def test_an_edited_state_is_refused_and_changes_nothing(env_id):
    envs, _ = running(env_id, 2)
    twin, states = copy.deepcopy(envs), envs.get_states()
    size = states._words[1].nbytes
    for byte in np.unique(np.r_[: min(size, 32), size - 64 : size].clip(0)):
        edited = states.copy()
        edited._words[1].view(np.uint8)[byte] ^= 1 << byte % 8
        with pytest.raises(UsageError, match="state 1 is damaged"):
            envs.set_states(edited)
    for words in (states._words * 0, states._words[:, 1:], states._words.astype(np.int8)):
        edited._words = words
        for use in (envs.set_states, envs.set_starts):
            with pytest.raises(UsageError, match="damaged"):
                use(edited)
    assert same(play(envs), play(twin))


def test_relabelled_states_of_other_options_are_refused():
    envs, other = running("Hanoi-v0")[0], running("Hanoi-v0", pegs=5)[0].get_states()
    other._origin = envs.get_states()._origin
    with pytest.raises(UsageError, match="damaged"):
        envs.set_states(other)


def test_a_saved_sea_whose_player_would_outgrow_its_age_is_refused():
    env = make("WaTor-v0")
    env.reset(seed=0)
    state = env.get_state()
    state["cells"][1][state["scalars"]["player"]] = 2**31 - 1
    with pytest.raises(UsageError, match="damaged"):
        env.set_state(state)


def test_an_ended_state_is_treated_as_the_autoreset_mode_says():
    envs = {mode: make_vec("Hanoi-v0", 2, disks=1, autoreset_mode=mode) for mode in gym.vector.AutoresetMode}
    next_step, same_step, disabled = envs.values()
    with pytest.raises(ResetNeeded):
        next_step.get_states()
    states = next_step.states_of([[1], [2]])

    assert next_step.set_states(states)[1]["is_success"].tolist() == [False, True]
    observations, rewards, *_ = next_step.step([3, 3])
    assert (observations.tolist(), rewards.tolist()) == ([[2], [0]], [-1, 0])

    disabled.set_states(states)
    with pytest.raises(ResetNeeded):
        disabled.step([0, 0])

    same_step.reset()
    with pytest.raises(UsageError, match="over in state 1"):
        same_step.set_states(states)
    assert same_step.step([0, 0])[0].tolist() == [[1], [1]]


@pytest.mark.parametrize("form", ["compact", "onehot", "grid", "pixels"])
@pytest.mark.parametrize("env_id", BOARD_GAMES)
def test_states_of_observations_show_them_again_at_step_0(env_id, form):
    envs = gym.make_vec(env_id, 20, observation=form, max_steps=2)
    observations = envs.game.encode(positions(env_id)[-20:], form)
    assert same(envs.set_states(envs.states_of(observations))[0], observations)
    assert len(envs.states_of(observations[0])) == 1
    first, second = play(envs, 2)
    assert not first[3].any()
    assert (first[2] | second[2] | second[3]).all()


def test_states_of_observations_take_the_streams_of_their_envs():
    envs = make_vec("Slide2048-v0", 4)
    boards = envs.reset(seed=3)[0]
    future = play(envs)
    envs.reset(seed=3)
    envs.set_states(make_vec("Slide2048-v0", 1).states_of(boards))
    assert same(play(envs), future)


@pytest.mark.parametrize(
    ("env_id", "observation", "cause"),
    [
        ("WaTor-v0", [0] * 83, "use get_states"),
        ("Hanoi-v0", [0, 0, 0, 3], "outside the space"),
        ("Hanoi-v0", np.zeros((0, 4), int), "at least one"),
        ("BricRobo-v0", [0] * 18, "not a position"),
        ("Slide2048-v0", [0] * 16, "not a position"),
        ("Slide2048-v0", [17] * 16, "not a position"),
    ],
)
def test_states_of_refuses_what_is_no_position(env_id, observation, cause):
    with pytest.raises(UsageError, match=cause):
        make_vec(env_id, 1).states_of(observation)
