"""Functions, wrappers, positions and other envs, against plain loops and known answers."""

import itertools
import json
import random
import shlex

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import StickyAction, TransformObservation, TransformReward
from toy_text import TAXI

import pargym
from pargym import Policy, UsageError, compare
from pargym.evaluation.statistics import ReturnSample, mean_interval
from pargym.scripts.main import main
from pargym.solvers.hanoi import moves

SEED = 10**9
NAMES = ["AB", "AC", "BA", "BC", "CA", "CB"]
BEST = [NAMES.index(a + b) for a, b in moves(4)]
SCATTERED = {"disks": 3, "start": "random"}


def plain_returns(env, act, episodes):
    returns = []
    for seed in range(SEED, SEED + episodes):
        (observation, _), total, over = env.reset(seed=seed), 0, False
        while not over:
            observation, reward, terminated, truncated, _ = env.step(act(observation))
            total, over = total + reward, terminated or truncated
        returns.append(total)
    return returns


def test_a_function_may_remember():
    plan = itertools.cycle(BEST)
    assert compare("Hanoi-v0", {"plan": lambda _: next(plan), "r": "random"})["plan"].mean == -15


def test_a_function_gets_the_info_with_the_step_and_the_seed():
    seen = set()

    def planned(observation, info):
        seen.add((info["seed"], tuple(info["action_mask"])) if info["step"] == 0 else None)
        return np.int8(BEST[info["step"]])

    assert compare("Hanoi-v0", [planned, "optimal"], episodes=2)["planned"].mean == -15
    assert seen == {None, (SEED, (1, 1, 0, 0, 0, 0)), (SEED + 1, (1, 1, 0, 0, 0, 0))}


@pytest.mark.parametrize("episodes", [100, "all"])
def test_a_function_that_draws_is_not_called_deterministic(episodes):
    result = compare(
        "Hanoi-v0", {"f": lambda _: random.randrange(6)}, episodes=episodes, env_kwargs={"disks": 5}
    )
    assert (result["f"].successes.any(), result["f"].deterministic) == (False, False)
    assert result["f"].interval[1] > result["f"].mean == -256


def test_copies_of_a_policy_get_about_the_interval_of_one():
    result = compare("WaTor-v0", {"group": ["nearest"] * 3, "one": "nearest", "scent": "scent"})
    assert result.difference("group", "scent") == result.difference("one", "scent")
    mean, (low, high) = result.difference("group", "scent")
    assert mean == pytest.approx(result["one"].mean - result["scent"].mean)
    assert (mean, low, high) == pytest.approx((-4.5, -13.4, 4.6), abs=2)


def test_a_difference_is_the_first_less_the_second():
    result = compare("Hanoi-v0", ["random", "optimal"], episodes=20)
    mean, (low, high) = result.difference("optimal", "random")
    assert 0 < low < mean == pytest.approx(-15 - result["random"].mean)
    assert result.difference("random", "optimal").interval == pytest.approx((-high, -low))
    assert f"{-mean:+.1f} [" in str(result)


def test_two_exact_solvers_do_not_differ():
    result = compare("Hanoi-v0", ["recursive", "optimal"], episodes=20, env_kwargs=SCATTERED)
    assert result["recursive"].interval == result["optimal"].interval


def test_there_is_no_score_where_par_is_not_above_random():
    result = compare("Slide2048-v0", env_kwargs={"max_steps": 10})
    assert [each.score for each in result.values()] == [None] * 3
    assert "did no better than random" in " ".join(result.notes)


def test_every_test_layout_of_bricrobo_gives_the_known_sums():
    result = compare(
        "BricRobo-v0", ["optimal", "pretrained", "maze"], episodes="all", env_kwargs={"split": "test"}
    )
    found = {name: (each.returns.sum(), len(each.failures), each.interval) for name, each in result.items()}
    assert found == {
        "optimal": (151_465, 0, None),
        "pretrained": (140_285, 20, None),
        "maze": (105_265, 343, None),
    }
    assert len(set(result.seeds)) == 7010

    # Blocks of 100 mostly miss the rare failures, and their intervals must still hold the exact mean.
    agent = result["pretrained"]
    blocks = np.random.default_rng(0).choice(agent.returns, (500, 100))
    intervals = np.array([mean_interval(ReturnSample(block, agent.bounds)) for block in blocks])
    assert np.mean((intervals[:, 0] <= agent.mean) & (agent.mean <= intervals[:, 1])) >= 0.93


