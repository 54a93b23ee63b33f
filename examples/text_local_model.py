"""Let a language model on your own machine play, through Hugging Face's transformers.

    pip install transformers torch
    python text_local_model.py

The model is downloaded on first use. Its replies are kept in replies.db, so a second run asks it nothing.
"""

import argparse
from functools import cache
from typing import Any

import pargym


@cache
def load(model: str) -> Any:
    from transformers import pipeline

    return pipeline("text-generation", model=model, dtype="float32")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a name or a folder")
    parser.add_argument("--episodes", type=int, default=20)
    parser.add_argument("--max-steps", type=int, default=15)
    parser.add_argument("--tokens", type=int, default=8, help="the longest answer")
    args = parser.parse_args()

    def ask(messages: list[dict[str, str]]) -> str:
        # A small model seldom keeps to a format, so its answer is begun for it.
        begun = [*messages, {"role": "assistant", "content": "Move:"}]
        (answer,) = load(args.model)(begun, max_new_tokens=args.tokens, do_sample=False)
        return answer["generated_text"][-1]["content"]

    policy = pargym.TextPolicy(ask, cache="replies.db", model=f"{args.model}, {args.tokens} tokens")
    options = {"disks": 3, "start": "random", "max_steps": args.max_steps}
    print(
        pargym.compare(
            "Hanoi-v0", {"model": policy}, episodes=args.episodes, env_kwargs=options, trace="moves.jsonl"
        )
    )


if __name__ == "__main__":
    main()
