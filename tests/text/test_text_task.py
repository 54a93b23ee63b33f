import json
from itertools import product

import pytest

import pargym
from pargym import TextPolicy, TextTask, UsageError


def moves_from(pegs):
    """Hanoi on three pegs, apart from the project's rules: each legal move's name, and where it leads."""
    tops = {peg: pegs.index(peg) for peg in pegs}
    return {
        "ABC"[source] + "ABC"[target]: (*pegs[:disk], target, *pegs[disk + 1 :])
        for source, disk in tops.items()
        for target in range(3)
        if tops.get(target, len(pegs)) > disk
    }


def distances_from(start):
    found = {start: 0}
    for pegs in (queue := [start]):
        for after in moves_from(pegs).values():
            if after not in found:
                found[after] = found[pegs] + 1
                queue.append(after)
    return found


def positions(rows):
    return sorted(tuple(row["position"]) for row in rows)


def test_every_reward_in_hanoi_is_as_a_plain_search_finds():
    task, left = TextTask("Hanoi-v0", env_kwargs={"disks": 3}), distances_from((2, 2, 2))
    names = ["AB", "AC", "BA", "BC", "CA", "CB", "no idea"]
    for row in json.loads(json.dumps(task.prompts(100))):
        pegs = tuple(row["position"])
        legal = {name: left[pegs] - 1 - left[after] for name, after in moves_from(pegs).items()}
        completions = [[{"role": "assistant", "content": f"Move: {name}"}] for name in names]
        rewards = task.reward(completions=completions, position=[row["position"]] * 7, prompts=None)
        assert rewards == [legal.get(name, min(legal.values()) - 1) for name in names]


def test_a_disk_that_is_not_on_top_is_rewarded_as_an_illegal_move():
    replies = ["Move disk 1 from A to C", "Move disk 2 from A to C", "Move: BA"]
    assert TextTask("Hanoi-v0", env_kwargs={"disks": 3}).reward(replies, [[0, 0, 0]] * 3) == [0, -2, -2]


def test_an_illegal_move_is_worst_also_where_it_costs_nothing():
    task = TextTask("Slide2048-v0", env_kwargs={"rows": 2, "cols": 2})
    for row in task.prompts(20):
        legal = row["prompt"][1]["content"].split("Legal moves: ")[1].split(", ")
        names = [*legal, *{"up", "right", "down", "left", ""} - set(legal)]
        rewards = task.reward(names, [row["position"]] * 5)
        assert max(rewards) == 0
        assert min(rewards[: len(legal)]) > max(rewards[len(legal) :])


@pytest.mark.parametrize(("disks", "max_steps"), [(2, 100), (6, 512), (6, 20)])
def test_where_there_are_fewer_all_that_random_can_reach_are_given(disks, max_steps):
    task = TextTask("Hanoi-v0", env_kwargs={"disks": disks, "max_steps": max_steps})
    within = {pegs for pegs, distance in distances_from((0,) * disks).items() if distance < max_steps}
    assert positions(task.prompts(10**9)) == sorted(within - {(2,) * disks})


def test_so_are_all_that_another_policy_meets():
    assert len(TextTask("Hanoi-v0").prompts(100, policy="optimal")) == 15
    scattered = TextTask("Hanoi-v0", env_kwargs={"disks": 5, "start": "random"})
    assert positions(scattered.prompts(1000, policy="optimal")) == list(product(range(3), repeat=5))[:-1]


def test_the_seed_decides_which_positions():
    task = TextTask("BricRobo-v0", env_kwargs={"blocks": 2})
    assert task.prompts(30) == task.prompts(30, seed=0) != task.prompts(30, seed=1)
    assert len(set(positions(task.prompts(30)))) == 30


def test_the_prompts_are_those_that_a_text_policy_gets():
    options, asked = {"disks": 2, "start": "random", "max_steps": 3}, []
    policy = TextPolicy(lambda messages: asked.append(messages) or "")
    pargym.compare("Hanoi-v0", [policy, "random"], episodes="all", env_kwargs=options)
    prompts = [row["prompt"] for row in TextTask("Hanoi-v0", env_kwargs=options).prompts(8)]
    assert set(map(json.dumps, asked)) == set(map(json.dumps, prompts))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: TextTask("Hanoi-v0", env_kwargs={"glimpse": 2}), "glimpse"),
        (lambda: TextTask("WaTor-v0"), "exact solver"),
        (lambda: TextTask("Slide2048-v0"), "exact solver"),
        (lambda: TextTask("Hanoi-v0").prompts(0), "n must be"),
        (lambda: TextTask("Hanoi-v0").reward(["AB"], []), "same length"),
        (lambda: TextTask("Hanoi-v0").reward(["AB"] * 4, [0, 0, 0, 0]), "each completion"),
        (lambda: TextTask("Hanoi-v0").reward(["AB"], [[0, 0, 7, 0]]), "observation"),
        (lambda: TextTask("Hanoi-v0").reward([None], [[0, 0, 0, 0]]), "a completion"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(UsageError, match=cause):
        call()
