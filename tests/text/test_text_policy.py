import json
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from doc_examples import run_example
from text_reading import speaker

import pargym
from pargym import TextPolicy, UsageError, compare
from pargym.envs.lookup import make_game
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


def test_the_chat_example_against_a_server_on_loopback(tmp_path, monkeypatch):
    ask, keys = solver_in_words(options={"disks": 3}), []

    class Server(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            keys.append((self.path, self.headers["Authorization"], asked["model"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(
                json.dumps({"choices": [{"message": {"content": ask(asked["messages"])}}]}).encode()
            )

    monkeypatch.setenv("CHAT_API_KEY", "key")
    monkeypatch.setenv("no_proxy", "*")
    with ThreadingHTTPServer(("127.0.0.1", 0), Server) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/v1"
        printed = run_example("text_chat_server.py", address, "mock", "--episodes", 4, folder=tmp_path)
        server.shutdown()
    assert set(keys) == {("/v1/chat/completions", "Bearer key", "mock")}
    assert " 1.00 " in next(line for line in printed.splitlines() if line.startswith("mock"))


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
