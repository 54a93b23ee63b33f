import json
import random
import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from doc_examples import run_example
from text_reading import speaker

import pargym
from pargym import TextPolicy, UsageError, compare
from pargym.agents.policy_lookup import resolve
from pargym.envs.lookup import make_game
from pargym.rollouts import episodes
from pargym.viewer.race import Race, line_up

SMALL = {"disks": 2, "start": "random", "max_steps": 6}


def solver_in_words(solver="optimal", env_id="Hanoi-v0", options=SMALL, calls=None):
    speak = speaker(solver, env_id, options)

    def ask(messages):
        if calls is not None:
            calls.append(messages)
        return speak(messages[0]["content"], messages[-1]["content"])

    return ask


def play(policy, env_kwargs=SMALL, **settings):
    return compare(
        "Hanoi-v0", {"m": policy, "o": "optimal"}, env_kwargs=env_kwargs, **{"episodes": 6} | settings
    )


@pytest.mark.parametrize(
    ("env_id", "solver", "options"),
    [
        ("Hanoi-v0", "optimal", {"start": "random"}),
        ("BricRobo-v0", "optimal", {"blocks": 2}),
        ("WaTor-v0", "scent", {"max_steps": 40}),
        ("Slide2048-v0", "root-focused", {"max_steps": 60}),
    ],
)
def test_a_solver_that_plays_in_words_gets_its_own_returns(env_id, solver, options):
    policy = TextPolicy(solver_in_words(solver, env_id, options), concurrency=3)
    result = compare(env_id, {"words": policy, "own": solver}, episodes=5, env_kwargs=options)
    assert result["words"].returns.tolist() == result["own"].returns.tolist()
    assert result["words"].unreadable_share == 0


def test_the_most_calls_are_told_before_the_first(capsys):
    told = []
    play(TextPolicy(lambda _: told.append(capsys.readouterr().err) or ""))
    assert "at most 36 times" in told[0]
    assert len(told) == 36


def test_episodes_that_are_all_one_position_are_warned_of():
    with pytest.warns(UserWarning, match="start=random"):
        play(TextPolicy(lambda _: "AB"), {"disks": 2, "max_steps": 2})


def test_an_unreadable_reply_costs_a_step_and_stays_text_in_the_trace(tmp_path):
    reply = "<b>__import__('os')</b>\x1b[2J"
    result = play(TextPolicy(lambda _: reply), trace=tmp_path / "t.jsonl")["m"]
    assert (result.unreadable_share, result.mean, result.illegal_moves.mean()) == (1, -6, 6)
    line = json.loads((tmp_path / "t.jsonl").read_text().splitlines()[0])
    assert (line["action"], line["reply"], line["regret"]) == (None, reply, 1)


def test_history_shows_the_earlier_turns():
    calls = []
    play(TextPolicy(solver_in_words(calls=calls), history=1), positions=[{"pegs": [0, 0]}], episodes=1)
    roles = [[message["role"][0] for message in call] for call in calls]
    assert roles == [["s", "u"], ["s", "u", "a", "u"], ["s", "u", "a", "u"]]
    assert calls[2][1] == calls[1][3]


