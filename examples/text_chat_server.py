"""Let a model behind a chat-completions server play. Most services offer that interface.

    pip install openai
    python text_chat_server.py http://localhost:8080/v1 MODEL

If the server wants a key, put it in the environment variable CHAT_API_KEY. Replies are kept in replies.db,
so after a failure the same command goes on from where it stopped.
"""

import argparse
import json
import os
import sys
from pathlib import Path

import openai

import pargym

# Stands for a reply that the token limit cut off. It holds no move, so it counts as unreadable.
CUT_OFF = "(cut off by the token limit)"
# What servers call the end of a reply. Some give no reason at all, and any other is taken for a failure.
WHOLE = {"stop", "eos", "eos_token", "end_turn", "stop_sequence", None}
TOO_LONG = {"length", "model_length", "max_tokens"}


def chat(client: openai.OpenAI, model: str, tokens: int | None, messages: list[dict[str, str]]) -> str:
    """Whatever this returns is a move, and is cached. So a call that failed must raise."""
    limit = {"max_tokens": tokens} if tokens else {}
    response = client.chat.completions.create(model=model, messages=messages, **limit)
    if not getattr(response, "choices", None):  # some providers report an error with the status 200
        raise RuntimeError(f"the server sent no reply: {getattr(response, 'error', response)}")
    choice = response.choices[0]
    error = getattr(choice, "error", None) or getattr(response, "error", None)
    if error or choice.finish_reason not in WHOLE | TOO_LONG:
        raise RuntimeError(f"the server did not finish the reply: {error or choice.finish_reason}")
    if choice.finish_reason in TOO_LONG:
        return CUT_OFF
    reply = choice.message.content or choice.message.refusal or ""
    if not reply and not choice.finish_reason:
        raise RuntimeError("the server sent an empty reply, and no reason why it ended")
    return reply


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address", help="the server's address, up to /chat/completions")
    parser.add_argument("model", help="the model's name on that server")
    parser.add_argument("--episodes", type=int, default=20)
    parser.add_argument("--concurrency", type=int, default=4)
    parser.add_argument("--tokens", type=int, help="the longest reply; by default the server decides")
    parser.add_argument("--thinking", action="store_true", help="its replies begin within a thought")
    args = parser.parse_args()

    key = os.environ.get("CHAT_API_KEY", "").strip()
    if not (key.isascii() and key.isprintable()):  # an error about the header would show it
        sys.exit("CHAT_API_KEY must be one line of plain letters, digits and signs")
    # The client would send this server the keys, ids and headers that are meant for OpenAI.
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        del os.environ[name]
    client = openai.OpenAI(base_url=args.address, api_key=key or "none", max_retries=5)
    policy = pargym.TextPolicy(
        lambda messages: chat(client, args.model, args.tokens, messages),
        history=4,
        thinking=args.thinking,
        concurrency=args.concurrency,
        cache="replies.db",
        model=f"{args.model} at {args.address}" + (f", {args.tokens} tokens" if args.tokens else ""),
    )
    options, trace = {"disks": 3, "start": "random", "max_steps": 15}, Path("moves.jsonl")
    try:
        result = pargym.compare(
            "Hanoi-v0", {args.model: policy}, episodes=args.episodes, env_kwargs=options, trace=trace
        )
    except pargym.UsageError as error:
        sys.exit(str(error).replace(key, "***") if key else str(error))  # a server may quote a wrong key
    print(result)
    replies = [json.loads(line).get("reply") for line in trace.read_text(encoding="utf-8").splitlines()]
    print(f"{replies.count(CUT_OFF)} replies were cut off by the token limit, and count as unreadable.")


if __name__ == "__main__":
    main()
