"""`set_starts`."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from playing import make, make_vec
from scipy.stats import chisquare

from pargym.errors import UsageError
from pargym.registry import GAMES

PEGS = [[0, 1], [1, 0], [1, 1], [2, 1], [0, 2]]
STARTS = [{"pegs": pegs} for pegs in PEGS]


@pytest.mark.parametrize("weights", [None, [0, 1, 0, 7, 2], [1e308, 1e308, 0, 1e308, 0]])
def test_starts_are_drawn_by_their_weights(weights):
    envs = make_vec("Hanoi-v0", 20_000, disks=2)
    envs.set_starts(STARTS, weights=weights)
    observations = envs.reset(seed=0)[0]
    counts = np.array([(observations == pegs).all(axis=1).sum() for pegs in PEGS])
    shares = np.divide(weights, max(weights)) if weights else np.ones(5)
    assert counts[shares > 0].sum() == 20_000
    assert chisquare(counts[shares > 0], shares[shares > 0] / shares.sum() * 20_000).pvalue > 0.01


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("env_id", GAMES)
def test_automatic_resets_use_the_starts_as_single_envs_do(env_id, mode):
    source = make_vec(env_id, 5, max_steps=4)
    source.reset(seed=100)
    actions = np.random.default_rng(0).integers(source.single_action_space.n, size=(33, 5))
    pool = [source.step(row)[0] for row in actions[:3]][-1].tolist()
    native = make_vec(env_id, 3, max_steps=4, autoreset_mode=mode, num_threads=2)
    looped = gym.make_vec(env_id, 3, "sync", {"autoreset_mode": mode}, max_steps=4, observation="compact")
    native.set_starts(source.get_states(), weights=range(5))
    looped.call("set_starts", source.get_states(), weights=range(5))
    native = pickle.loads(pickle.dumps(native))

    assert native.reset(seed=7)[0].tolist() == looped.reset(seed=7)[0].tolist()
    ended, begun = np.zeros(3, bool), []
    for step, row in enumerate(actions[3:, :3]):
        ours, theirs = native.step(row), looped.step(row)
        assert [part.tolist() for part in ours[:4]] == [part.tolist() for part in theirs[:4]]
        assert step > 2 or not ours[3].any()  # the states were at step 3 of 4, and the episodes begin at 0
        begun += ours[0][ended if mode is AutoresetMode.NEXT_STEP else ours[2] | ours[3]].tolist()
        ended = ours[2] | ours[3]
    assert len(begun) > 10
    assert all(observation in pool[1:] for observation in begun)


def test_an_episode_from_a_state_has_its_board_but_not_its_score_or_its_stream():
    env = make("Slide2048-v0")
    env.reset(seed=0)
    board, *_, info = [env.step(step % 4) for step in range(20)][-1]
    assert info["score"] > 0
    envs = make_vec("Slide2048-v0", 8)
    envs.set_starts([env.get_state()])
    boards, infos = envs.reset(seed=0)
    assert (boards == board).all()
    assert not infos["score"].any()
    assert len(np.unique(envs.step(infos["action_mask"].argmax(axis=1))[0], axis=0)) > 4


def test_starts_are_copied_and_leave_running_episodes_and_given_positions_alone():
    envs = make_vec("Hanoi-v0", 2, disks=2)
    envs.reset()
    starts = envs.states_of([1, 1])
    envs.set_starts(starts)
    starts[0] = envs.states_of([2, 0])
    assert envs.step([0, 0])[0].tolist() == [[1, 0], [1, 0]]
    assert envs.reset(options={"reset_mask": np.array([False, True])})[0].tolist() == [[1, 0], [1, 1]]
    assert envs.reset(options={"pegs": [0, 2]})[0].tolist() == [[0, 2], [0, 2]]
    assert envs.reset()[0].tolist() == [[1, 1], [1, 1]]


def test_none_restores_the_games_own_episodes():
    env = make("BricRobo-v0")
    own = env.reset(seed=1)[0].tolist()
    env.reset(seed=2)
    env.set_starts([env.get_state()])
    assert env.reset(seed=1)[0].tolist() != own
    env.set_starts(None)
    assert env.reset(seed=1)[0].tolist() == own


@pytest.mark.parametrize(
    ("starts", "weights", "cause"),
    [
        ([], None, "one or more"),
        (STARTS[0], None, "list of positions"),
        (np.array(PEGS), None, "states_of"),
        ([STARTS[0], {"peg": [0, 0]}], None, "start 1: .* the key 'pegs'"),
        ([STARTS[0], {"pegs": [0, 3]}], None, "start 1: pegs must"),
        ([{"format": 1}], None, "start 0: this state is damaged"),
        (None, [1], "weights need starts"),
        *((STARTS[:2], bad, "weights must") for bad in ([1], [0, 0], [-1, 2], [1, np.nan], [1, np.inf])),
        *((STARTS[:2], bad, "weights must") for bad in ("12", ["1", "2"], [[1], [1, 2]], 1)),
    ],
)
def test_bad_starts_are_refused_and_the_old_ones_stay(starts, weights, cause):
    env = make("Hanoi-v0", disks=2)
    env.set_starts(STARTS[2:3])
    with pytest.raises(UsageError, match=cause):
        env.set_starts(starts, weights=weights)
    assert copy.deepcopy(env).reset()[0].tolist() == PEGS[2]


def test_a_given_position_that_is_final_is_refused_and_changes_nothing():
    env = make("Puzzle8-v0")
    env.reset(seed=0)
    before = env.get_state()
    with pytest.raises(UsageError, match="already over"):
        env.reset(seed=1, options={env.game.position_key: [1, 2, 3, 4, 5, 6, 7, 8, 0]})
    assert env.get_state() == before


def test_a_final_position_is_no_start_but_a_truncated_one_is():
    envs = make_vec("Hanoi-v0", 1, disks=2, max_steps=1)
    with pytest.raises(UsageError, match="already over at start 1"):
        envs.set_starts(envs.states_of([[0, 0], [2, 2]]))
    envs.reset()
    assert envs.step([0])[3].all()
    envs.set_starts(envs.get_states())
    assert envs.step([0])[0].tolist() == [[1, 0]]