@pytest.mark.parametrize(
    ("plan", "length", "solved"), [("1. A to B\n2. A to C\n3. B to C", 3, True), ("AB, AC", 2, False)]
)
def test_a_plan_is_asked_for_once_and_truncates_when_it_runs_out(plan, length, solved):
    calls = []
    result = play(TextPolicy(lambda m: calls.append(m) or plan, plan=True), {"disks": 2}, episodes=1)["m"]
    assert (len(calls), result.lengths[0], result.successes[0], result.truncations[0]) == (
        1,
        length,
        solved,
        not solved,
    )


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: compare("Slide2048-v0", [TextPolicy(str)]), "max_steps"),
        (lambda: compare("WaTor-v0", [TextPolicy(str, plan=True)]), "no chance"),
        (lambda: TextPolicy(str, cache="replies.db"), "model"),
        (lambda: play(TextPolicy(lambda _: None)), "text"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(UsageError, match=cause):
        call()


def test_after_an_error_nothing_is_asked_twice(tmp_path):
    calls, cache = [], {"cache": tmp_path / "r.db", "model": "m"}
    ask = solver_in_words(calls=calls)
    with pytest.raises(UsageError, match=r"seed 100000000\d, step 1.*ZeroDivisionError"):
        play(TextPolicy(lambda messages: ask(messages) if len(calls) < 7 else 1 / 0, **cache))
    result = play(TextPolicy(ask, **cache))
    assert len(calls) == result["o"].lengths.sum() > 7


def test_a_cache_serves_no_other_model_prompt_or_game(tmp_path):
    calls = []

    def count(options=SMALL, model="m", **settings):
        calls.clear()
        play(
            TextPolicy(solver_in_words(calls=calls), cache=tmp_path / "r.db", model=model, **settings),
            options,
        )
        return len(calls)

    first = count()
    assert (count(), count(model="other"), count(SMALL | {"max_steps": 7})) == (0, first, first)
    assert count(history=1) == first - 6  # only an episode's first question is the same


def sampler(cache, calls, model="m"):
    dice = random.Random(len(calls))

    def ask(messages):
        calls.append(messages)
        return dice.choice(["AB", "AC", "BA", "BC", "CA", "CB"])

    return TextPolicy(ask, cache=cache, model=model)


def test_each_run_of_a_group_has_replies_of_its_own_and_the_table_counts_those_cached(tmp_path):
    calls = []
    policy = sampler(tmp_path / "r.db", calls)
    alone = play(policy)["m"]
    group = play([policy] * 3)
    assert group["m"].returns[0].tolist() == alone.returns.tolist()
    assert len(calls) == group["m"].lengths.sum()
    assert (alone.cached_replies, group["m"].cached_replies) == (0, alone.lengths.sum())
    assert re.search(rf"from the cache\n.*\nm .* {alone.lengths.sum()}\n", str(group))
    again = play([policy] * 3)
    assert again["m"].returns.tolist() == group["m"].returns.tolist()
    again.save(tmp_path / "c.json")
    assert pargym.Comparison.load(tmp_path / "c.json")["m"].cached_replies == len(calls)


def test_so_has_each_lane_of_a_group_in_watch(tmp_path):
    calls, game = [], make_game("Hanoi-v0", {"disks": 3, "max_steps": 2})
    Race(game, line_up({"m": [sampler(tmp_path / "r.db", calls)] * 2}, game), 0).scene(9, False)
    assert len(calls) == 4


@pytest.mark.parametrize("entry_point", [compare, partial(pargym.watch, record="never.gif")])
def test_two_other_policies_may_not_share_a_cache_and_a_model(entry_point, tmp_path):
    calls = []
    (tmp_path / "sub").mkdir()
    policies = [sampler(tmp_path / name, calls) for name in ("r.db", "sub/../r.db")]
    with pytest.raises(UsageError, match="model name of its own"):
        entry_point("Hanoi-v0", policies)
    assert not calls
    policies[1] = sampler(tmp_path / "r.db", calls, "other")
    assert compare("Hanoi-v0", policies, episodes=2, env_kwargs=SMALL)["other"].cached_replies == 0


def test_both_rules_hold_for_a_benchmarks_seeds_and_methods(tmp_path):
    calls = []
    task = pargym.TaskSpec("small", "Hanoi-v0", steps=100, env_kwargs=SMALL, episodes=30)

    def method(task, seed):
        return sampler(tmp_path / "r.db", calls)

    scores = pargym.benchmark(method, tasks=[task], seeds=3).scores["method"]
    asked = len(calls)
    assert np.ptp(scores) > 0
    assert pargym.benchmark(method, tasks=[task], seeds=[2]).scores["method"].tolist() == scores[2:].tolist()
    assert len(calls) == asked
    with pytest.raises(UsageError, match="model name of its own"):
        pargym.benchmark({"one": method, "other": method}, tasks=[task], seeds=1)


@pytest.mark.parametrize(("settings", "calls"), [({}, 36), ({"plan": True}, 6)])
def test_progress_follows_each_call(settings, calls, monkeypatch):
    monkeypatch.setattr("pargym.rollouts.episodes._SECONDS_A_REPORT", 0)
    game, advances, done_at_call = make_game("Hanoi-v0", SMALL), [], []
    player = resolve(TextPolicy(lambda _: done_at_call.append(sum(advances)) or "", **settings), game)
    episodes.play(game, player, range(6), None, advances.append)
    assert done_at_call == pytest.approx([6 * call / calls for call in range(calls)])
    assert (min(advances), sum(advances)) == (0, pytest.approx(6))


def triples(disks, source=0, spare=1, target=2):
    if disks == 0:
        return []
    before, after = triples(disks - 1, source, target, spare), triples(disks - 1, spare, source, target)
    return [*before, [disks, source, target], *after]


@pytest.mark.parametrize("wrong", [None, [2, 0, 1], [1, 0, 2]])
def test_a_plan_of_triples_has_its_first_mistake_at_the_wrong_move(wrong, tmp_path):
    plan = triples(8)
    assert plan[96] == [1, 0, 1]
    plan[96] = wrong or plan[96]
    policy = TextPolicy(lambda _: f"<think>moves = [[1, 0, 2]]</think>\nSo:\nmoves = {plan}", plan=True)
    result = play(policy, {"disks": 8}, episodes=1, trace=tmp_path / "t.jsonl")["m"]
    moves = map(json.loads, (tmp_path / "t.jsonl").read_text().splitlines())
    first = next((move for move in moves if move["regret"]), None)
    assert (result.successes[0], result.unreadable_share) == (not wrong, 0)
    assert (first and (first["step"], first["illegal"])) == (wrong and (96, wrong[0] == 2))


def test_a_disk_that_is_not_on_top_makes_a_move_illegal_everywhere():
    reply, game = "Move disk 2 from Peg 1 to Peg 2", make_game("Hanoi-v0", {"disks": 2, "max_steps": 3})
    env = pargym.text_game("Hanoi-v0", env_kwargs={"disks": 2})
    before, _ = env.reset()
    after, *_, info = env.step(reply)
    assert (after, info["illegal"], info["unreadable"]) == (before, True, False)
    assert not env.step(reply.replace("disk 2", "disk 1"))[4]["illegal"]
    shot = Race(game, line_up([TextPolicy(lambda _: reply)], game), 0).scene(0, True).shots[0]
    assert (shot.explanation.verdicts[-1].regret, shot.turn.after.cells.tolist()) == (1, [0, 0])


def test_so_it_does_between_glimpses():
    plan = TextPolicy(lambda _: "moves = [[1, 0, 1], [1, 0, 2], [2, 0, 2], [1, 1, 2]]", plan=True)
    result = play(plan, {"disks": 2, "glimpse": 9}, episodes=1)["m"]
    assert (result.illegal_moves[0], result.regrets[0], result.successes[0]) == (1, 1, True)


def test_kill_9_loses_no_reply(tmp_path):
    script = f"""
import os, pargym
def ask(messages):
    with open("calls", "a") as calls:
        calls.write("x")
    if os.path.getsize("calls") == 10:
        os.kill(os.getpid(), 9)
    return "no move"
policy = pargym.TextPolicy(ask, cache="r.db", model="m")
pargym.compare("Hanoi-v0", [policy, "random"], episodes=3, env_kwargs={SMALL})
"""
    statuses = [subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode for _ in range(2)]
    assert (statuses, len((tmp_path / "calls").read_text())) == ([-9, 0], 3 * 6 + 1)


def test_a_cache_of_format_1_opens(tmp_path):
    path = shutil.copy(Path(__file__).with_name("replies_format_1.db"), tmp_path)
    result = play(TextPolicy(lambda _: 1 / 0, cache=path, model="stored"))
    assert result["m"].returns.tolist() == result["o"].returns.tolist()


def test_watch_shows_each_reply_with_its_verdict_and_asks_once(monkeypatch, tmp_path):
    monkeypatch.setattr("pargym.viewer.replay._MAX_STEPS_KEPT", 3)
    replies = ["Move: AB", "<i>hm</i>\0" * 10**5, "Move: BA", "AB", "AC", "BC"]
    game, left = make_game("Hanoi-v0", {"disks": 2}), iter(replies)
    race = Race(game, line_up([TextPolicy(lambda _: next(left))], game), 0)
    assert race.scene(99, True).step == 6
    shots = [race.scene(step, True).shots[0] for step in range(3)]
    assert [shot.turn.reply for shot in shots] == replies[:3]
    assert [shot.explanation.verdicts[-1].regret for shot in shots] == [0, 1, 2]
    left = iter(replies)
    path = pargym.watch(game, TextPolicy(lambda _: next(left)), explain=True, record=tmp_path / "a.gif")
    assert path.stat().st_size > 10_000


@pytest.mark.filterwarnings("ignore:Warning. all")
def test_the_plans_example_finds_the_first_mistake(tmp_path, monkeypatch):
    (tmp_path / "slipping.py").write_text("def ask(messages):\n    return 'AC, AB, CA'")
    monkeypatch.syspath_prepend(tmp_path)
    printed = run_example(
        "text_hanoi_plans.py", "slipping:ask", "--episodes", 1, "--most-disks", 4, folder=tmp_path
    )
    assert printed.splitlines() == [
        "3 disks: 0/1 plans perfect; first mistakes at [3]",
        "4 disks: 0/1 plans perfect; first mistakes at [1]",
    ]
    assert (tmp_path / "first-mistakes.png").exists()


@pytest.mark.parametrize("lost", [1, 100, 1500, 5000])
def test_a_cache_that_lost_its_end_asks_again_or_is_named(tmp_path, lost):
    def play():
        policy = TextPolicy(lambda _: "x" * 500 + "\nMove: AC", cache=path, model="m")
        return compare("Hanoi-v0", [policy, "optimal"], episodes=1, env_kwargs={"max_steps": 15})["m"]

    path = tmp_path / "replies.db"
    truth = play().illegal_moves
    path.write_bytes(path.read_bytes()[:-lost])
    try:
        outcome = play().illegal_moves == truth and play().cached_replies == 15
    except UsageError as error:
        outcome = str(error).startswith(f"cannot use {path}")
    assert outcome