@pytest.mark.slow
def test_every_layout_of_bricrobo_gives_the_known_sums():
    result = compare("BricRobo-v0", ["optimal", "maze"], episodes="all")
    found = [(len(each.returns), each.returns.sum(), len(each.failures)) for each in result.values()]
    assert found == [(70_590, 1_523_888, 0), (70_590, 1_042_163, 3574)]


def test_few_starts_are_repeated_equally_on_seeds_that_deal_them():
    result, env = (
        compare("Hanoi-v0", ["optimal"], episodes="all", env_kwargs=SCATTERED),
        gym.make("Hanoi-v0", **SCATTERED),
    )
    _, counts = np.unique([env.reset(seed=seed)[0] for seed in result.seeds], axis=0, return_counts=True)
    assert counts.tolist() == [4] * 26


@pytest.mark.parametrize(
    ("env", "settings", "cause"),
    [
        ("Slide2048-v0", {"episodes": "all"}, "chance in play"),
        ("Hanoi-v0", {"episodes": "all", "wrappers": [lambda env: env]}, "no wrappers"),
        ("Hanoi-v0", {"episodes": "all", "env_kwargs": {"disks": 13, "start": "random"}}, "1,000,000"),
        ("Hanoi-v0", {"positions": [{"pegs": [2, 2, 2, 2]}]}, r"positions\[0\].*not all 2"),
        ("Hanoi-v0", {"positions": [[0, 0, 0, 0]]}, "a dict"),
        ("Hanoi-v0", {"par": "nobody"}, "par must be"),
    ],
)
def test_what_cannot_be_done_is_refused(env, settings, cause):
    with pytest.raises(UsageError, match=cause):
        compare(env, ["random"], **settings)


def test_positions_set_the_episodes():
    positions = [{"pegs": [0, 2, 2, 2]}, {"pegs": [0, 0, 2, 2]}, {"pegs": [1, 1, 1, 1]}]
    assert compare("Hanoi-v0", ["optimal"], positions=positions)["optimal"].returns.tolist() == [-1, -3, -15]


def test_under_sticky_actions_a_solver_scores_what_a_plain_loop_gives():
    def sticky(env):
        return StickyAction(env, 0.25)

    solver = pargym.make_solver("optimal", "Hanoi-v0")
    expected = plain_returns(sticky(gym.make("Hanoi-v0")), lambda seen: solver.predict(seen)[0], 40)
    result = compare("Hanoi-v0", ["optimal"], episodes=40, wrappers=[sticky])["optimal"]
    assert result.returns.tolist() == expected
    assert result.regrets.tolist() == [-15 - each for each in expected]
    assert result.interval[0] < result.mean < -15


def test_wrappers_change_neither_the_returns_nor_what_solvers_see():
    wrappers = [
        lambda env: TransformReward(env, abs),
        lambda env: TransformObservation(env, np.negative, None),
    ]
    seen = []

    def planned(observation, info):
        seen.append(observation.min())
        return BEST[info["step"]]

    result = compare("Hanoi-v0", [planned, "optimal"], episodes=2, wrappers=wrappers)
    assert (result["planned"].mean, result["optimal"].mean, set(seen)) == (-15, -15, {-1})


@pytest.mark.parametrize(
    ("actions", "kind", "step"),
    [
        (itertools.chain(BEST[:2], itertools.repeat(0)), "illegal", 2),
        (itertools.chain(BEST[:3], itertools.cycle([5, 3])), "loop", 2),
    ],
)
def test_a_failure_has_its_kind_and_the_step_from_which_it_was_so(actions, kind, step):
    result = compare("Hanoi-v0", {"f": lambda _: next(actions), "o": "optimal"}, episodes=1)
    assert result["f"].failures == [(SEED, kind, step, 0)]
    assert result["o"].failures == []


