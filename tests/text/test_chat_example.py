"""examples/text_chat_server.py, against a mock server on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from doc_examples import run_example
from text_reading import speaker

pytest.importorskip("openai")

KEY = "sk-secret"


def completion(content, finish_reason="stop", **more):
    return 200, {"choices": [{"message": {"content": content}, "finish_reason": finish_reason} | more]}


@pytest.fixture
def server(tmp_path, monkeypatch):
    """It gives the responses in `script`, and then the best moves."""
    speak = speaker("optimal", "Hanoi-v0", {"disks": 3})

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            mock.calls.append((self.path, self.headers["Authorization"], asked["model"]))
            mock.headers.append(dict(self.headers))
            best = speak(asked["messages"][0]["content"], asked["messages"][-1]["content"])
            status, body = mock.script.pop(0) if mock.script else completion(best)
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    def play():
        arguments = f"http://127.0.0.1:{mock.server_port}/v1", "mock", "--episodes", 3, "--concurrency", 1
        printed = run_example("text_chat_server.py", *arguments, folder=tmp_path)
        moves = map(json.loads, (tmp_path / "moves.jsonl").read_text().splitlines())
        return printed, [move for move in moves if move["policy"] == "mock"]

    monkeypatch.setenv("CHAT_API_KEY", f"{KEY}\n")
    monkeypatch.setenv("no_proxy", "*")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.script, mock.calls, mock.headers, mock.play = [], [], [], play
        threading.Thread(target=mock.serve_forever, args=[0.01], daemon=True).start()
        yield mock
        mock.shutdown()


def test_a_busy_server_is_asked_again(server):
    server.script = [(429, {"error": {"message": "slow down"}}), (503, {})]
    _, moves = server.play()
    assert set(server.calls) == {("/v1/chat/completions", f"Bearer {KEY}", "mock")}
    assert [move["regret"] for move in moves] == [0] * (len(server.calls) - 2)


@pytest.mark.parametrize(
    "failure",
    [
        (401, {"error": {"message": f"out of credit for {KEY}"}}),
        (200, {"error": {"message": "out of credit"}}),
        completion("Move: AB", "error", error={"message": "out of credit"}),
        completion("Move: AB", "out of credit"),
    ],
)
def test_a_failed_call_is_told_and_is_neither_a_move_nor_cached(server, failure):
    server.script = [failure]
    with pytest.raises(SystemExit, match="out of credit") as stopped:
        server.play()
    assert KEY not in str(stopped.value)
    _, moves = server.play()
    assert [move["regret"] for move in moves] == [0] * (len(server.calls) - 1)


def test_a_reply_that_was_cut_off_is_unreadable_and_counted_also_from_the_cache(server):
    server.script = [completion("Move: AB", "model_length"), completion(None, "length")]
    for _ in range(2):
        printed, moves = server.play()
        assert "2 replies were cut off" in printed
        assert [move["action"] for move in moves].count(None) == 2
        assert len(server.calls) == len(moves)


@pytest.mark.parametrize("own_key", [KEY, ""])
def test_nothing_that_is_meant_for_another_service_is_sent(server, monkeypatch, own_key):
    monkeypatch.setenv("CHAT_API_KEY", own_key)
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer private\nX-Team: private")
    server.play()
    assert "private" not in str(server.headers)
    assert {key for _, key, _ in server.calls} == {f"Bearer {own_key or 'none'}"}
