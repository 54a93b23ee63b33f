import json
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import pargym
from pargym import UsageError

GAMES = [("Hanoi-v0", {"disks": 2, "start": "random"}), ("BricRobo-v0", {"blocks": 1})]
HANOI = {"disks": 3, "start": "random", "glimpse": 3, "observation": "compact"}


def make(env_id, **options):
    return gym.make(env_id, **{"observation": "compact", "max_steps": 40} | options).unwrapped


@pytest.mark.parametrize(("env_id", "options"), GAMES)
@pytest.mark.parametrize("glimpse", [2, 5])
def test_it_is_the_same_game_seen_now_and_then(env_id, options, glimpse):
    env, plain = make(env_id, glimpse=glimpse, **options), make(env_id, **options)
    levels, actions, random = plain.observation_space.nvec, plain.action_space.n, np.random.default_rng(0)
    assert env.observation_space.nvec.tolist() == [*(levels + 1), actions + 1]
    for seed in range(10):
        assert env.reset(seed=seed)[0].tolist() == [*plain.reset(seed=seed)[0], actions]
        step, outcome = 0, [0, False, False]
        while not any(outcome[1:]):
            step, action = step + 1, random.integers(actions)
            (seen, *outcome, info), (true, *expected, true_info) = env.step(action), plain.step(action)
            if step % glimpse:
                hidden = {"action_mask": np.ones(actions), "illegal": False}
                true, true_info = levels, true_info | hidden | dict.fromkeys({"delivered"} & info.keys(), -1)
            np.testing.assert_equal((seen, outcome, info), ([*true, action], expected, true_info))
            assert env.action_masks().tolist() == info["action_mask"].tolist()


def test_the_three_interfaces_agree_across_resets():
    pytest.importorskip("stable_baselines3")
    options = {"disks": 2, "start": "random", "glimpse": 3, "max_steps": 7}
    mode = {"autoreset_mode": gym.vector.AutoresetMode.SAME_STEP}
    native = gym.make_vec("Hanoi-v0", 40, num_threads=2, **mode, **options)
    looped = gym.make_vec("Hanoi-v0", 40, "sync", vector_kwargs=mode, **options)
    venv = pargym.make_vec_env("Hanoi-v0", n_envs=40, seed=1, env_kwargs=options)
    np.testing.assert_equal([native.reset(seed=1)[0], venv.reset()], [looped.reset(seed=1)[0]] * 2)
    for actions in np.random.default_rng(0).integers(6, size=(20, 40)):
        expected, *_, info = looped.step(actions)
        np.testing.assert_equal([native.step(actions)[0], venv.step(actions)[0]], [expected] * 2)
        np.testing.assert_equal([native.action_masks(), venv.action_masks()], [info["action_mask"] == 1] * 2)


def test_a_state_keeps_the_previous_action_and_fits_only_its_own_game():
    env, other = make("Hanoi-v0", **HANOI), make("Hanoi-v0", **HANOI)
    check_env(env, skip_render_check=True)
    env.reset(seed=0)
    seen, state = env.step(4)[0].tolist(), json.loads(json.dumps(env.get_state()))
    assert other.set_state(state)[0].tolist() == seen == [3, 3, 3, 4]
    assert pickle.loads(pickle.dumps(env)).step(1)[0].tolist() == [3, 3, 3, 1]
    with pytest.raises(UsageError, match="glimpse"):
        make("Hanoi-v0", **HANOI | {"glimpse": 1}).set_state(state)


def remembering():
    """A perfect player, which moves the disks in its head."""
    head, optimal = (
        make("Hanoi-v0", disks=3, max_steps=100),
        pargym.make_solver("optimal", make("Hanoi-v0", disks=3)),
    )

    def act(observation):
        *pegs, previous = observation.tolist()
        position = head.reset(options={"pegs": pegs})[0] if previous == 6 else head.step(previous)[0]
        return optimal.predict(position)[0]

    return act


class Blind:
    def predict(self, observation, action_masks, **_):
        """The first action that is marked legal."""
        assert (action_masks[observation[:, 0] == 3]).all()
        return action_masks.argmax(axis=1), None


@pytest.mark.parametrize("wrappers", [[], [lambda env: gym.wrappers.TransformReward(env, float)]])
def test_solvers_and_the_judge_read_the_true_position(wrappers):
    players = {"optimal": "optimal", "random": "random", "remembers": remembering(), "blind": Blind()}
    result = pargym.compare("Hanoi-v0", players, episodes=10, env_kwargs=HANOI, wrappers=wrappers)
    plain = pargym.compare("Hanoi-v0", "optimal", episodes=10, env_kwargs=HANOI | {"glimpse": 1})
    best = plain["optimal"].returns.tolist()
    assert result["optimal"].returns.tolist() == result["remembers"].returns.tolist() == best
    assert result["remembers"].regrets.sum() == result["remembers"].illegal_moves.sum() == 0
    assert result["random"].illegal_moves.sum() > 0

    env, true, illegal = (
        make("Hanoi-v0", **HANOI, max_steps=100),
        make("Hanoi-v0", disks=3, start="random", max_steps=100),
        0,
    )
    info, over = env.reset(seed=10**9)[1], False
    true.reset(seed=10**9)
    while not over:
        illegal += true.step(action := info["action_mask"].argmax())[-1]["illegal"]
        _, _, terminated, truncated, info = env.step(action)
        over = terminated or truncated
    assert result["blind"].illegal_moves[0] == illegal > 0


def test_a_player_in_text_is_not_told_the_hidden_position():
    prompts = []
    policy = pargym.TextPolicy(lambda messages: prompts.append(messages[-1]["content"]) or "AB")
    pargym.compare("Hanoi-v0", policy, episodes=1, env_kwargs=HANOI | {"max_steps": 4})
    assert ["hidden" in prompt for prompt in prompts] == [False, True, True, False]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: make("Hanoi-v0", glimpse=0), "glimpse must be"),
        (lambda: make("Hanoi-v0", glimpse=2, observation="grid"), "onehot"),
        (
            lambda: pargym.make_solver("optimal", "Hanoi-v0", env_kwargs=HANOI).predict([3, 3, 3, 0]),
            "compare",
        ),
        (lambda: pargym.train("Hanoi-v0", env_kwargs=HANOI, steps=10), "glimpse"),
        (lambda: pargym.tabulate("Hanoi-v0", env_kwargs=HANOI), "glimpse"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(UsageError, match=cause):
        call()
