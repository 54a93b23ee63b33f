"""Let a model behind a chat-completions server play. Most services offer that interface.

    python text_chat_server.py http://localhost:8080/v1 MODEL

If the server wants a key, put it in the environment variable CHAT_API_KEY. Replies are kept in replies.db.
"""

import argparse
import json
import os
from urllib.request import Request, urlopen

import pargym


def chat(address: str, model: str, messages: list[dict[str, str]]) -> str:
    body = json.dumps({"model": model, "messages": messages}).encode()
    request = Request(f"{address.rstrip('/')}/chat/completions", body, {"Content-Type": "application/json"})
    if key := os.environ.get("CHAT_API_KEY"):
        request.add_unredirected_header("Authorization", f"Bearer {key}")
    with urlopen(request, timeout=600) as response:
        return json.load(response)["choices"][0]["message"]["content"] or ""  # a refusal has no content


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address", help="the server's address, up to /chat/completions")
    parser.add_argument("model", help="the model's name on that server")
    parser.add_argument("--episodes", type=int, default=20)
    parser.add_argument("--concurrency", type=int, default=4)
    args = parser.parse_args()

    policy = pargym.TextPolicy(
        lambda messages: chat(args.address, args.model, messages),
        history=4,
        concurrency=args.concurrency,
        cache="replies.db",
        model=f"{args.model} at {args.address}",
    )
    options = {"disks": 3, "start": "random", "max_steps": 15}
    print(
        pargym.compare(
            "Hanoi-v0", {args.model: policy}, episodes=args.episodes, env_kwargs=options, trace="moves.jsonl"
        )
    )


if __name__ == "__main__":
    main()
