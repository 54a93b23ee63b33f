"""Train a language model on Hanoi with TRL's GRPO, where each move's reward is minus its exact regret.

    pip install trl
    python text_grpo.py

It trains on the positions of 4 disks. Before and after, it is graded on every start of 3 disks.
"""

import argparse
from functools import cache
from typing import Any

import torch
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer, pipeline, set_seed
from trl import GRPOConfig, GRPOTrainer

import pargym

# A small model seldom keeps to a format, and GRPO learns nothing while all of its replies are unreadable.
# So each reply is begun for it.
BEGINNING = "Move:"
TOKENS = 1  # for SmolLM2, each move's name is one token


def begun(tokenizer: Any, messages: list[dict[str, str]]) -> str:
    return tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True) + BEGINNING


def grade(name: str, model: Any, tokenizer: Any, disks: int) -> pargym.Comparison:
    generate = pipeline("text-generation", model=model.eval(), tokenizer=tokenizer)

    @cache  # it does not sample, so one position has one reply
    def reply(prompt: str) -> str:
        (answer,) = generate(prompt, max_new_tokens=TOKENS, do_sample=False, return_full_text=False)
        return BEGINNING + answer["generated_text"]

    policy = pargym.TextPolicy(lambda messages: reply(begun(tokenizer, messages)))
    options = {"disks": disks, "start": "random", "max_steps": 15}
    return pargym.compare("Hanoi-v0", {name: policy}, episodes="all", env_kwargs=options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a name or a folder")
    parser.add_argument("--steps", type=int, default=60, help="each is 8 replies in one position")
    parser.add_argument("--layers", type=int, default=4, help="how many of the last layers learn")
    parser.add_argument("--graded-disks", type=int, default=3, choices=(1, 2, 3))
    parser.add_argument("--out", default="grpo-hanoi", help="a folder for the trained model")
    args = parser.parse_args()

    set_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(args.model, padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(args.model, dtype="float32")
    print(grade("before", model, tokenizer, args.graded_disks), flush=True)

    task = pargym.TextTask("Hanoi-v0", env_kwargs={"disks": 4, "start": "random"})
    rows = sorted(task.prompts(80), key=lambda row: row["position"])

    def minus_regret(completions: list[str], **columns: Any) -> list[float | None]:
        return task.reward([BEGINNING + completion for completion in completions], **columns)

    model.requires_grad_(False)
    model.model.layers[-args.layers :].requires_grad_(True)
    config = GRPOConfig(
        args.out,
        max_steps=args.steps,
        learning_rate=1e-4,
        max_completion_length=TOKENS,
        use_cpu=not torch.cuda.is_available(),
        activation_checkpointing=False,
        save_strategy="no",
    )
    dataset = Dataset.from_list([row | {"prompt": begun(tokenizer, row["prompt"])} for row in rows])
    trainer = GRPOTrainer(model, minus_regret, config, dataset, processing_class=tokenizer)
    trainer.train()
    trainer.save_model()
    print(grade("after", model, tokenizer, args.graded_disks))


if __name__ == "__main__":
    main()