def test_other_failures_are_timeouts_and_losses():
    assert compare("Hanoi-v0", ["optimal"], episodes=1, env_kwargs={"max_steps": 9})["optimal"].failures[0][
        1:3
    ] == ("timeout", 9)
    assert {each.kind for each in compare("WaTor-v0", ["random"], episodes=5)["random"].failures} == {"lost"}
    assert (
        compare("Slide2048-v0", ["random"], episodes=2, env_kwargs={"rows": 2, "cols": 2})["random"].failures
        is None
    )


def test_the_trace_has_every_move(tmp_path):
    plan = iter([2, 1])
    compare(
        "Hanoi-v0",
        {"f": lambda _: next(plan), "o": "optimal"},
        episodes=1,
        env_kwargs={"disks": 1},
        trace=tmp_path / "t.jsonl",
    )
    lines = list(map(json.loads, (tmp_path / "t.jsonl").read_text().splitlines()))
    shared = {"run": 0, "seed": SEED, "observation": [0], "reward": -1, "best_action": 1}
    assert lines == [
        shared | {"policy": "f", "step": 0, "action": 2, "illegal": True, "regret": 1},
        shared | {"policy": "f", "step": 1, "action": 1, "illegal": False, "regret": 0},
        shared | {"policy": "o", "step": 0, "action": 1, "illegal": False, "regret": 0},
    ]


def test_a_sampling_agent_repeats_whatever_the_jobs():
    policies = {"p": Policy("pretrained", deterministic=False), "greedy": "pretrained", "r": "random"}
    one, two = (
        compare("WaTor-v0", policies, episodes=130, env_kwargs={"max_steps": 30}, jobs=jobs)
        for jobs in (1, 2)
    )
    assert one["p"].returns.tolist() == two["p"].returns.tolist() != one["greedy"].returns.tolist()


def test_any_gymnasium_env_with_a_par_of_the_users(tmp_path):
    def rule(observation):
        return int(observation[2] + observation[3] > 0)

    result = compare("CartPole-v1", {"left": lambda _: 0, "rule": rule}, par="rule", episodes=8)
    assert result["rule"].returns.tolist() == plain_returns(gym.make("CartPole-v1"), rule, 8)
    assert (result["rule"].score, result["random"].score, result["left"].failures) == (1, 0, None)
    assert result["left"].score < 0
    result.save(tmp_path / "c.json")
    assert str(pargym.Comparison.load(tmp_path / "c.json")) == str(result)


def test_an_env_with_continuous_actions_given_as_a_function():
    def push(observation):
        return np.array([np.sign(observation[2])], np.float32)

    result = compare(lambda: gym.make("Pendulum-v1"), [push], episodes=3)
    assert result["push"].returns == pytest.approx(plain_returns(gym.make("Pendulum-v1"), push, 3))


def test_random_obeys_another_envs_mask():
    assert compare(TAXI, ["random"], episodes=5)["random"].returns.min() >= -200  # an illegal move costs 10


def test_an_episode_without_end_names_the_remedy(monkeypatch):
    monkeypatch.setattr("pargym.rollouts.env_rollout.MAX_FOREIGN_STEPS", 50)
    with pytest.raises(UsageError, match="max_episode_steps"):
        compare("CliffWalking-v1", {"up": lambda _: 0})


def test_the_printed_command_shows_the_mistake(tmp_path, monkeypatch):
    position = {"pegs": [1, 0, 2]}
    result = compare(
        "Hanoi-v0", ["random"], positions=[position] * 3, env_kwargs={"disks": 3, "max_steps": 20}
    )
    words, worst, scenes = shlex.split(str(result).splitlines()[-1]), result["random"].mistakes[0], []
    monkeypatch.setattr(
        "pargym.viewer.recording.photograph", lambda race, step, *_: scenes.append(race.scene(step, True))
    )
    assert main([*words[1:], "--record", str(tmp_path / "a.png")]) == 0
    (shot,) = scenes[0].shots
    assert (shot.turn.action, *shot.explanation.mistake[:2]) == (
        worst.action,
        worst.regret,
        worst.best_action,
    )
    assert scenes[0].game.max_steps == 20
