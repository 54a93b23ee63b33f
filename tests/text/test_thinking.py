"""A thought is never played as the answer. From the tower, AC earns 0, AB -1 and an unreadable reply -2."""

import re
import warnings

import pytest
from doc_examples import ROOT

import pargym

TRIED = "Try it.\nMove: AC\nThat is poor."
HARMONY = "<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"
PAIRS = [("<think>", "</think>"), ("[THINK]", "[/THINK]"), ("<|channel>thought\n", "<channel|>"), HARMONY]

pytestmark = pytest.mark.filterwarnings("error")


def rewards(replies, prompt="", **settings):
    task = pargym.TextTask("Hanoi-v0", env_kwargs={"disks": 3}, **settings)
    return task.reward(replies, position=[[0, 0, 0]] * len(replies), prompts=[prompt] * len(replies))


@pytest.mark.parametrize(("opening", "closing"), PAIRS)
def test_a_thought_is_dropped_whoever_opened_it(opening, closing):
    replies = [f"{TRIED}{closing}Move: AB", TRIED]
    assert rewards([opening + reply for reply in replies]) == [-1, -2]
    assert rewards([opening + reply for reply in replies], thinking=True) == [-1, -2]
    assert rewards(replies, thinking=True) == [-1, -2]
    assert rewards(replies, f"assistant\n{opening}\n") == [-1, -2]
    assert rewards(replies, [{"role": "assistant", "content": opening}]) == [-1, -2]
    assert rewards(["Move: AC"], f"assistant\n{opening}\n\n{closing}\n") == [0]


@pytest.mark.parametrize(
    ("reply", "plain", "told"),
    [
        (f"analysis{TRIED}assistantfinalMove: AB", -1, -1),
        (f"analysis{TRIED}", 0, -2),
        ("finalMove: AB", -1, -1),
        ("<|channel|>final<|message|>AB<|return|>", -1, -1),
        (f"thought\n{TRIED}", -2, -2),
        ("Thought\nThe small disk goes first.\nMove: AC", 0, -2),
        ([{"role": "assistant", "reasoning_content": TRIED, "content": "Move: AB"}], -1, -1),
    ],
)
def test_replies_whose_markers_were_dropped(reply, plain, told):
    assert rewards([reply]) + rewards([reply], thinking=True) == [plain, told]


def test_an_unopened_thought_warns_once_and_changes_no_other_reward():
    closed = f"{TRIED}</think>Move: AB"
    policy = pargym.TextPolicy(lambda _: closed)
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert rewards([closed, "Move: AC", closed]) == [-1, 0, -1]
        pargym.compare("Hanoi-v0", [policy, "optimal"], episodes=1, env_kwargs={"max_steps": 15})
    assert ["thinking=" in str(each.message) for each in caught] == [True, True]


def test_a_policy_that_is_told_plays_no_cut_thought():
    policy = pargym.TextPolicy(lambda _: TRIED, model="m", thinking=True)
    result = pargym.compare("Hanoi-v0", [policy, "optimal"], episodes=1, env_kwargs={"max_steps": 15})
    assert result["m"].unreadable_share == 1


def test_a_row_of_another_task_gets_none():
    task = pargym.TextTask("Hanoi-v0", env_kwargs={"disks": 3})
    assert task.reward([4, "Move: AB"], position=[None, [0, 0, 0]]) == [None, -1]
    assert task.reward(["4"], position=[None]) == [None]


def test_no_pattern_has_a_possessive_or_atomic_group():
    """Python 3.11.2, which is Debian 12's, matches them wrongly."""
    folders = ["core", "envs", "solvers", "policies", "rollouts", "agents", "evaluation", "viewer", "scripts"]
    for path in (path for folder in folders for path in (ROOT / folder).rglob("*.py")):
        code = re.sub(r"(?m)^\s*#.*", "", path.read_text(encoding="utf-8"))
        assert not re.search(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+|\(\?>", code), path
